import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TOKEN_HEADER } from '../../shared/api/api.ts';
import { Flows } from '../../shared/model/flows.ts';
import { asFiles, BIN, crashCaptures, ROOT, workspace } from '../support/command.ts';
import { callApi, openOnServer, printedUrl } from '../support/running-server.ts';

async function serving() {
  const space = workspace();
  const child = spawn(process.execPath, [BIN, 'serve'], { env: space.env });
  onTestFinished(() => void child.kill());
  const url = await printedUrl(child);
  const { port, hash } = new URL(url);
  const token = new URLSearchParams(hash.slice(1)).get('token');
  /** Unlike fetch, this sends the path and the Host header exactly as given. */
  const send = async (method, path, headers = {}) => {
    const [response] = await once(
      request({ host: '127.0.0.1', port, method, path, headers }).end(method === 'GET' ? undefined : '{}'),
      'response',
    );
    response.resume();
    return response;
  };
  return { ...space, url, token, send };
}

test('the API wants the token, a loopback Host and its own Origin', async () => {
  const { send, token } = await serving();
  const status = async (headers) => (await send('POST', '/api/home', { [TOKEN_HEADER]: token, ...headers })).statusCode;
  expect(await status({})).toBe(200);
  expect(await status({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200);
  expect(await status({ [TOKEN_HEADER]: '' })).toBe(401);
  expect(await status({ [TOKEN_HEADER]: 'x'.repeat(token.length) })).toBe(401);
  expect(await status({ host: 'localhost.example.com' })).toBe(403);
  expect(await status({ origin: 'http://example.com' })).toBe(403);
  expect(await status({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect((await send('PUT', '/api/upload?name=a')).statusCode).toBe(401);
  expect((await send('POST', '/api/constructor', { [TOKEN_HEADER]: token })).statusCode).toBe(404);
  expect((await send('POST', '/api/overview', { [TOKEN_HEADER]: token })).statusCode).toBe(400);
});

test('the page needs no token and has a strict policy, and nothing outside it is served', async () => {
  const { send } = await serving();
  expect((await send('GET', '/')).headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval';/,
  );
  for (const path of [
    '/../cli.js',
    '/%2e%2e/cli.js',
    '/..%2fcli.js',
    '/..%5ccli.js',
    '/assets/../../../package.json',
  ]) {
    expect((await send('GET', path)).statusCode, path).toBeOneOf([400, 404]);
  }
});

test('the page has the types of the requests, but not the library that checks them', () => {
  const bundled = (folder) =>
    globSync(join(ROOT, folder, '*.js')).some((file) => /from ["']zod["']|ZodError/.test(readFileSync(file, 'utf8')));
  expect(['dist', 'dist/renderer/assets'].map(bundled)).toEqual([true, false]);
});

test('rates in a moment, in the inspector and in a chart agree, and are unknown while a PE is down', async () => {
  const { url, write, path } = await serving();
  write(asFiles(crashCaptures(), 'in'));
  const { path: trace, times, lanes, end } = await openOnServer(url, [path('in')]);
  const [time, entity] = [times[7], 'job:1/pe:2/in:0'];
  const rateAt = async (time) =>
    new Flows((await callApi(url, 'moment', { trace, time })).flows).of('job:1/pe:2').rateIn;
  const rate = await rateAt(time);
  const [port] = await callApi(url, 'inspect', { trace, time, entity });
  const series = await callApi(url, 'series', { trace, entity, metric: 'nTuplesProcessed' });

  expect(rate).toBeGreaterThan(100);
  expect(port.metrics.find(({ name }) => name === 'nTuplesProcessed').rate).toBe(rate);
  expect(series.rates[3]).toBe(rate);
  expect(series.rates.at(-1)).toBeNull();
  expect(await rateAt(end)).toBeUndefined();
  expect(lanes[0].spans.map(({ level }) => level)).toEqual(['ok', 'error']);
});
