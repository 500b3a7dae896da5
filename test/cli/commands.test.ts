import { readFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { asFiles, crashCaptures, workspace } from '../support/command.ts';

const taken = crashCaptures();
const ISO = expect.stringMatching(/^2026-03-12T14:0\d:\d\dZ$/);

function imported(change?) {
  const space = workspace();
  space.write(asFiles(taken, 'in', change));
  space.json('import', 'in', '-o', 't');
  return space;
}

function withDatabase(path, use) {
  const db = new Sqlite(path);
  const result = use(db);
  db.close();
  return result;
}

test('each command gives the JSON that programs rely on', () => {
  const { json } = imported();
  expect(json('info', 't')).toMatchObject({ snapshots: 24, start: ISO, end: ISO, simulated: true, incidents: 1 });
  expect(json('events', 't', '--filter', 'PARSE stopped')[0]).toMatchObject({
    seq: expect.any(Number),
    time: ISO,
    entity: 'job:1/pe:2',
    name: 'parse (PE 2)',
    kind: 'changed',
    summary: 'state running → stopped',
  });
  expect(json('state', 't', 'pe:2', '--at', 'end').entities[0]).toMatchObject({
    entity: 'job:1/pe:2',
    kind: 'pe',
    attributes: { state: 'stopped', reasonCode: 'crash' },
    metrics: { nCpuMilliseconds: expect.any(Number) },
  });
  expect(json('incidents', 't')).toMatchObject([
    { start: ISO, end: ISO, ongoing: true, root: { entity: 'job:1/pe:2', kind: 'crash' } },
  ]);
  const [cause] = json('why', 't', 'sink', '--at', '14:01:40').causes;
  expect(cause).toMatchObject({ entity: 'job:1/pe:2', kind: 'crash', time: ISO, confidence: 0.95 });
  expect(cause.chain.at(-1)).toMatchObject({ entity: 'job:1/pe:5', evidence: [{ after: '0/s', time: ISO }] });
  expect(json('why', 't', 'sink', '--at', '14:00:30').causes).toEqual([]);
  expect(json('impact', 't', 'parse', '--at', '14:01:40').affected[0]).toMatchObject({
    entity: 'job:1/pe:1',
    effect: 'blocked',
    time: ISO,
    via: 'job:1/pe:2',
  });
});

test('the text of why reads as an answer, its evidence and what to do', () => {
  const { stdout } = imported().headwater(['why', 't', 'sink']);
  expect(stdout).toMatch(/^parse \(PE 2\) crashed between 14:00:5\d and 14:0\d:\d\d; .*sink \(PE 5\) starved\.\n/);
  expect(stdout).toMatch(/state running → stopped \(observed\)/);
  expect(stdout).toMatch(/Read the log of parse \(PE 2\), process \d+ on node0\d/);
});

test('without a time, why and impact take the latest trouble, however long ago it ended', () => {
  const { headwater, json, write } = workspace();
  const played = scenario('src > parse > sink', {
    disturbances: [{ kind: 'stop', pe: 'parse', at: 60_000, for: 60_000 }],
  });
  write({ in: Array.from(captures(played, { every: 10_000, until: 600_000 }), ({ xml }) => xml()).join('') });
  headwater(['import', 'in', '-o', 't']);
  expect(json('why', 't', 'sink', '--at', 'end').causes).toEqual([]);
  expect(json('why', 't', 'sink').causes[0]).toMatchObject({ entity: 'job:1/pe:2', kind: 'user-stop' });
  expect(json('impact', 't', 'parse').affected).toHaveLength(2);
});

test('a time is epoch seconds, ISO 8601 in any zone, or a clock time', () => {
  const { json, headwater } = imported();
  const at = (time) => json('state', 't', 'src', '--at', time).time;
  const same = [
    Date.UTC(2026, 2, 12, 14, 1, 5) / 1000,
    '2026-03-12T15:01:05+01:00',
    '2026-03-12 14:01:05',
    '14:01:05',
  ].map(at);
  expect(new Set(same).size).toBe(1);
  expect(headwater(['state', 't', '--at', '13:00'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('before the first snapshot'),
  });
  expect(headwater(['state', 't', '--at', 'noon']).status).toBe(2);
});

test('an ambiguous name lists the candidates, and an unknown one says so', () => {
  const { headwater } = imported();
  expect(headwater(['why', 't', 'score'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/op:score\[0\].*\n.*op:score\[1\]/),
  });
  expect(headwater(['why', 't', 'pe:77'])).toMatchObject({ status: 1, stderr: expect.stringContaining('"pe:77"') });
});

test('incidents are filtered by job, severity and time', () => {
  const { json } = imported();
  expect(json('incidents', 't', '--job', '1', '--severity', 'critical', '--from', '14:01:30')).toHaveLength(1);
  expect(json('incidents', 't', '--to', '14:00:30')).toEqual([]);
});

test('wrong usage exits 2, and help 0', () => {
  const { headwater } = workspace();
  const statuses = [
    ['nonsense'],
    ['import', 'x'],
    ['why', 't'],
    ['info', 't', '--what'],
    ['incidents', 't', '--set', 'a=1'],
    ['--help'],
  ];
  expect(statuses.map((words) => headwater(words).status)).toEqual([2, 2, 2, 2, 2, 0]);
});

test('control characters in names do not reach the terminal', () => {
  const { headwater } = imported((xml) => xml.replaceAll('"parse"', '"parse\u009b2J&#13;&#10;\u202e"'));
  for (const words of [['events'], ['incidents'], ['state'], ['why', 'sink'], ['events', '--json']]) {
    const { stdout } = headwater(words.toSpliced(1, 0, 't'));
    expect(stdout).toContain('parse�2J');
    expect(stdout).not.toMatch(/[\u009b\r\u202e]/);
  }
});

test('a threshold applies to one command, or stays with the trace', () => {
  const { write, json, path } = workspace();
  const paused = scenario('src > sink', {
    disturbances: [{ kind: 'silence', operator: 'src', at: 60_000, for: 50_000 }],
  });
  write({ log: [...captures(paused, { every: 10_000, until: 150_000 }).map(({ xml }) => xml())].join('') });
  json('import', 'log', '-o', 't');
  const incidents = (...words) => json('incidents', 't', ...words).length;
  const before = readFileSync(path('t'));
  expect([incidents(), incidents('--set', 'silentSeconds=90')]).toEqual([1, 0]);
  expect(readFileSync(path('t')).equals(before)).toBe(true);
  expect(json('thresholds', 't', '--set', 'silentSeconds=90')).toContainEqual(
    expect.objectContaining({ value: 90, default: 30 }),
  );
  expect(incidents()).toBe(0);
  json('thresholds', 't', '--reset');
  expect(incidents()).toBe(1);
});

test('an index from an older analysis is rebuilt', () => {
  const { json, path } = imported();
  withDatabase(path('t'), (db) => db.exec("UPDATE meta SET value = '0' WHERE key = 'analysis'; DROP TABLE incidents"));
  expect(json('incidents', 't')).toHaveLength(1);
  expect(withDatabase(path('t'), (db) => db.prepare('SELECT root FROM incidents').pluck().all())).toEqual([
    'job:1/pe:2',
  ]);
});
