import { z } from 'zod';
import type { Millis, Snapshot } from '../../../shared/model/snapshot.ts';
import { parseJson, ShapeError } from '../json.ts';
import { type Branch, snapshotOf } from '../tree.ts';
import { exceptionsOf } from './exceptions.ts';
import { jobBranch } from './jobs.ts';
import { CHECKPOINTS, EXCEPTIONS, JOB, type JobReplies, VERTEX } from './replies.ts';
import { vocabulary } from './vocabulary.ts';

const ARCHIVE = z.object({ archive: z.array(z.object({ path: z.string(), json: z.string() })) });

/** An archive does not name its cluster, so those of any number of jobs can go into one trace. */
const CLUSTER = 'History Server';

/**
 * A History Server archive holds a job as it ended. It gives a snapshot of that, one of the job's start, and one for
 * each exception in between. Its configuration and environment are never read.
 */
export function archiveSnapshots(text: string): Snapshot[] {
  const replies = repliesIn(text);
  const { job } = replies;
  const end = Math.max(job['end-time'], job['start-time'] + 1);
  const failures = new Set(exceptionsOf(replies).map(({ timestamp }) => timestamp));
  const at = (time: Millis, branch: Branch) => {
    const attributes = { ...branch.attributes, jid: job.jid };
    const scope = { kinds: ['job'], state: true, metrics: true, within: { jid: [job.jid] } };
    return snapshotOf(
      vocabulary,
      { kind: 'cluster', key: CLUSTER, children: [{ ...branch, attributes }] },
      time,
      scope,
    );
  };
  return [
    at(job['start-time'], jobBranch(asOf(replies, job['start-time'], 'CREATED', 'CREATED'))),
    ...[...failures]
      .filter((time) => time > job['start-time'] && time < end)
      .map((time) => at(time, jobBranch(asOf(replies, time, 'RESTARTING', 'CANCELED')))),
    at(end, jobBranch(replies)),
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

/** Of an earlier moment, only the graph and the exceptions so far are known. */
function asOf(replies: JobReplies, time: Millis, state: string, status: string): JobReplies {
  const entries = exceptionsOf(replies)
    .filter(({ timestamp }) => timestamp <= time)
    .map((exception) => ({ ...exception, concurrentExceptions: [] }));
  return {
    job: { ...replies.job, state, vertices: replies.job.vertices.map((vertex) => ({ ...vertex, status })) },
    exceptions: { exceptionHistory: { entries } },
    subtasks: new Map(),
  };
}
