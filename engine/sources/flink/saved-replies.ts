import * as z from 'zod';
import { maxBy } from '../../../shared/text/numbers.ts';
import { checked, parseJson, ShapeError } from '../../transport/json.ts';
import type { InputFile, Replies } from '../source.ts';
import { snapshotsOfJob, timeOf } from './archive.ts';
import { CHECKPOINTS, EXCEPTIONS, JOB, type Job, type JobReplies, SUBTASK, TASK_MANAGERS, VERTEX } from './replies.ts';
import { addressOf } from './task-managers.ts';

/** Each sort of reply, by keys that only it has together. */
const SORTS = {
  job: { keys: ['jid', 'vertices'], shape: JOB },
  exceptions: { keys: ['exceptionHistory|root-exception|all-exceptions'], shape: EXCEPTIONS },
  checkpoints: { keys: ['counts', 'summary|latest'], shape: CHECKPOINTS },
  vertex: { keys: ['id', 'name', 'parallelism', 'subtasks'], shape: VERTEX.extend({ id: z.string() }) },
  attempt: { keys: ['subtask', 'attempt', 'metrics'], shape: SUBTASK },
  cluster: { keys: ['taskmanagers'], shape: TASK_MANAGERS },
};
/** No other system's JSON has any of these. */
const OF_FLINK = /"(?:jid|exceptionHistory|root-exception|all-exceptions|in_progress|read-records|dataPort)"\s*:/;

type Sort = keyof typeof SORTS;
type Saved<Of extends Sort = Sort> = {
  file: string;
  /** The file's, and where in it the reply is. */
  name: string;
  words: Set<string>;
  reply: z.infer<(typeof SORTS)[Of]['shape']>;
};

const sortWith = (has: (key: string) => boolean) =>
  (Object.keys(SORTS) as Sort[]).find((sort) => SORTS[sort].keys.every((keys) => keys.split('|').some(has)));

/** `curl -i` leaves the headers in front. */
const bodyOf = (text: string) => text.replace(/^(?:HTTP\/[\d.]+ \d{3}[\s\S]*?\r?\n\r?\n)+/, '');

