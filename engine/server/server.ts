import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Access } from './access.ts';
import { createApp } from './app.ts';
import { readSettings } from './settings.ts';
import { ServerState } from './state.ts';

export interface RunningServer {
  /** `url` has the token, and `oneTimeUrl` a code that the page trades for it. */
  urls(): { url: string; oneTimeUrl: string };
  /** The start page's list. */
  recentTraces(): string[];
  close(): Promise<void>;
}

/** Serves the page and the API on loopback. Port 0 takes any free one. */
export async function startServer({ port = 0 }: { port?: number } = {}): Promise<RunningServer> {
  const access = new Access();
  const state = new ServerState();
  const server = createAdaptorServer({ fetch: createApp(state, access).fetch }) as Server;
  // An upload through a tunnel may take any time.
  server.requestTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    urls: () => ({ url: `${origin}/#token=${access.token}`, oneTimeUrl: `${origin}/#code=${access.code}` }),
    recentTraces: () => readSettings().recent.map(({ path }) => path),
    async close() {
      server.close();
      server.closeAllConnections();
      await state.close();
    },
  };
}
