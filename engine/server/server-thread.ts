import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { inPackage } from '../paths.ts';
import type { RunningServer } from './server.ts';

/** Left alone, V8 keeps 128 MB for short-lived objects, and only a new thread can be given less. */
const SMALL_NURSERY = { maxYoungGenerationSizeMb: 48 };

/** `startServer`, in less memory. */
export async function startServerThread(options: { port?: number }): Promise<RunningServer> {
  const worker = new Worker(inPackage('dist', 'server-worker.js'), {
    workerData: options,
    resourceLimits: SMALL_NURSERY,
  });
  const [urls] = await once(worker, 'message');
  return {
    ...urls,
    async close() {
      worker.postMessage('stop');
      await once(worker, 'exit');
    },
  };
}
