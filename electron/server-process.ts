import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { utilityProcess } from 'electron';
import { type Home, TOKEN_HEADER } from '../shared/api/api.ts';

const LONGEST_STOP_MS = 10_000;

export interface ServerProcess {
  url: Promise<string>;
  /** The start page's list, so that the menu and the page agree. */
  recentTraces(): Promise<string[]>;
  stop(): Promise<void>;
}

/** Call once the app is ready. `onDeath` hears of any end that `stop` did not ask for. */
export function forkServer(onDeath: (code: number) => void): ServerProcess {
  const child = utilityProcess.fork(join(import.meta.dirname, 'electron-server.js'), [], {
    serviceName: 'Headwater server',
  });
  child.once('exit', onDeath);
  child.on('error', (type, location) => console.error(type, location));
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const url = new Promise<string>((resolve) => child.once('message', resolve));

  return {
    url,
    async recentTraces() {
      const { origin, hash } = new URL(await url);
      const token = new URLSearchParams(hash.slice(1)).get('token')!;
      const response = await fetch(`${origin}/api/home`, {
        method: 'POST',
        headers: { [TOKEN_HEADER]: token, 'content-type': 'application/json' },
        body: '{}',
      });
      const home = (await response.json()) as Home;
      return home.recent.map(({ path }) => path);
    },
    // By message, because kill() on Windows would leave a trace half-written.
    async stop() {
      child.off('exit', onDeath);
      child.postMessage('stop');
      await Promise.race([exited, setTimeout(LONGEST_STOP_MS)]);
    },
  };
}
