import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { createFeed } from '../../engine/record/feeds/feeds.ts';
import { watchFeed } from '../../engine/record/feeds/watch-feed.ts';
import { MixedReader } from '../../engine/sources/registry/mixed-reader.ts';
import { streams } from '../../engine/sources/streams/source.ts';
import { ROOT, workspace } from '../support/command.ts';
import { pollOnce } from '../support/streamtool.ts';

const capture = (second) =>
  `<?xml version="1.0"?>\n<instance id="é" requestTime="${second}">\n<job id="1" state="running"/>\n</instance>\n`;
const log = (...seconds) => seconds.map((second) => `capturing\n${capture(second)}`).join('');
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

function minutesPass(minutes) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000 });
}
afterEach(() => vi.useRealTimers());

/** The second of each snapshot, after the message of each failure. */
async function news(feed) {
  const { snapshots, failures } = await pollOnce(feed);
  return [...failures.map(({ message }) => message), ...snapshots.map(({ time }) => time / 1000)];
}

function watching() {
  const space = workspace();
  const origin = { type: 'watch', folder: space.folder };
  return { ...space, origin, feed: createFeed(origin) };
}

/** Waits until the file system's coarse clock has moved on. */
async function nextTick() {
  const { path } = workspace();
  const now = () => {
    fs.writeFileSync(path('clock'), 'x');
    return fs.statSync(path('clock')).ctimeMs;
  };
  const start = now();
  await vi.waitUntil(() => now() > start, { timeout: 60_000, interval: 2 });
}

test('what is there comes oldest first, whatever its name or packing, and only once', async () => {
  const { feed, write, path, folder } = watching();
  write({
    'a/b/z': capture(1),
    'jobs.log': log(2, 4, 6),
    'hosts.log.gz': gzipSync(log(3, 5, 7)),
    'windows.txt': Buffer.from(`\ufeff${log(8)}`, 'utf16le'),
    'notes.txt': 'nothing',
  });
  fs.symlinkSync(folder, path('a/loop'));
  fs.symlinkSync(path('absent'), path('dangling'));
  execFileSync('mkfifo', [path('pipe')]);
  expect(await news(feed)).toEqual(range(1, 9));
  expect(await news(feed)).toEqual([]);
});

test.for([
  ['plain', (text) => Buffer.from(text)],
  ['gzip', (text) => gzipSync(text)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
])('a %s log gives each capture once, however it is cut into writes', async ([, encode]) => {
  const bytes = Buffer.concat([log(1, 2), log(3), log(4, 5)].map(encode));
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 8 }), async (cuts) => {
    const { feed, path } = watching();
    const ends = [...cuts.sort((a, b) => a - b), bytes.length];
    const found = [];
    for (const [index, end] of ends.entries()) {
      fs.appendFileSync(path('log'), bytes.subarray(ends[index - 1] ?? 0, end));
      found.push(...(await news(feed)));
    }
    expect(found).toEqual(range(1, 6));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a growing log is read from where it was left, also by a later run and after rotation', async () => {
  const { folder, path, write } = workspace();
  let bytesRead = 0;
  async function* counted(bytes) {
    for await (const chunk of bytes) {
      bytesRead += chunk.length;
      yield chunk;
    }
  }
  const read = (file) => streams.createReader().read({ ...file, bytes: counted(file.bytes) });
  const reader = new MixedReader([{ ...streams, createReader: () => ({ read }) }]);
  const first = watchFeed(folder, undefined, reader);
  write({ log: log(...range(1, 100)) });
  await news(first);
  minutesPass(10);
  await news(first);

  const later = watchFeed(folder, first.position(), reader);
  bytesRead = 0;
  fs.appendFileSync(path('log'), log(100));
  fs.renameSync(path('log'), path('log.1'));
  write({ log: log(101) });
  expect(await news(later)).toEqual([100, 101]);
  expect(bytesRead).toBeLessThan(log(100, 101, 102).length);
});

test('a file that is written anew is read anew', async () => {
  const { feed, write } = watching();
  for (const seconds of [[1], [2], [3, 4], [5]]) {
    await nextTick();
    write({ latest: log(...seconds) });
    expect(await news(feed)).toEqual(seconds);
  }
});

