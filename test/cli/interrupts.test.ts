import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { HOUR } from '../../shared/text/time.ts';
import { asFiles, BIN, crashCaptures, workspace } from '../support/command.ts';
import { startRecorder } from '../support/recording.ts';

const long = [...captures(scenario('a > b > c > d'), { every: 10_000, until: 4 * HOUR }).map(({ xml }) => xml())];
const OFTEN = { timeout: 60_000, interval: 1 };
const STOPPED = { status: 1, stderr: expect.stringContaining('Stopped. Nothing was written.') };

/** Sends the signal as soon as the command has begun to write. */
async function interrupted({ folder }, words, signal = 'SIGINT', input = undefined) {
  const child = spawn(process.execPath, [BIN, ...words], { cwd: folder });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  if (input) child.stdin.on('error', () => {}).write(input);
  await vi.waitUntil(() => readdirSync(folder).some((name) => name.endsWith('.partial')), OFTEN);
  child.kill(signal);
  const [[status], stderr] = await ended;
  return { status, stderr };
}

test.for([
  ['a log', 'SIGINT', () => long.join('')],
  ['a packed log', 'SIGHUP', () => gzipSync(long.join(''))],
  ['a pipe that stays open', 'SIGTERM', undefined],
])('an import of %s that gets %s leaves the old trace, and nothing else', async ([, signal, content]) => {
  const space = workspace();
  space.write({ ...asFiles(crashCaptures(), 'old'), new: content?.() ?? '' });
  space.json('import', 'old', '-o', 't');
  const before = readFileSync(space.path('t'));
  const words = ['import', content ? 'new' : '-', '-o', 't', '--force'];
  expect(await interrupted(space, words, signal, !content && long.slice(0, 20).join(''))).toEqual(STOPPED);
  expect(readFileSync(space.path('t')).equals(before)).toBe(true);
  expect(readdirSync(space.folder).sort()).toEqual(['new', 'old', 't']);
});

test.for(['csv', 'trace'])('an interrupted export as %s leaves no file', async (format) => {
  const space = workspace();
  space.write({ log: long.join('') });
  space.json('import', 'log', '-o', 't');
  expect(await interrupted(space, ['export', 't', '--format', format, '-o', 'out'])).toEqual(STOPPED);
  expect(readdirSync(space.folder).sort()).toEqual(['log', 't']);
});

test('a recorder stops in the midst of a backlog, and goes on from there', async () => {
  const { write, folder, json } = workspace();
  write({ 'in/log': long.join('') });
  const words = ['-o', 't', '--watch', 'in', '--append'];
  const first = startRecorder(BIN, words, { cwd: folder });
  await vi.waitUntil(() => first.stored().length > 0, OFTEN);
  first.child.kill('SIGINT');
  expect((await first.ended).status).toBe(0);
  const { length } = first.stored();
  expect(length).toBeLessThan(long.length / 2);
  await startRecorder(BIN, [...words, '--count', '10'], { cwd: folder }).ended;
  expect(json('info', 't')).toMatchObject({ snapshots: length + 10, gaps: [], cutOff: false });
});
