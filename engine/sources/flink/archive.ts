import * as z from 'zod';
import type { Scope } from '../../../shared/model/snapshot.ts';
import { duration, type Millis } from '../../../shared/text/time.ts';
import { checked, parseJson, ShapeError } from '../../transport/json.ts';
import type { Found } from '../source.ts';
import { type Branch, snapshotOf } from '../tree.ts';
import { failuresOf, lossesOf } from './exceptions.ts';
import { jobBranch } from './jobs.ts';
import { addressesIn } from './losses.ts';
import { Past, ranFrom, USUAL_START } from './past.ts';
import { CHECKPOINTS, EXCEPTIONS, JOB, type JobReplies, PLAN, SUBTASK, type TaskManager, VERTEX } from './replies.ts';
import { taskManagerBranch } from './task-managers.ts';
import { vocabulary } from './vocabulary.ts';

const ARCHIVE = z.object({ archive: z.array(z.object({ path: z.string(), json: z.string() })) });

/** An archive does not name its cluster, so those of any number of jobs can go into one trace. */
const CLUSTER = 'History Server';
const SCOPE: Scope = { kinds: ['job', 'taskmanager'], state: true, metrics: true, onChange: true };
const ASSUMED = `Flink has not kept when a job began to run, at first or after a failure. That is taken to be ${duration(USUAL_START)} later.`;

/** A History Server archive holds the replies of the REST API for a job as it ended. Most are never read. */
export function readArchive(text: string): Found[] {
  const texts = new Map(parseJson(text, ARCHIVE).archive.map(({ path, json }) => [path, json]));
  const root = texts.keys().find((path) => /^\/jobs\/[\da-f]{32}$/.test(path));
  if (!root) throw new ShapeError('the archive holds no job');
  const job = parseJson(texts.get(root)!, JOB);
  const problems: Found[] = [];
  const reply = <Value>(path: string, shape: z.ZodType<Value>) => {
    try {
      const value = texts.has(root + path) ? parseJson(texts.get(root + path)!, z.looseObject({})) : undefined;
      // Flink keeps its refusal too, as of the checkpoints of a job that takes none.
      return value && ('errors' in value ? null : checked(value, shape));
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      problems.push({ problem: `its reply for ${path.slice(1)}: ${error.message}`, line: null });
    }
  };
  const attempts = Map.groupBy(
    texts.keys().filter((path) => /\/subtasks\/\d+\/attempts\/\d+$/.test(path)),
    (path) => path.split('/')[4],
  );
  const byVertex = <Value>(read: (id: string) => Value) => new Map(job.vertices.map(({ id }) => [id, read(id)]));
  const replies = {
    job: { ...job, plan: job.plan ?? reply('/plan', z.object({ plan: PLAN }))?.plan },
    exceptions: reply('/exceptions', EXCEPTIONS) ?? undefined,
    checkpoints: reply('/checkpoints', CHECKPOINTS),
    subtasks: byVertex((id) => reply(`/vertices/${id}`, VERTEX)?.subtasks ?? []),
    earlier: byVertex((id) => attempts.get(id)?.flatMap((path) => reply(path.slice(root.length), SUBTASK) ?? []) ?? []),
  };
  return [...snapshotsOfJob(replies), ...problems];
}

export const timeOf = ({ job }: JobReplies): Millis =>
  Math.max(job['end-time'] > 0 ? job['end-time'] : job.now, job['start-time'] + 1);

interface Series {
  /** What came up to then is known already. */
  after?: Millis;
  /** The replies are one of several sets, between which rates can be taken. */
  isSampled?: boolean;
  listed?: TaskManager[];
}

/** One of the job as the replies show it, after those of the moments before that can be worked out. */
export function snapshotsOfJob(given: JobReplies, { after = -1, isSampled, listed }: Series = {}): Found[] {
  const exceptions = failuresOf(given).flatMap((failure) => failure.exceptions);
  const replies = { ...given, addresses: addressesIn(given, exceptions) };
  const [{ jid }, end] = [replies.job, timeOf(replies)];
  const taskManagersAt = taskManagersOf(replies);
  const moments = [...new Past(replies).moments(end), { time: end, replies }].filter(({ time }) => time > after);
  return moments.map(({ time, replies: known, isAssumed }) => {
    const branch = jobBranch(known);
    const job = { ...branch, attributes: { ...branch.attributes, jid }, unread: [] };
    const children = [job, ...taskManagersAt(time, time === end ? listed : [])];
    const scope = {
      ...SCOPE,
      within: { jid: [jid] },
      ...(!(isSampled && time === end) && { reconstructed: true as const }),
    };
    const snapshot = snapshotOf(vocabulary, { kind: 'cluster', key: CLUSTER, children }, time, scope);
    return { snapshot, line: null, ...(isAssumed && { remark: ASSUMED }) };
  });
}

/** Those that ran any of the job, or that its exceptions name. One is lost if nothing ran there afterwards. */
function taskManagersOf(replies: JobReplies): (time: Millis, listed?: TaskManager[]) => Branch[] {
  const attempts = [...replies.subtasks.values(), ...(replies.earlier?.values() ?? [])].flat();
  const byHost = Map.groupBy(attempts, (attempt) => attempt['taskmanager-id']);
  const losses = lossesOf(replies);
  const mentions = [
    ...attempts.map((attempt) => ({ id: attempt['taskmanager-id'], time: attempt['start-time'] })),
    ...losses,
  ];
  return (time, listed = []) => {
    const known = mentions.flatMap((each) => (each.id && each.time > 0 && each.time <= time ? each.id : []));
    return [...new Set([...known, ...listed.map(({ id }) => id)])].sort().map((id) => {
      const entry = listed.find((each) => each.id === id);
      const lostAt = losses.findLast((loss) => loss.id === id && loss.time <= time)?.time;
      const signs = [...(byHost.get(id) ?? []).map(ranFrom), entry?.timeSinceLastHeartbeat ?? 0];
      const later = signs.filter((at) => Number.isFinite(at) && at > lostAt!);
      const isBack = lostAt === undefined || later.some((at) => at <= time);
      return taskManagerBranch(isBack ? 'REGISTERED' : later.length > 0 ? 'UNREACHABLE' : 'LOST', entry ?? { id });
    });
  };
}
