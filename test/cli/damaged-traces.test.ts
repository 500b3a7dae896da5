import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { listSamples } from '../../engine/samples.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { BIN, ROOT, workspace } from '../support/command.ts';
import { canBeRefused, unprivilegedNode } from '../support/unprivileged.ts';

const SAMPLE = listSamples()[0].path;
const HEADER_BYTES = 100;

function changed(path, sql) {
  copyFileSync(SAMPLE, path);
  new Sqlite(path).exec(sql).close();
}

test('a newer, truncated, garbled or foreign file gets a plain message and is left as it is', () => {
  const { headwater, path } = workspace();
  const whole = readFileSync(SAMPLE);
  writeFileSync(path('truncated'), whole.subarray(0, whole.length / 2));
  new Sqlite(path('foreign')).exec('CREATE TABLE other (x)').close();
  changed(path('newer'), 'PRAGMA user_version = 99');
  changed(path('garbled'), 'UPDATE incidents SET record = substr(record, 9), overview = substr(overview, 9)');
  changed(path('tableless'), 'DROP TABLE snapshots');
  for (const [name, message] of [
    ['newer', /Update Headwater/],
    ['truncated', /damaged or incomplete/],
    ['garbled', /damaged or incomplete/],
    ['tableless', /damaged or incomplete/],
    ['foreign', /not a Headwater trace/],
  ]) {
    const before = readFileSync(path(name));
    expect(headwater(['incidents', name]), name).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
    expect(readFileSync(path(name)).equals(before)).toBe(true);
  }
});

/** Runs a command on each damaged copy. It must answer as for the sound file, or refuse in one line, and change nothing. */
function refusalsAmong(copies, sound, words) {
  const { headwater, path } = workspace();
  const outcomeOf = (bytes) => {
    writeFileSync(path('t'), bytes);
    const { status, stdout, stderr } = headwater(words);
    expect(readFileSync(path('t')).equals(bytes)).toBe(true);
    return { status, stdout, stderr };
  };
  const answer = outcomeOf(sound);
  expect(answer).toEqual({ status: 0, stdout: expect.stringContaining('(PE '), stderr: '' });
  const refusals = copies.map(outcomeOf).filter((outcome) => !isDeepStrictEqual(outcome, answer));
  for (const refusal of refusals)
    expect(refusal).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/^headwater: t is damaged[^\n]*\n$/),
    });
  return refusals.length;
}

/** Another threshold makes the command read every snapshot, and no stored index. */
const FROM_SNAPSHOTS = ['events', 't', '--set', 'congestedPercent=60'];

test('one changed byte in the stored snapshots is always noticed', () => {
  const { path } = workspace();
  const copies = ['chunks.data', 'segments.attributes', 'layouts.data'].map((place) => {
    const [table, column] = place.split('.');
    copyFileSync(SAMPLE, path('t'));
    const db = new Sqlite(path('t'));
    const [row, blob] = db.prepare(`SELECT rowid, ${column} FROM ${table}`).raw().get();
    blob[blob.length >> 1] ^= 1;
    db.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`).run(blob, row);
    db.close();
    return readFileSync(path('t'));
  });
  expect(refusalsAmong(copies, readFileSync(SAMPLE), FROM_SNAPSHOTS)).toBe(copies.length);
});

test('bytes changed anywhere give the right answer or one plain line', () => {
  // A file that never changes, so that the same bytes are hit for good.
  const sound = readFileSync(join(ROOT, 'test/fixtures/format-1/streams.hwtrace'));
  const random = new Random(1);
  const copies = Array.from({ length: 12 }, () => {
    const bytes = Buffer.from(sound);
    for (let hit = 0; hit < 10; hit++) bytes[random.integer(HEADER_BYTES, bytes.length - 1)] ^= 0xff;
    return bytes;
  });
  expect(refusalsAmong(copies, sound, FROM_SNAPSHOTS)).toBeGreaterThan(0);
});

test('a page that is lost, also of the index, gives the right answer or one plain line', () => {
  const { path, json } = workspace();
  copyFileSync(SAMPLE, path('t'));
  // Brings the index up to date, so that it is used.
  json('info', 't');
  const db = new Sqlite(path('t'));
  const pages = db.prepare("SELECT pgoffset, pgsize FROM dbstat WHERE path = '/' AND pageno > 1").raw().all();
  db.close();
  const sound = readFileSync(path('t'));
  const copies = pages.map(([start, size]) => Buffer.from(sound).fill(0, start, start + size));
  expect(refusalsAmong(copies, sound, ['why', 't', 'SendAlerts', '--at', '14:03:00'])).toBeGreaterThan(0);
});

test.skipIf(!canBeRefused)(
  'a trace on read-only media opens, also with an old index (skipped for root without setpriv)',
  () => {
    const { path, json } = workspace();
    mkdirSync(path('disc'));
    changed(path('disc/t'), "UPDATE meta SET value = '0' WHERE key = 'analysis'; DELETE FROM incidents");
    const before = readFileSync(path('disc/t'));
    chmodSync(path('disc/t'), 0o444);
    chmodSync(path('disc'), 0o555);
    onTestFinished(() => chmodSync(path('disc'), 0o755));
    const { stdout } = spawnSync(...unprivilegedNode(BIN, 'incidents', path('disc/t'), '--json'));
    expect(JSON.parse(stdout)).toMatchObject([{ root: { entity: 'job:1/pe:3' } }]);
    expect(JSON.parse(stdout)).toEqual(json('incidents', SAMPLE));
    expect(readdirSync(path('disc'))).toEqual(['t']);
    expect(readFileSync(path('disc/t')).equals(before)).toBe(true);
  },
);
