import { Readable } from 'node:stream';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import * as z from 'zod';
import { type Api, TOKEN_HEADER } from '../../shared/api/api.ts';
import { REQUESTS } from '../../shared/api/requests.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { mistakesIn } from '../mistakes.ts';
import { inPackage } from '../paths.ts';
import type { Access } from './access.ts';
import { answer } from './methods.ts';
import type { ServerState } from './state.ts';

/** Any port, since a tunnel may map it to another. Any other name could be a site that rebound its DNS to us. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const MAX_REQUEST_BYTES = 16 * 2 ** 20;

const SELF = ["'self'"];
const NONE = ["'none'"];
const CONTENT_SECURITY_POLICY = {
  defaultSrc: NONE,
  scriptSrc: [...SELF, "'wasm-unsafe-eval'"],
  styleSrc: SELF,
  imgSrc: [...SELF, 'data:'],
  fontSrc: SELF,
  connectSrc: SELF,
  workerSrc: SELF,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
};

export function createApp(state: ServerState, access: Access): Hono {
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: CONTENT_SECURITY_POLICY, strictTransportSecurity: false }));
  app.use(async (c, next) => {
    const [host = '', origin] = [c.req.header('host'), c.req.header('origin')];
    if (!LOOPBACK_HOST.test(host)) return c.json({ error: 'Headwater answers only at a loopback address.' }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return c.json({ error: 'Headwater answers only its own page.' }, 403);
    c.header('cache-control', 'no-cache');
    await next();
  });
  app.post('/api/redeem', (c) => {
    const token = access.redeem(c.req.header(TOKEN_HEADER) ?? '');
    return token ? c.json({ token }) : c.json({ error: 'This code has been used, or is too old.' }, 401);
  });
  app.use('/api/*', async (c, next) => {
    if (access.accepts(c.req.header(TOKEN_HEADER) ?? '')) return await next();
    return c.json({ error: 'This page lacks the token of this run. Open the whole URL that Headwater printed.' }, 401);
  });

  app.put('/api/upload', async (c) => {
    const { batch, name, modified } = z
      .object({
        batch: z.uuid(),
        name: z.string().min(1),
        modified: z.coerce.number().int().min(-8e15).max(8e15).optional(),
      })
      .parse(c.req.query());
    return c.json(await state.uploads.store(batch, name, modified, c.req.raw.body));
  });
  app.get('/api/download', (c) => {
    const { size, content } = state.tasks.takeExport(c.req.query('task') ?? '');
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
    return c.body(Readable.toWeb(content) as ReadableStream, 200, { ...headers, 'cache-control': 'no-store' });
  });
  const tooLarge = bodyLimit({
    maxSize: MAX_REQUEST_BYTES,
    onError: (c) => c.json({ error: 'The request is too large.' }, 413),
  });
  app.post('/api/:method', tooLarge, async (c) => {
    const name = c.req.param('method') as keyof Api;
    if (!Object.hasOwn(REQUESTS, name)) return c.json({ error: 'There is no such method.' }, 404);
    const reply = await answer(name, await c.req.json().catch(() => undefined), state, c.req.raw.signal);
    const json = reply instanceof Buffer ? reply : JSON.stringify(reply ?? null);
    return c.body(json, 200, { 'content-type': 'application/json' });
  });
  app.get('*', serveStatic({ root: inPackage('dist', 'renderer') }));

  app.onError((error, c) => {
    if (error instanceof z.ZodError) return c.json({ error: mistakesIn(error) }, 400);
    if (error instanceof UserError || 'syscall' in error) return c.json({ error: error.message }, 400);
    // What is given up ends with an error, which is no fault.
    if (!c.req.raw.signal.aborted) console.error(error);
    return c.json({ error: `Headwater ran into a fault of its own: ${messageOf(error)}` }, 500);
  });
  return app;
}
