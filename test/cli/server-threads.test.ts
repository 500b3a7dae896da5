// What the server does in other threads, as the page sees it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { TOKEN_HEADER } from '../../shared/api/api.ts';
import { HOUR } from '../../shared/text/time.ts';
import { asFiles, BIN, crashCaptures, workspace } from '../support/command.ts';
import { callApi, openOnServer, PATIENTLY, printedUrl } from '../support/running-server.ts';

const longLog = () =>
  [...captures(scenario('a > b > c > d'), { every: 10_000, until: 4 * HOUR }).map(({ xml }) => xml())].join('');

async function serving() {
  const space = workspace();
  const child = spawn(process.execPath, [BIN, 'serve'], { env: space.env });
  onTestFinished(() => void child.kill());
  const url = await printedUrl(child);
  const api = (method, request) => callApi(url, method, request);
  const until = (task, holds) =>
    vi.waitUntil(() => api('taskStatus', task).then((status) => holds(status) && status), {
      ...PATIENTLY,
      interval: 1,
    });
  const watching = (folder, trace) => ({
    attachment: {
      origin: { type: 'watch', folder: space.path(folder) },
      everySeconds: 0.05,
      allowControl: false,
      alerts: { rules: [] },
    },
    trace: space.path(trace),
  });
  return { ...space, child, url, api, until, watching };
}

test('an import tells its progress, and leaves no trace when it is cancelled', async () => {
  const { api, until, write, path } = await serving();
  write({ log: longLog() });
  const task = await api('startOpen', { paths: [path('log')] });
  await until(task, ({ progress }) => progress?.done > 0);
  expect(await api('cancelTask', task)).toEqual({ state: 'cancelled' });
  expect(readdirSync(path('.home'), { recursive: true }).filter((name) => /hwtrace(\.partial)?$/.test(name))).toEqual(
    [],
  );
});

test('a task that fails says what the command would', async () => {
  const { api, until, write, path, headwater } = await serving();
  write({ 'cut.hwtrace': 'no database' });
  const task = await api('startOpen', { paths: [path('cut.hwtrace')] });
  const status = await until(task, ({ state }) => state !== 'running');
  expect(status).toEqual({ state: 'failed', error: expect.stringContaining('is not a Headwater trace') });
  expect(headwater(['info', path('cut.hwtrace')]).stderr).toContain(status.error);
  expect(await api('cancelTask', task)).toEqual(status);
});

test('an export is what the command writes, and is handed over once', async () => {
  const { api, url, until, write, path, headwater } = await serving();
  write(asFiles(crashCaptures(), 'in'));
  const { path: trace, start, end } = await openOnServer(url, [path('in')]);
  const task = await api('startExport', { trace, what: { format: 'csv', from: start, to: end } });
  expect(await until(task, ({ state }) => state !== 'running')).toMatchObject({ state: 'done' });
  const headers = { [TOKEN_HEADER]: /token=([^&]+)/.exec(url)[1] };
  const download = () => fetch(new URL(`/api/download?task=${task.task}`, url), { headers });
  const csv = await (await download()).text();
  expect(csv).toContain('"parse (PE 2)"');
  expect(csv).toBe(headwater(['export', trace, '--format', 'csv']).stdout);
  await expect.poll(async () => (await download()).status).toBe(400);
});

test('a comparison that is refused says why, and those behind it are answered', async () => {
  const { api, url, write, path } = await serving();
  write(asFiles(crashCaptures(), 'in'));
  const { path: trace, start, end } = await openOnServer(url, [path('in')]);
  const compareWith = (other) => api('compare', { before: { trace, time: start }, after: { trace: other, time: end } });
  const [refused, answered] = await Promise.allSettled([compareWith(path('none')), compareWith(trace)]);
  expect(refused.reason.message).toBe(`compare: ${path('none')} does not exist.`);
  expect(answered.value.differences[0]).toMatchObject({ entity: 'job:1/pe:2' });
});

test('a recorder that cannot start says why, and one that has ended takes no orders', async () => {
  const { api, watching, write, path } = await serving();
  write({ ...asFiles(crashCaptures(), 'in'), other: 'no trace' });
  await expect(api('attach', watching('in', 'other'))).rejects.toThrow(/^attach: \S+ is not a Headwater trace/);

  const trace = path('t');
  await api('attach', watching('in', 't'));
  await vi.waitUntil(async () => (await api('attachments')).attached[0].state === 'recording', PATIENTLY);
  const ended = { state: 'ended', failure: null };
  expect(await api('detach', { trace })).toMatchObject(ended);
  expect(await api('detach', { trace })).toMatchObject(ended);
  await expect(api('injectFault', { trace, fault: 'crash' })).rejects.toThrow('is not recording that trace');
});

test('a signal closes the recordings and cancels the tasks', async () => {
  const { api, child, json, path, until, watching, write } = await serving();
  write({ ...asFiles(crashCaptures(), 'in'), log: longLog() });
  await api('attach', watching('in', 't'));
  await vi.waitUntil(async () => (await api('attachments')).attached[0].state === 'recording', PATIENTLY);
  await until(await api('startOpen', { paths: [path('log')] }), ({ progress }) => progress?.done > 0);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(json('info', 't')).toMatchObject({ cutOff: false });
  expect(readdirSync(path('.home'), { recursive: true }).filter((name) => /hwtrace(\.partial)?$/.test(name))).toEqual(
    [],
  );
});
