import { setFlagsFromString } from 'node:v8';
import { SMALL_NURSERY, startThread } from '../threads.ts';
import type { RunningServer } from './server.ts';

/** `startServer`, in less memory. */
export async function startServerThread(options: { port?: number }) {
  // Opening a trace fills this much at once, and a heap that has to grow to it is collected at each step.
  setFlagsFromString('--min-semi-space-size=16');
  setFlagsFromString('--initial-old-space-size=96');
  const thread = startThread<RunningServer>('server', { workerData: options, resourceLimits: SMALL_NURSERY });
  const urls = await thread.call.urls();
  // Without its server, the process has nothing to stay for.
  const ended = thread.ended.then((crash) => crash && Promise.reject(crash));
  return { ...urls, close: () => Promise.all([thread.call.close(), ended]) };
}
