import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { splitDocuments } from '../../engine/sources/streams/documents.ts';
import { writeCapture } from '../../engine/sources/streams/export.ts';
import { CaptureParser } from '../../engine/sources/streams/parser.ts';
import { encodeChunk } from '../../engine/store/codec/chunk-codec.ts';
import { ChunkContents, DecodedChunk } from '../../engine/store/codec/chunk-decoder.ts';
import { ListsParser } from '../../engine/store/codec/lists-parser.ts';
import { ColumnReader } from '../../engine/store/column-reader.ts';
import { SnapshotReader } from '../../engine/store/snapshot-reader.ts';
import { SnapshotWriter } from '../../engine/store/snapshot-writer.ts';
import { createTraceFile } from '../../engine/store/trace-file.ts';
import { World } from '../../shared/model/world.ts';
import { snapshotsOf } from '../support/analyse.ts';

const START = 1_790_000_000_000;

function columnsOf(rows) {
  const cells = (cell) => fc.array(cell, { minLength: rows, maxLength: rows });
  const withGaps = (cell) => fc.oneof(cells(cell), cells(fc.oneof(cell, fc.constant(Number.NaN))));
  const values = fc.oneof(
    fc.integer().map((value) => Array(rows).fill(value)),
    fc.integer({ min: 1, max: 900 }).map((factor) => Array.from({ length: rows }, (_, row) => factor * row * row)),
    withGaps(fc.integer({ min: 0, max: 2 })),
    withGaps(fc.integer({ min: -(2 ** 49) + 1, max: 2 ** 49 - 1 })),
    withGaps(fc.maxSafeInteger()),
    withGaps(fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0)),
    withGaps(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n })),
  );
  const stamps = fc.oneof(
    fc.constantFrom(Number.NaN, 0, START).map((stamp) => Array(rows).fill(stamp)),
    withGaps(fc.integer({ min: 0, max: 99 }).map((seconds) => START + seconds * 1000)),
    cells(fc.nat()),
  );
  const column = fc.tuple(values, stamps, fc.boolean()).map(([given, changed, isClock]) => ({
    values: Float64Array.from(given, Number),
    changedAt: Float64Array.from(changed, (stamp, row) => (Number.isNaN(given[row]) ? Number.NaN : stamp)),
    exact: new Map(given.flatMap((value, row) => (typeof value === 'bigint' ? [[row, value]] : []))),
    isClock,
  }));
  return fc.array(column, { minLength: 1, maxLength: 12 });
}