test('a broken file waits a minute, is reported once, and is read if it is mended', async () => {
  const { feed, write, path } = watching();
  write({ half: capture(1).slice(0, 70), good: capture(2) });
  expect(await news(feed)).toEqual([2]);
  minutesPass(1);
  expect(await news(feed)).toEqual([expect.stringMatching(/half, line \d.* cut off/)]);
  minutesPass(1);
  expect(await news(feed)).toEqual([]);
  fs.appendFileSync(path('half'), capture(1).slice(70));
  expect(await news(feed)).toEqual([1]);
});

test('a capture that is cut off in mid-log is reported once, and costs no other', async () => {
  const { feed, write, path } = watching();
  write({ log: `${log(1)}${capture(2).slice(0, 70)}\n${log(3)}` });
  expect(await news(feed)).toEqual([expect.stringContaining('cut off'), 1, 3]);
  fs.appendFileSync(path('log'), log(4));
  expect(await news(feed)).toEqual([4]);
});

test('read files are forgotten, yet a later run finds what came with an old date or in a moved folder', async () => {
  const { feed, write, path, origin } = watching();
  const elsewhere = workspace();
  elsewhere.write({ 'batch/old': capture(1) });
  const remembered = [];
  for (let round = 1; round <= 5; round++) {
    const seconds = range(100 * round, 100 * round + 50);
    await nextTick();
    write(Object.fromEntries(seconds.map((second) => [second, capture(second)])));
    // A file that is newer than its folder cannot be forgotten yet.
    write({ [`notes-${round}`]: '' });
    await nextTick();
    write({ [`notes-${round}`]: 'later' });
    expect(await news(feed)).toEqual(seconds);
    minutesPass(3);
    expect(await news(feed)).toEqual([]);
    remembered.push(JSON.parse(feed.position())[0][1].files.length);
  }
  expect(remembered).toEqual([1, 1, 1, 1, 1]);

  await nextTick();
  write({ copied: capture(2) });
  fs.utimesSync(path('copied'), 1000, 1000);
  fs.renameSync(elsewhere.path('batch'), path('batch'));
  expect(await news(createFeed(origin, { position: feed.position() }))).toEqual([1, 2]);
});

test('nothing is missed after the clock of the file system steps back', async () => {
  const { feed, write, origin } = watching();
  await news(feed);
  const [[folder, memory]] = JSON.parse(feed.position());
  const ahead = memory.changed + 3_600_000;
  const later = createFeed(origin, {
    position: JSON.stringify([[folder, { ...memory, changed: ahead, readUpTo: ahead }]]),
  });
  write({ next: capture(1) });
  expect(await news(later)).toEqual([1]);
  expect(await news(later)).toEqual([]);
});

test('a poll that is stopped throws, and is done again', async () => {
  const { feed, write } = watching();
  write({ log: log(...range(1, 9)) });
  const stop = new AbortController();
  const arrivals = feed.poll(stop.signal);
  await arrivals.next();
  stop.abort();
  await expect(arrivals.next()).rejects.toThrow(/aborted/);
  expect(await news(feed)).toEqual(range(1, 9));
});

test('a database in the folder keeps its locks', async () => {
  const { feed, path } = watching();
  const names = ['live.hwtrace', '.live.hwtrace.lock', 'named-otherwise'];
  const held = names.map((name) => new Sqlite(path(name)));
  held[2].pragma('journal_mode = WAL');
  for (const db of held) db.exec('CREATE TABLE t (a); BEGIN EXCLUSIVE');
  fs.symlinkSync(path(names[0]), path('link'));
  expect(await news(feed)).toEqual([]);
  const code = `new (require('better-sqlite3'))(process.argv[1], { timeout: 0 }).exec('BEGIN EXCLUSIVE')`;
  for (const name of names) {
    const { stderr } = spawnSync(process.execPath, ['-e', code, path(name)], { cwd: ROOT, encoding: 'utf8' });
    expect(stderr, name).toContain('SQLITE_BUSY');
  }
  for (const db of held) db.close();
});

test('a missing folder is a failure until it is there', async () => {
  const { path, write } = workspace();
  const feed = createFeed({ type: 'watch', folder: path('captures') });
  expect((await pollOnce(feed)).failures).toEqual([
    { message: expect.stringContaining('does not exist'), remedy: expect.stringContaining('mount') },
  ]);
  write({ 'captures/a': capture(1) });
  expect(await news(feed)).toEqual([1]);
});
