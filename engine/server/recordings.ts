import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Attached } from '../../shared/api/live.ts';
import type { Attachment, ControlAction, Credentials } from '../../shared/model/recording.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { inPackage } from '../paths.ts';

export interface RecorderJob {
  output: string;
  attachment: Attachment;
  credentials?: Credentials;
  mode?: 'append';
}

export type Order =
  { type: 'stop' } | { type: 'inject'; fault: string } | { type: 'control'; action: ControlAction; entity: EntityId };
export type Word = { type: 'update'; changes: Partial<Attached> } | { type: 'reply'; id: number; error: string | null };

interface Recording {
  attached: Attached;
  worker: Worker;
  ended: Promise<void>;
}

/** The server's recorders, each in a thread of its own. */
export class Recordings {
  readonly #all = new Map<string, Recording>();
  /** By confirmation. A browser may send a request again when its connection breaks. */
  readonly #controls = new Map<string, Promise<null>>();
  #lastOrder = 0;

  /** Resolves once it has the trace's lease, and rejects if it cannot start. */
  async start(job: RecorderJob, onFirstCapture: () => void): Promise<Attached> {
    if ((this.find(job.output)?.state ?? 'ended') !== 'ended')
      throw new UserError(`${job.output} is being recorded already.`);
    const worker = new Worker(inPackage('dist', 'recorder-worker.js'), { workerData: job });
    const attached: Attached = {
      trace: job.output,
      title: '',
      state: 'waiting',
      failure: null,
      warning: null,
      canControl: false,
      demoFaults: [],
    };
    const [started, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    worker.on('message', (word: Word) => {
      if (word.type !== 'update') return;
      if (attached.state === 'waiting' && word.changes.state === 'recording') onFirstCapture();
      Object.assign(attached, word.changes);
      started.resolve();
    });
    worker.on('error', (error) => {
      attached.failure = { message: messageOf(error), remedy: null };
      started.reject(new UserError(messageOf(error)));
    });
    worker.on('exit', (code) => {
      Object.assign(attached, { state: 'ended', canControl: false, demoFaults: [] }, code === 0 && { failure: null });
      ended.resolve();
    });
    await started.promise;
    this.#all.set(job.output, { attached, worker, ended: ended.promise });
    return attached;
  }

  list(): Attached[] {
    return [...this.#all.values()].map(({ attached }) => attached);
  }

  find(trace: string): Attached | undefined {
    return this.#all.get(trace)?.attached;
  }

  control(trace: string, action: ControlAction, entity: EntityId, confirmation: string = randomUUID()): Promise<null> {
    if (!this.#controls.has(confirmation))
      this.#controls.set(confirmation, this.order(trace, { type: 'control', action, entity }));
    return this.#controls.get(confirmation)!;
  }

  async order(trace: string, order: Order): Promise<null> {
    const recording = this.#all.get(trace);
    if (!recording || recording.attached.state === 'ended')
      throw new UserError('This Headwater is not recording that trace.');
    const id = ++this.#lastOrder;
    const words = on(recording.worker, 'message', { close: ['exit'] }) as AsyncIterable<[Word]>;
    recording.worker.postMessage({ id, sentAt: Date.now(), ...order });
    for await (const [word] of words) {
      if (word.type !== 'reply' || word.id !== id) continue;
      if (word.error !== null) throw new UserError(word.error);
      return null;
    }
    throw new UserError('The recording ended first.');
  }

  async stop(trace: string): Promise<Attached> {
    const recording = this.#all.get(trace);
    if (!recording) throw new UserError('This Headwater is not recording that trace.');
    recording.worker.postMessage({ id: 0, type: 'stop' });
    await recording.ended;
    return recording.attached;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#all.keys()].map((trace) => this.stop(trace)));
  }
}
