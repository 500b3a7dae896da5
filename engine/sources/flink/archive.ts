import { z } from 'zod';
import type { Scope, Snapshot } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { parseJson, ShapeError } from '../../transport/json.ts';
import { snapshotOf } from '../tree.ts';
import { exceptionsOf, ownerOf } from './exceptions.ts';
import { jobBranch, runningSince } from './jobs.ts';
import { CHECKPOINTS, EXCEPTIONS, JOB, type JobReplies, type Subtask, VERTEX } from './replies.ts';
import { vocabulary } from './vocabulary.ts';

const ARCHIVE = z.object({ archive: z.array(z.object({ path: z.string(), json: z.string() })) });

/** An archive does not name its cluster, so those of any number of jobs can go into one trace. */
const CLUSTER = 'History Server';
const SCOPE: Scope = { kinds: ['job'], state: true, metrics: true, onChange: true, reconstructed: true };

/**
 * A History Server archive holds a job as it ended. It gives a snapshot of that, one of the job's start, one for each
 * exception, and one of its last attempt running. Its configuration and environment are never read.
 */
export function archiveSnapshots(text: string): Snapshot[] {
  const replies = repliesIn(text);
  const { job } = replies;
  const end = Math.max(job['end-time'], job['start-time'] + 1);
  const failures = new Set(exceptionsOf(replies).map(({ timestamp }) => timestamp));
  const scope = { ...SCOPE, within: { jid: [job.jid] } };
  const at = (time: Millis, known: JobReplies) => {
    const branch = jobBranch(known);
    const children = [{ ...branch, attributes: { ...branch.attributes, jid: job.jid }, unread: [] }];
    return snapshotOf(vocabulary, { kind: 'cluster', key: CLUSTER, children }, time, scope);
  };
  const subtasks = [...replies.subtasks.values()].flat();
  const lastStart = subtasks.reduce((latest, subtask) => Math.max(latest, runningSince(subtask)), 0);
  const restarts = [...failures].filter((time) => time > job['start-time'] && time < end);
  const ranAtLast = lastStart > Math.max(job['start-time'], ...restarts) && lastStart < end;
  return [
    at(job['start-time'], asOf(replies, job['start-time'], 'CREATED', 0)),
    ...restarts.map((time, attempt) => at(time, asOf(replies, time, 'RESTARTING', attempt))),
    ...(ranAtLast ? [at(lastStart, asOf(replies, lastStart, 'RUNNING', Number.POSITIVE_INFINITY))] : []),
    at(end, replies),
  ];
}

function repliesIn(text: string): JobReplies {
  const texts = new Map(parseJson(text, ARCHIVE).archive.map(({ path, json }) => [path, json]));
  const reply = <Value>(path: string, shape: z.ZodType<Value>) =>
    texts.has(path) ? parseJson(texts.get(path)!, shape) : undefined;
  const path = texts.keys().find((each) => /^\/jobs\/[\da-f]{32}$/.test(each));
  if (!path) throw new ShapeError('the archive holds no job');
  const job = reply(path, JOB)!;
  return {
    job,
    exceptions: reply(`${path}/exceptions`, EXCEPTIONS),
    checkpoints: reply(`${path}/checkpoints`, CHECKPOINTS),
    subtasks: new Map(job.vertices.map(({ id }) => [id, reply(`${path}/vertices/${id}`, VERTEX)?.subtasks ?? []])),
  };
}

/** Of an earlier moment, the graph and the exceptions so far are known, but no metrics. */
function asOf(
  replies: JobReplies,
  time: Millis,
  state: 'CREATED' | 'RESTARTING' | 'RUNNING',
  attempt: number,
): JobReplies {
  const exceptions = exceptionsOf(replies).filter(({ timestamp }) => timestamp <= time);
  const failed = exceptions.filter(({ timestamp }) => timestamp === time).map((each) => ownerOf(replies, each));
  const status = state === 'RESTARTING' ? 'CANCELED' : state;
  const earlier = (subtask: Subtask): Subtask => ({
    ...subtask,
    status,
    attempt: Math.min(attempt, subtask.attempt),
    'taskmanager-id': attempt >= subtask.attempt && state !== 'CREATED' ? subtask['taskmanager-id'] : undefined,
    metrics: { 'read-records-complete': false, 'write-records-complete': false },
  });
  const vertices = replies.job.vertices.map((vertex) => ({
    ...vertex,
    status: failed.includes(vertex.id) ? 'FAILED' : status,
  }));
  return {
    job: { ...replies.job, state, vertices },
    exceptions: { exceptionHistory: { entries: exceptions.map((each) => ({ ...each, concurrentExceptions: [] })) } },
    subtasks: new Map([...replies.subtasks].map(([id, subtasks]) => [id, subtasks.map(earlier)])),
  };
}
