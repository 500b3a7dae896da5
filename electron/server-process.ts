import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { utilityProcess } from 'electron';
import type { RunningServer } from '../engine/server/server.ts';
import { connect } from '../shared/api/workers.ts';

const LONGEST_STOP_MS = 10_000;

/** Call once the app is ready. `onDeath` hears of any end that `stop` did not ask for. */
export function forkServer(onDeath: (code: number) => void) {
  const child = utilityProcess.fork(join(import.meta.dirname, 'electron-server.js'), [], {
    serviceName: 'Headwater server',
  });
  child.once('exit', onDeath);
  child.on('error', (type, location) => console.error(type, location));
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const server = connect<RunningServer>({
    post: (message) => child.postMessage(message),
    on: (hear) => void child.on('message', hear),
  });

  return {
    urls: server.urls,
    recentTraces: server.recentTraces,
    // By message, because kill() on Windows would leave a trace half-written.
    async stop() {
      child.off('exit', onDeath);
      await Promise.race([exited, server.close().catch(console.error), setTimeout(LONGEST_STOP_MS)]);
    },
  };
}
