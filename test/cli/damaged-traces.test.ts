import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { listSamples } from '../../engine/samples.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { BIN, workspace } from '../support/command.ts';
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

test('bytes changed anywhere give an answer or one plain line, and the file is left as it is', () => {
  const { headwater, path } = workspace();
  const random = new Random(1);
  for (let run = 0; run < 12; run++) {
    const bytes = readFileSync(SAMPLE);
    for (let hit = 0; hit < 10; hit++) bytes[random.integer(HEADER_BYTES, bytes.length - 1)] ^= 0xff;
    writeFileSync(path('t'), bytes);
    const { status, stderr } = headwater(run % 2 ? ['state', 't'] : ['report', 't', '-o', 'r.html', '--force']);
    expect(stderr).toMatch(status === 0 ? /^$/ : /^headwater: t is damaged[^\n]*\n$/);
    expect(readFileSync(path('t')).equals(bytes)).toBe(true);
  }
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
    expect(JSON.parse(stdout)).toEqual(json('incidents', SAMPLE));
    expect(readdirSync(path('disc'))).toEqual(['t']);
    expect(readFileSync(path('disc/t')).equals(before)).toBe(true);
  },
);