export const isSavedReply = (head: string) =>
  /^\s*\{/.test(bodyOf(head)) && OF_FLINK.test(head) && !!sortWith((key) => head.includes(`"${key}"`));

/** A script may append one reply to another. Within a string, the quote would have a backslash before it. */
const BETWEEN_REPLIES = /(?<=\})\s*(?=\{\s*"\w)/;

/** Or it may gather those of one round under their paths. */
function gatheredIn(value: unknown, depth = 0): [path: string, reply: unknown][] {
  return Object.entries(value && depth < 2 && typeof value === 'object' ? value : {}).flatMap((entry) =>
    entry[0].startsWith('/') ? [entry] : gatheredIn(entry[1], depth + 1),
  );
}

/** Only a job's own reply says which job it is of, so each other reply goes with the job whose file is named most alike. */
export class SavedReplies implements Replies {
  readonly #saved: { [Of in Sort]: Saved<Of>[] } = {
    job: [],
    exceptions: [],
    checkpoints: [],
    vertex: [],
    attempt: [],
    cluster: [],
  };
  readonly #problems: { file: string; line: null; problem: string }[] = [];

  add({ name: file }: Omit<InputFile, 'bytes'>, text: string): void {
    const parts = bodyOf(text).split(BETWEEN_REPLIES);
    for (const [index, part] of parts.entries()) {
      const name = parts.length > 1 ? `${file} #${index}` : file;
      try {
        const value = parseJson(part, z.looseObject({}));
        const gathered = gatheredIn(value);
        for (const [path, reply] of gathered) this.#keep(file, `${name}/${path.replaceAll('/', ' ')}`, Object(reply));
        if (gathered.length === 0) this.#keep(file, name, value);
      } catch (error) {
        if (!(error instanceof ShapeError)) throw error;
        const problem = parts.length > 1 ? `its reply ${index + 1}: ${error.message}` : error.message;
        this.#problems.push({ file, line: null, problem });
      }
    }
  }

  #keep(file: string, name: string, value: object): void {
    const sort = sortWith((key) => key in value);
    // The overview and a vertex have a key of that name too, among others.
    if (!sort || (sort === 'cluster' && Object.keys(value).length > 1)) return;
    const words = new Set(name.toLowerCase().split(/[^\p{L}\p{N}]+/u));
    (this.#saved[sort] as Saved[]).push({
      file,
      name,
      words,
      reply: checked<Saved['reply']>(value, SORTS[sort].shape),
    });
  }

  *finish(): ReturnType<Replies['finish']> {
    const { job: jobs, exceptions, checkpoints, vertex, attempt, cluster } = this.#saved;
    const [jobsNear, clustersNear] = [nearby(jobs), nearby(cluster)];
    const byJob = <Of extends Sort>(all: Saved<Of>[], fits = (_job: Job, _saved: Saved<Of>) => true) =>
      Map.groupBy(all, (saved) => {
        const candidates = jobsNear(saved).filter(({ reply }) => fits(reply, saved));
        const owner = likeliest(saved, candidates);
        const problem =
          candidates.length > 0
            ? 'it could be of several jobs. Save each job’s replies in a folder of their own'
            : 'it is a reply of Flink about a job that is not here. Save /jobs/ID beside it';
        if (!owner) this.#problems.push({ file: saved.file, line: null, problem });
        return owner;
      });
    const parts = {
      exceptions: byJob<'exceptions'>(exceptions),
      checkpoints: byJob<'checkpoints'>(checkpoints),
      vertices: byJob<'vertex'>(vertex, ({ vertices }, { reply }) => vertices.some(({ id }) => id === reply.id)),
      attempts: byJob<'attempt'>(attempt, ({ vertices }, { name }) => vertices.some(({ id }) => name.includes(id))),
    };
    if (jobs.length === 0) byJob<'cluster'>(cluster);
    const sets = jobs.map((saved) => {
      const { file, reply: job } = saved;
      const [vertices, attempts] = [parts.vertices.get(saved) ?? [], parts.attempts.get(saved) ?? []];
      const byVertex = <Value>(read: (id: string) => Value) => new Map(job.vertices.map(({ id }) => [id, read(id)]));
      const listed = maxBy(clustersNear(saved), (each) => likeness(saved, each))?.reply.taskmanagers ?? [];
      const replies: JobReplies = {
        job,
        exceptions: parts.exceptions.get(saved)?.at(-1)?.reply,
        checkpoints: parts.checkpoints.get(saved)?.at(-1)?.reply,
        subtasks: byVertex((id) => vertices.findLast(({ reply }) => reply.id === id)?.reply.subtasks ?? []),
        earlier: byVertex((id) => attempts.flatMap((each) => (each.name.includes(id) ? each.reply : []))),
        addresses: listed.map((each) => addressOf(each, 0)),
      };
      return { file, replies, listed };
    });
    sets.sort((a, b) => timeOf(a.replies) - timeOf(b.replies));
    for (const series of Map.groupBy(sets, ({ replies: { job } }) => `${job.jid} ${job['start-time']}`).values()) {
      const isSampled = timeOf(series[0]!.replies) < timeOf(series.at(-1)!.replies);
      for (const [index, { file, replies, listed }] of series.entries()) {
        const before = series[index - 1]?.replies;
        // What was not saved again still holds.
        replies.exceptions ??= before?.exceptions;
        const after = before && timeOf(before);
        for (const found of snapshotsOfJob(replies, { after, isSampled, listed })) yield { ...found, file };
      }
    }
    yield* this.#problems;
  }
}

const folderOf = ({ name }: Saved) => name.replace(/[^/\\]*$/, '');

/** Those in a reply's own folder, or all if that has none. */
function nearby<Item extends Saved>(all: Item[]): (saved: Saved) => Item[] {
  const byFolder = Map.groupBy(all, folderOf);
  return (saved) => byFolder.get(folderOf(saved)) ?? all;
}

const likeness = (one: Saved, other: Saved) => one.words.intersection(other.words).size;

/** Undefined if there is none, or no telling. */
function likeliest(saved: Saved, jobs: Saved<'job'>[]): Saved<'job'> | undefined {
  const named = jobs.filter(({ reply }) => saved.name.includes(reply.jid));
  const byLikeness = Map.groupBy(named.length > 0 ? named : jobs, (job) => likeness(saved, job));
  const best = byLikeness.get(Math.max(...byLikeness.keys())) ?? [];
  return best.every(({ reply }) => reply.jid === best[0]!.reply.jid)
    ? maxBy(best, ({ reply }) => reply.now)
    : undefined;
}
