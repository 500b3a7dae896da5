import { expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { compare } from '../../engine/queries/compare/compare.ts';
import { healthChangeOf } from '../../shared/api/review-words.ts';
import { workspace } from '../support/command.ts';
import { importDocuments, oneSource, simulate } from '../support/review.ts';

const ORDERS = 'Orders: src > parse+check > score*2 > sink';
const open = async (topology, options) => new Trace(await simulate(workspace().path('t'), topology, options));
const startToEnd = (trace) => compare(trace, trace.extent().start, trace, trace.extent().end);
const endToEnd = (first, second) => compare(first, first.extent().end, second, second.extent().end);
const headlines = ({ differences }) => differences.map((each) => `${each.name}: ${healthChangeOf(each)}`);

test('counters that merely advance and rates that merely wander are no difference', async () => {
  using trace = await open(ORDERS);
  expect(startToEnd(trace)).toMatchObject({ differences: [], notCompared: [] });
});

test('the cause leads, then what is broken, then who suffers', async () => {
  using trace = await open(ORDERS, { disturbances: [{ kind: 'crash', pe: 'parse', at: 120_000 }] });
  const { differences } = startToEnd(trace);
  expect(differences[0]).toMatchObject({ name: 'parse (PE 2)', cause: 'crashed', after: { label: 'stopped' } });
  expect(differences[0].changes.slice(0, 2).map(({ after }) => after)).toEqual(['stopped', 'crash']);
  expect(differences.slice(1, 4).map(({ role }) => role)).toEqual(['link', 'link', 'link']);
  const { flow } = differences.find(({ name }) => name.startsWith('sink'));
  expect(flow.before).toBeGreaterThan(1000);
  expect(flow.after).toBe(0);
});

test('a job that arrives or departs is one difference', async () => {
  const disturbances = [
    { kind: 'cancel', job: 'Old', at: 60_000 },
    { kind: 'submit', job: 'New', at: 60_000 },
  ];
  using trace = await open('Old: a > b; New(later): c > d', { disturbances });
  expect(headlines(startToEnd(trace))).toEqual([
    expect.stringMatching(/^Old.*: disappeared/),
    expect.stringMatching(/^New.*: appeared/),
  ]);
});

test('two runs are matched by name, whatever their ids', async () => {
  using good = await open(ORDERS);
  const disturbances = [{ kind: 'hang', operator: 'sink', at: 120_000 }];
  using bad = await open(`Extra: x > y; ${ORDERS}`, { disturbances });
  const comparison = endToEnd(good, bad);
  const [first] = comparison.differences;
  expect(first).toMatchObject({ cause: 'hung', before: { name: 'sink (PE 5)' }, after: { name: 'sink (PE 7)' } });
  expect(headlines(comparison).filter((line) => /appeared/.test(line))).toEqual([expect.stringMatching(/^Extra/)]);
  const fields = comparison.differences.flatMap(({ changes }) => changes.map(({ field }) => field));
  for (const id of ['id', 'processId', 'submitTime', 'inputPeId']) expect(fields).not.toContain(id);
});

test('an operator is found again when it runs in another PE', async () => {
  using fused = await open('src(rate=1000) > parse+check > sink');
  using apart = await open('src(rate=1000) > parse > check(keep=0.1) > sink');
  const { changes } = endToEnd(fused, apart).differences.find(({ name }) => name.startsWith('check (PE'));
  const sent = changes.find(({ field }) => field === 'nTuplesSubmitted');
  expect(sent.after / sent.before).toBeLessThan(0.2);
});

test('an unknown metric is judged as a counter or a gauge by how it behaves', async () => {
  const ticks = Array.from({ length: 30 }, (_, tick) => ({
    sent: 1000 * tick,
    metrics: {
      steady: 1000 * tick,
      halted: 1000 * Math.min(tick, 15),
      connected: Number(tick < 15),
      jumpy: tick % 2 ? 900 : 100,
    },
  }));
  using trace = new Trace(await importDocuments(workspace().path('t'), oneSource(ticks)));
  expect(startToEnd(trace).differences[0].changes).toMatchObject([
    { field: 'halted', type: 'rate', before: 100, after: 0 },
    { field: 'connected', type: 'gauge', before: 1, after: 0 },
  ]);
});