test('any columns come back from a chunk exactly', async () => {
  const property = fc.property(fc.integer({ min: 1, max: 9 }).chain(columnsOf), (columns) => {
    const rows = columns[0].values.length;
    const times = Array.from({ length: rows }, (_, row) => START + row * 10_500);
    const blob = encodeChunk(columns, times);
    const chunk = new DecodedChunk(
      blob,
      columns.map(({ isClock }) => isClock),
      times,
    );
    const copies = times.map(() => ({ values: new Float64Array(columns.length), exact: new Map() }));
    for (const [row, copy] of copies.entries()) chunk.copyRow(row, 0, columns.length, copy, 0);
    chunk.release();
    const contents = new ChunkContents(blob, rows);
    columns.forEach(({ values, changedAt, exact }, series) => {
      expect(copies.map((copy) => copy.values[series])).toEqual([...values]);
      expect(copies.map((copy) => copy.exact.get(series))).toEqual(times.map((_, row) => exact.get(row)));
      expect(times.map((_, row) => chunk.changedAt(series, row))).toEqual([...changedAt]);
      for (let end = 1; end <= rows; end++)
        expect(contents.values([series], end >> 1, end)).toEqual([[...values.slice(end >> 1, end)]]);
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

test('lists that are parsed in blocks are as JSON.parse gives them, whatever was parsed before', () => {
  const item = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: fc.constantFrom(...'"\\,:[]{}é') }));
  const edit = fc.tuple(fc.nat(600), fc.nat(2), fc.array(item, { maxLength: 2 }));
  const property = fc.property(fc.constantFrom(0, 255, 256, 512, 600), fc.array(edit), (length, edits) => {
    const [parser, long] = [new ListsParser(), Array.from({ length }, (_, index) => index % 7)];
    for (const [at, removed, added] of edits) {
      long.splice(at, removed, ...added);
      const json = JSON.stringify({ long, added, again: long.slice(0, at) });
      expect(JSON.stringify(parser.split(Buffer.from(json)).long.at(at))).toBe(JSON.stringify(long[at]));
      expect(JSON.stringify(parser.parse(Buffer.from(json)))).toBe(json);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('snapshots come back across segments and chunks while jobs come and go', () => {
  const played = scenario('A: src > work*20 > sink\nB(later): feed > out', {
    disturbances: [
      { kind: 'submit', job: 'B', at: 100_000, for: 150_000 },
      { kind: 'crash', pe: 'sink', at: 150_000, for: 20_000 },
    ],
  });
  const snapshots = [...snapshotsOf(captures(played, { every: 3000, until: 420_000, hosts: true }))];
  const db = createTraceFile(':memory:', { system: 'streams', instance: 'x' });
  const writer = new SnapshotWriter(db);
  for (const snapshot of snapshots) writer.add(snapshot);
  writer.flush();
  expect(db.prepare('SELECT count(*) FROM segments').pluck().get()).toBe(6);
  expect(db.prepare('SELECT max(block) FROM chunks').pluck().get()).toBeGreaterThan(0);

  const columns = new ColumnReader(db, new SnapshotReader(db));
  const worlds = snapshots
    .filter(({ scope }) => scope.kinds[0] === 'job')
    .map((snapshot) => new World().after(snapshot));
  for (const [pe, port] of [
    ['job:1/pe:1', 'out:0'],
    ['job:1/pe:21', 'out:0'],
    ['job:2/pe:23', 'out:0'],
  ]) {
    const wanted = { entity: `${pe}/${port}`, name: 'nTuplesSubmitted' };
    const expected = worlds.flatMap((world) => world.get(wanted.entity)?.value([wanted.name]) ?? []);
    const [read] = columns.read(pe, [wanted], columns.stretches(0, Number.MAX_SAFE_INTEGER)).columns;
    expect(expected.length).toBeGreaterThan(30);
    expect(read.filter((value) => !Number.isNaN(value))).toEqual(expected);
  }

  const documentOf = (snapshot) => writeCapture([...new World().after(snapshot).parts.values()][0]);
  const stored = [...new SnapshotReader(db).replay()].map(documentOf);
  expect(snapshots.findIndex((snapshot, index) => documentOf(snapshot) !== stored[index])).toBe(-1);
});

test('a log splits into the same documents however its bytes arrive', async () => {
  const document = (time) =>
    `<?xml version="1.0"?>\n<s:instance id="é>" requestTime="${time}">\n<job id="1"/>\n</s:instance>\n`;
  const log = Buffer.from(
    `date\n${document(1)}${document(2).slice(0, 70)}\n$ <\n${document(3)}<instance id="a" requestTime="4"/>`,
  );
  const split = (cuts) =>
    Array.fromAsync(splitDocuments([0, ...cuts].map((from, index) => log.subarray(from, cuts[index]))));
  const whole = await split([]);
  expect(whole.map(({ line, problem }) => [line, !problem])).toEqual([
    [3, true],
    [8, false],
    [11, true],
    [14, true],
  ]);
  const cuts = fc.uniqueArray(fc.integer({ min: 4, max: log.length - 1 })).map((each) => each.sort((a, b) => a - b));
  await fc.assert(
    fc.asyncProperty(cuts, async (each) => {
      expect(await split(each)).toEqual(whole);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a file that is read as one capture gives what splitting it would', async () => {
  const [one, other] = Array.from(
    captures(scenario('a > b'), { every: 10_000, until: 10_000 }),
    ({ xml }) => `${xml()}`,
  );
  const cut = one.indexOf('<pe ');
  const nested = one.slice(0, cut) + other.slice(other.indexOf('<instance')) + one.slice(cut);
  const files = [
    one,
    `date\n${one}\r\n\n`,
    one + other,
    one.slice(0, cut) + other,
    nested,
    one.replace('<pe ', '<pe <'),
  ];
  const read = (file, isQuick) => {
    const parser = new CaptureParser();
    const pieces = splitDocuments([Buffer.from(file)], (document) => isQuick && parser.parseQuickly(document));
    return Array.fromAsync(pieces, (piece) => ('bytes' in piece ? { ...parser.parse(piece), end: piece.end } : piece));
  };
  for (const file of files) expect(await read(file, true)).toEqual(await read(file, false));
  expect((await read(nested, true)).map(({ problem }) => !problem)).toEqual([false, true, false]);
});
