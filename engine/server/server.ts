import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { createApp } from './app.ts';
import { Session } from './session.ts';

export interface RunningServer {
  /** With the token. */
  url: string;
  close(): Promise<void>;
}

/** Serves the page and the API on loopback. Port 0 takes any free one. */
export async function startServer({ port = 0 }: { port?: number } = {}): Promise<RunningServer> {
  const token = randomBytes(24).toString('base64url');
  const session = new Session();
  const server = createAdaptorServer({ fetch: createApp(session, token).fetch }) as Server;
  // An upload through a tunnel may take any time.
  server.requestTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/#token=${token}`,
    async close() {
      server.close();
      server.closeAllConnections();
      await session.close();
    },
  };
}
