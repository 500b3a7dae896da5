import { randomUUID } from 'node:crypto';
import { createReadStream, mkdtempSync, type ReadStream, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { TaskStatus } from '../../shared/api/api.ts';
import type { Export } from '../../shared/api/review.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { inPackage } from '../paths.ts';
import { removePartial } from '../store/new-trace.ts';

export type Job =
  | { type: 'open'; path: string }
  | { type: 'import'; inputs: string[]; names: ReadonlyMap<string, string>; output: string }
  | { type: 'export'; path: string; what: Export; output: string };

interface Task {
  status: TaskStatus;
  worker?: Worker;
}

/** Long work, each piece in a thread of its own, so that the server keeps answering and the user can cancel. */
export class Tasks {
  readonly #tasks = new Map<string, Task>();
  /** By task: the exported files that have not been fetched, each in a folder of its own. */
  readonly #exports = new Map<string, string>();

  /** `finish` sees the last status, and may change it. */
  start(job: Job, finish: (status: TaskStatus) => TaskStatus): string {
    const worker = new Worker(inPackage('dist', 'task-worker.js'), { workerData: job });
    const task: Task = { status: { state: 'running', progress: null }, worker };
    let outcome: TaskStatus = { state: 'cancelled' };
    worker.on('message', (status: TaskStatus) => {
      if (status.state === 'running') task.status = status;
      else outcome = status;
    });
    worker.on('error', (error) => {
      outcome = { state: 'failed', error: messageOf(error) };
    });
    worker.on('exit', () => {
      if (job.type === 'import') removePartial(job.output);
      task.status = finish(outcome);
    });
    const id = randomUUID();
    this.#tasks.set(id, task);
    return id;
  }

  /** For work that turned out to need no thread. */
  completed(status: TaskStatus): string {
    const id = randomUUID();
    this.#tasks.set(id, { status });
    return id;
  }

  startExport(path: string, what: Export): string {
    const output = join(mkdtempSync(join(tmpdir(), 'headwater-export-')), 'export');
    const id = this.start({ type: 'export', path, what, output }, (status) => {
      if (status.state !== 'done') this.#discardExport(id);
      return status;
    });
    this.#exports.set(id, output);
    return id;
  }

  /** The file is removed once it has been read, or the reader has left. */
  takeExport(id: string): { size: number; content: ReadStream } {
    const file = this.#exports.get(id);
    if (!file || this.status(id).state !== 'done') throw new UserError('That task has no file to download.');
    return { size: statSync(file).size, content: createReadStream(file).on('close', () => this.#discardExport(id)) };
  }

  status(id: string): TaskStatus {
    return this.#task(id).status;
  }

  async cancel(id: string): Promise<TaskStatus> {
    await this.#task(id).worker?.terminate();
    return this.status(id);
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.#tasks.keys()].map((id) => this.cancel(id)));
    for (const id of this.#exports.keys()) this.#discardExport(id);
  }

  #discardExport(id: string): void {
    const file = this.#exports.get(id);
    if (file) rmSync(dirname(file), { recursive: true, force: true });
    this.#exports.delete(id);
  }

  #task(id: string): Task {
    const task = this.#tasks.get(id);
    if (!task) throw new UserError('That task is not known to this run of Headwater.');
    return task;
  }
}
