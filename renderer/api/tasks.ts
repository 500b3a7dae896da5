import type { ImportProgress } from '../../shared/api/api.ts';
import { call, persistently } from './client.ts';

const POLL_INTERVAL = 60;
/** The work goes on without the page, so it is worth a minute of asking. */
const TRIES = 60;

export interface Watcher {
  signal?: AbortSignal;
  onProgress?(progress: ImportProgress): void;
}

/** Waits for one of the server's tasks. Throws if it fails, or if `signal` cancels it. */
export async function taskResult(task: string, { signal, onProgress }: Watcher = {}) {
  for (;;) {
    const status = await persistently(
      () => call(signal?.aborted ? 'cancelTask' : 'taskStatus', { task }),
      TRIES,
      signal,
    );
    if (status.state === 'done') return status;
    if (status.state !== 'running') throw new Error(status.state === 'failed' ? status.error : 'It was cancelled.');
    if (status.progress && !signal?.aborted) onProgress?.(status.progress);
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
  }
}
