import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { asTold, changesBetween, changesIn, readForChanges } from '../../engine/queries/changes/changes.ts';
import { versionsOfAll } from '../../engine/queries/entities/history.ts';
import { filterFor, knownNames, readForNames } from '../../engine/queries/entities/known-names.ts';
import { findEvents } from '../../engine/queries/events/events.ts';
import { momentsOf } from '../../engine/queries/events/filter-moments.ts';
import { catalogAround } from '../../engine/queries/overview/catalog.ts';
import { notObserved } from '../../engine/queries/overview/not-observed.ts';
import { risksAt, risksInSlices } from '../../engine/queries/risks/risks.ts';
import { scenario } from '../../engine/simulator/index.ts';
import { decompress } from '../../engine/store/codec/bytes.ts';
import { writeMeta } from '../../engine/store/trace-file.ts';
import { topOf } from '../../shared/model/coverage.ts';
import { versionAt } from '../../shared/model/runs.ts';
import { MINUTE } from '../../shared/text/time.ts';
import { simulated, writeSnapshots } from '../bench/write-trace.ts';

// Each way to read only a part of a trace must give what reading all of it does.

const folder = mkdtempSync(join(tmpdir(), 'headwater-partial-'));
afterAll(() => rmSync(folder, { recursive: true }));
const played = scenario('A: src > parse > sink(queue)\nB: feed > out\nC(later): read > write', {
  disturbances: [
    { kind: 'submit', job: 'C', at: 20_000, for: 20_000, every: 30_000, unevenly: 0 },
    { kind: 'crash', pe: 'parse', at: 5 * MINUTE, for: 25_000 },
    { kind: 'redeploy', job: 'B', at: 9 * MINUTE },
    { kind: 'host-loss', host: 'node02', at: 13 * MINUTE, relocateAfter: 30_000 },
  ],
});
writeSnapshots(join(folder, 't'), simulated(played, 120));
const open = () => new Trace(join(folder, 't'));

test.each([
  'state = running',
  'host = node02',
  'rate(nTuplesProcessed) > 10',
  'slope(nResidentMemoryConsumption, 2m) >= 0',
])('a filter finds the same from single jobs as from whole worlds: %s', (filter) => {
  using plain = open();
  const compiled = filterFor(plain, filter, 'events');
  const expected = [...findEvents(plain, {})].filter((event) => {
    const moment = momentsOf(plain).memo(event.time);
    moment.world();
    return compiled.test(moment.event(event));
  });
  expect(expected.length).toBeGreaterThan(3);
  using trace = open();
  const decoded = vi.spyOn(trace.reader, 'worldAt');
  expect([...findEvents(trace, { filter })]).toEqual(expected);
  expect(decoded.mock.calls.filter(([, top]) => top === undefined)).toEqual([]);
});

test('the versions that events give are those that the snapshots hold', () => {
  using trace = open();
  const versions = versionsOfAll(
    trace,
    trace.catalog().map(({ entity }) => entity),
  );
  const unfollowed = Object.fromEntries(trace.vocabulary.summaries.map((name) => [name, undefined]));
  const followed = (attributes) => attributes && { ...attributes, ...unfollowed };
  for (const { time } of trace.reader.rows().filter((_, at) => at % 7 === 0)) {
    const world = trace.reader.worldAt(time);
    expect([...versions.values()].map((each) => followed(versionAt(each, time).attributes))).toEqual(
      [...versions.keys()].map((entity) => followed(world.get(entity)?.attributes)),
    );
  }
});

test('the changes of each minute, and those read in slices, are those of the whole trace', () => {
  using plain = open();
  const all = changesIn(plain);
  expect(new Set(all.map(({ kind }) => kind))).toEqual(new Set(['deploy', 'redeploy', 'move']));
  using trace = open();
  const minutes = Array.from({ length: 21 }, (_, at) => played.start + at * MINUTE);
  expect(minutes.flatMap((from) => changesBetween(trace, from, from + MINUTE - 1)).map(asTold)).toEqual(all);
  using sliced = open();
  expect(readForChanges(sliced, 0)).toBe(false);
  while (!readForChanges(sliced, 0));
  expect(changesIn(sliced)).toEqual(all);
});

