import type { z } from 'zod';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { type Endpoint, RequestError } from '../../transport/endpoint.ts';
import type { Arrival } from '../feed.ts';
import { type Branch, snapshotOf } from '../tree.ts';
import { jobBranch } from './jobs.ts';
import { CHECKPOINTS, EXCEPTIONS, JOB, JOBS, type JobReplies, TASK_MANAGERS, VERTEX } from './replies.ts';
import { vocabulary } from './vocabulary.ts';

/** With three requests for a job and one for a vertex, a tick makes 242 at the most. The others wait their turn. */
const JOBS_PER_TICK = 30;
const VERTICES_PER_TICK = 150;

const OVER = ['FINISHED', 'CANCELED', 'SUSPENDED'];
const SCOPE = { kinds: ['job', 'taskmanager'], state: true, metrics: true };

interface Known extends JobReplies {
  /** The tick in which the job, and each vertex, was last asked for. */
  asked: Map<string, number>;
}

/** Asks a JobManager for its jobs and TaskManagers. */
export class Poller {
  readonly #endpoint: Endpoint;
  readonly #version: string;
  readonly #jobs = new Map<string, Known>();
  /** Jobs that ended before the recording, or that it has shown to end. */
  #over: Set<string> | undefined;
  #tick = 0;
  /** The JobManager's clock less ours. Exceptions and metrics are dated by that one. */
  #skew: Millis = 0;
  #previous: Snapshot | undefined;

  constructor(endpoint: Endpoint, version: string) {
    this.#endpoint = endpoint;
    this.#version = version;
  }

  async *poll(signal: AbortSignal): AsyncGenerator<Arrival> {
    this.#tick++;
    const { jobs } = await this.#endpoint.json('/jobs/overview', JOBS, { signal });
    this.#over ??= new Set(jobs.filter(({ state }) => OVER.includes(state)).map(({ jid }) => jid));
    const over = this.#over;
    const listed = new Map(jobs.map(({ jid, state }) => [jid, state]));
    for (const memory of [over, this.#jobs]) for (const jid of memory.keys()) if (!listed.has(jid)) memory.delete(jid);
    for (const jid of over) this.#jobs.delete(jid);

    await this.#askForJobs(
      jobs.filter(({ jid }) => !over.has(jid)),
      signal,
    );
    await this.#askForVertices(signal);
    // Last, so that one whose loss an exception tells of is already gone.
    const { taskmanagers } = await this.#endpoint.json('/taskmanagers', TASK_MANAGERS, { signal });
    const root = {
      kind: 'cluster',
      key: this.#endpoint.host,
      attributes: { version: this.#version },
      children: [
        ...this.#jobs.values().map(jobBranch),
        ...taskmanagers.map(taskManagerBranch).sort((a, b) => a.key.localeCompare(b.key)),
      ],
    };
    for (const [jid, { job }] of this.#jobs) if (OVER.includes(job.state)) over.add(jid);
    this.#previous = snapshotOf(vocabulary, root, Date.now() + this.#skew, SCOPE, this.#previous);
    yield { system: vocabulary.system, snapshot: this.#previous };
  }

  /** Those whose state has changed come first. A job that has failed for good is asked for once. */
  async #askForJobs(listed: z.infer<typeof JOBS>['jobs'], signal: AbortSignal): Promise<void> {
    const lastAsked = ({ jid, state }: (typeof listed)[number]) => {
      const known = this.#jobs.get(jid);
      return known?.job.state === state ? known.asked.get(jid)! : 0;
    };
    const due = listed.filter((job) => job.state !== 'FAILED' || lastAsked(job) === 0);
    const turn = due.sort((a, b) => lastAsked(a) - lastAsked(b)).slice(0, JOBS_PER_TICK);
    const replies = await Promise.all(turn.map(({ jid }) => this.#askForJob(jid, signal)));
    for (const known of replies) if (known) this.#jobs.set(known.job.jid, known);
  }

  async #askForJob(jid: string, signal: AbortSignal): Promise<Known | undefined> {
    const job = await this.#ask(`/jobs/${jid}`, JOB, signal);
    if (!job) return undefined;
    this.#skew = job.now - Date.now();
    const [exceptions, checkpoints] = await Promise.all([
      this.#ask(`/jobs/${jid}/exceptions`, EXCEPTIONS, signal),
      this.#ask(`/jobs/${jid}/checkpoints`, CHECKPOINTS, signal),
    ]);
    const known = this.#jobs.get(jid);
    const asked = known?.job.state === job.state ? known.asked : new Map<string, number>();
    return {
      job,
      exceptions: exceptions ?? known?.exceptions,
      checkpoints: checkpoints ?? known?.checkpoints,
      subtasks: known?.subtasks ?? new Map(),
      asked: asked.set(jid, this.#tick),
    };
  }

  async #askForVertices(signal: AbortSignal): Promise<void> {
    const due = [...this.#jobs.values()]
      .flatMap((known) => known.job.vertices.map(({ id }) => ({ known, id, last: known.asked.get(id) ?? 0 })))
      .filter(({ known, last }) => known.job.state !== 'FAILED' || last === 0);
    const turn = due.sort((a, b) => a.last - b.last).slice(0, VERTICES_PER_TICK);
    await Promise.all(
      turn.map(async ({ known, id }) => {
        const vertex = await this.#ask(`/jobs/${known.job.jid}/vertices/${id}`, VERTEX, signal);
        known.asked.set(id, this.#tick);
        if (vertex) known.subtasks.set(id, vertex.subtasks);
      }),
    );
  }

  /** Undefined for what a job lacks, such as checkpoints, or cannot tell while it starts. */
  async #ask<Value>(path: string, shape: z.ZodType<Value>, signal: AbortSignal): Promise<Value | undefined> {
    try {
      return await this.#endpoint.json(path, shape, { signal });
    } catch (error) {
      if (error instanceof RequestError && [404, 500, 503].includes(error.status ?? 0)) return undefined;
      throw error;
    }
  }
}

function taskManagerBranch(taskManager: z.infer<typeof TASK_MANAGERS>['taskmanagers'][number]): Branch {
  const { id, dataPort, slotsNumber, freeSlots, hardware } = taskManager;
  const metrics = { slotsNumber, freeSlots, cpuCores: hardware?.cpuCores };
  return { kind: 'taskmanager', key: id, attributes: { state: 'REGISTERED', dataPort }, metrics };
}
