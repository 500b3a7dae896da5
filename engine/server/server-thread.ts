import type { RunningServer } from './server.ts';
import { startThread } from './threads.ts';

/** Left alone, V8 keeps 128 MB for short-lived objects, and only a new thread can be given less. */
const SMALL_NURSERY = { maxYoungGenerationSizeMb: 48 };

/** `startServer`, in less memory. */
export async function startServerThread(options: { port?: number }) {
  const thread = startThread<RunningServer>('server', { workerData: options, resourceLimits: SMALL_NURSERY });
  const urls = await thread.call.urls();
  // Without its server, the process has nothing to stay for.
  const ended = thread.ended.then((crash) => crash && Promise.reject(crash));
  return { ...urls, close: () => Promise.all([thread.call.close(), ended]) };
}