test('the catalog is the same in whatever order it is unpacked, and opens with all that is there at a time', () => {
  using trace = open();
  const rows = trace.db.prepare('SELECT data FROM catalog ORDER BY position').pluck().all();
  const all = rows.flatMap((data) => JSON.parse(decompress(data).toString()));
  for (const time of [trace.extent().start + 30_000, trace.extent().end]) {
    const { entries, edition } = JSON.parse(catalogAround(trace, time));
    const given = new Set(entries.map(({ entity }) => entity));
    expect([edition, entries.length < all.length]).toEqual(['', true]);
    expect(entries).toEqual(all.filter(({ entity }) => given.has(entity)));
    const present = trace.reader.worldAt(time).root.subtree();
    expect(
      [...present, ...all.map(({ entity }) => ({ entity: topOf(entity) }))].filter(({ entity }) => !given.has(entity)),
    ).toEqual([]);
  }
  using fresh = open();
  expect(all.toReversed().map(({ entity }) => fresh.entry(entity))).toEqual(all.toReversed());
  for (const { entity } of all) expect(trace.children(entity)).toEqual(all.filter(({ parent }) => parent === entity));
  expect(JSON.parse(catalogAround(trace, undefined))).toEqual({ entries: all, edition: trace.catalogEdition() });
});

test('jobs that have gone are let go of after a read, and unpacked alike when asked for again', () => {
  const often = { kind: 'submit', job: 'C', at: 10_000, for: 10_000, every: 20_000, unevenly: 0 };
  writeSnapshots(join(folder, 'many'), simulated(scenario('A: a\nC(later): b > c', { disturbances: [often] }), 240));
  using trace = new Trace(join(folder, 'many'));
  const all = trace.read(() => trace.catalog());
  const again = all.map(({ entity }) => trace.entry(entity));
  expect(again).toEqual(all);
  const renewed = new Set(all.flatMap((entry, at) => (entry === again[at] ? [] : topOf(entry.entity))));
  expect(renewed.size).toBe(all.filter(({ role, departed }) => role === 'group' && departed).length - 100);
});

test('what was not observed is the same from one job as from the whole world', () => {
  using whole = open();
  using trace = open();
  const decoded = vi.spyOn(trace.reader, 'snapshot');
  const entities = trace.catalog().flatMap(({ entity, role }) => (['group', 'node'].includes(role) ? entity : []));
  const reasons = new Set();
  for (const time of [0, 13.2, 13.5, 19, 30].map((minute) => played.start + minute * MINUTE)) {
    whole.reader.worldAt(time);
    const lacks = entities.map((entity) => notObserved(trace, entity, time));
    expect(lacks).toEqual(entities.map((entity) => notObserved(whole, entity, time)));
    for (const lack of lacks) reasons.add(lack?.reason);
  }
  expect([...reasons]).toEqual(expect.arrayContaining([undefined, 'absent', 'unread', 'after-trace']));
  expect(decoded).toHaveBeenCalled();
  expect(decoded.mock.calls.filter(([, top]) => top === undefined)).toEqual([]);
});

test('the names for filters are the same in slices, also if the trace changes between them', () => {
  using plain = open();
  using trace = open();
  let slices = 0;
  for (; !readForNames(trace, 0); slices++) if (slices < 2) writeMeta(trace.db, 'touched', `${slices}`);
  expect(slices).toBeGreaterThan(2);
  expect(knownNames(trace)).toEqual(knownNames(plain));
});

test('risks are the same in slices, which can be given up', async () => {
  using plain = open();
  using trace = open();
  const [{ end }, read] = [trace.extent(), (use) => trace.read(() => use(trace))];
  await expect(risksInSlices(read, end, 0, AbortSignal.abort())).rejects.toThrow('aborted');
  const risks = await risksInSlices(read, end, 0);
  expect(risks.judged).not.toEqual([]);
  expect(risks).toEqual(risksAt(plain, end));
});
