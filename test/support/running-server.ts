// For tests that reach a server as its users do: as another process, by the URL that it gave.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, vi } from 'vitest';
import { TOKEN_HEADER } from '../../shared/api/api.ts';

export const PATIENTLY = { timeout: 60_000 };

const PARENT_PORT = `process.parentPort = {
  postMessage: (message) => process.send(message),
  on: (event, listener) => process.on(event, (data) => listener({ data })),
};`;

/** Stands in for Electron's `utilityProcess.fork` with a Node process. */
export function forkAsUtility(entry, env = process.env) {
  const execArgv = ['--import', `data:text/javascript,${encodeURIComponent(PARENT_PORT)}`];
  const child = fork(entry, { execArgv, env });
  return Object.assign(child, { postMessage: (message) => child.send(message) });
}

export async function printedUrl(child) {
  const [line] = await once(createInterface(child.stdout), 'line');
  return line;
}

export async function callApi(url, method, request = {}) {
  const token = new URLSearchParams(new URL(url).hash.slice(1)).get('token');
  const response = await fetch(new URL(`/api/${method}`, url), {
    method: 'POST',
    headers: { [TOKEN_HEADER]: token, 'content-type': 'application/json' },
    body: JSON.stringify(request),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(`${method}: ${reply.error}`);
  return reply;
}

/** Opens a trace or captures as the page does, and returns the overview. */
export async function openOnServer(url, paths) {
  const task = await callApi(url, 'startOpen', { paths });
  await vi.waitUntil(async () => (await callApi(url, 'taskStatus', task)).state !== 'running', PATIENTLY);
  const status = await callApi(url, 'taskStatus', task);
  expect(status).toMatchObject({ state: 'done' });
  return callApi(url, 'overview', { trace: status.trace });
}

/** The page and the files that it names are served, and the first sample opens with its incidents. */
export async function expectWorkingDebugger(url) {
  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/(?:src|href)="([./][^"]+)"/g)].map(([, path]) => path);
  expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
  for (const asset of assets) expect((await fetch(new URL(asset, url), { method: 'HEAD' })).status).toBe(200);

  const { samples } = await callApi(url, 'home');
  expect((await openOnServer(url, [samples[0].path])).incidents).not.toEqual([]);
}
