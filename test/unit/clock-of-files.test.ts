import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { Trace } from '../../engine/index/trace.ts';
import { runSummaries } from '../../engine/queries/runs/totals.ts';
import { DAY, MINUTE } from '../../shared/text/time.ts';
import { workspace } from '../support/command.ts';
import { beansOf, cluster, DIALECTS, START as KAFKA_START } from '../support/kafka.ts';
import { watchFiles } from '../support/recording.ts';
import { exported, history, metricsFiles, PRICE, registries, START, stageId, state } from '../support/streamsets.ts';

function findingsIn(path) {
  using trace = new Trace(path);
  const { start, end, snapshots } = trace.extent();
  const roots = trace.incidents().map(({ root }) => `${root.kind} ${root.entity}`);
  return { roots, snapshots, span: end - start, totals: runSummaries(trace).map(({ totals }) => totals.in) };
}

async function imported(files) {
  const { write, path } = workspace();
  write(files);
  const { remarks } = await importCaptures({ inputs: [path('in')], output: path('t') });
  return { ...findingsIn(path('t')), hasJumped: remarks.some((remark) => remark.includes('clock jumped')) };
}

async function watched(polls) {
  const space = workspace();
  await watchFiles(space, polls, {});
  return findingsIn(space.path('t'));
}

function expectAlike({ span, hasJumped: _, ...found }, clean) {
  expect(found).toEqual({ roots: clean.roots, snapshots: clean.snapshots, totals: clean.totals });
  expect(Math.abs(span - clean.span)).toBeLessThan(MINUTE / 2);
}

const SKEWS = {
  'steps back': (tick) => (tick >= 12 ? -125_000 : 0),
  'is once a year ahead': (tick) => (tick === 18 ? 365 * DAY : 0),
  'is once a year behind': (tick) => (tick === 18 ? -365 * DAY : 0),
};

describe('a Data Collector', () => {
  const trouble = (seconds) => (seconds > 150 && seconds < 250 ? { stuck: PRICE } : {});
  const stamped = (skew) =>
    registries(300, trouble).map((_, tick) => registries(300, trouble, START + skew(tick))[tick]);
  const EXPORT = { 'in/export.json': JSON.stringify(exported()) };

  test.for(Object.keys(SKEWS))('whose clock %s gives the true incident', async (name) => {
    const clean = await imported({ ...EXPORT, ...metricsFiles(stamped(() => 0)) });
    expect(clean).toMatchObject({ roots: [expect.stringContaining(stageId(PRICE))], hasJumped: false });
    const files = metricsFiles(stamped(SKEWS[name]));
    const result = await imported({ ...EXPORT, ...files });
    expectAlike(result, clean);
    expect(result.hasJumped).toBe(true);
    const [first, ...polls] = Object.entries(files).map(([file, text]) => ({ [file]: text }));
    expectAlike(await watched([{ ...EXPORT, ...first }, ...polls]), clean);
  });

  test('ends its run after the last metrics, although the clock has stepped back', async () => {
    const run = (skew) => ({
      ...EXPORT,
      ...metricsFiles(stamped(skew)),
      'in/history.json': history(state('RUNNING', 0), state('STOPPED', 305 + skew(30) / 1000)),
    });
    expectAlike(await imported(run(SKEWS['steps back'])), await imported(run(() => 0)));
  });

  test('whose counters begin anew with each run keeps its times', async () => {
    const runs = [0, 1, 2].flatMap((run) => registries(40 + 30 * run, undefined, START + run * 2 * MINUTE));
    expect(await imported(metricsFiles(runs.toReversed()))).toMatchObject({ hasJumped: false, span: 330_000 });
  });

  test('keeps the times of nightly metrics, whatever their files are called', async () => {
    const nights = fc.shuffledSubarray([...Array(12).keys()], { minLength: 3 });
    const property = fc.asyncProperty(nights, fc.boolean(), async (order, risesByName) => {
      const last = (night, index) =>
        registries(10 + 10 * (risesByName ? index : night), undefined, START + night * DAY).at(-1);
      expect((await imported(metricsFiles(order.map(last)))).hasJumped).toBe(false);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('that last counted -1 has the total that was last known', async () => {
    const all = registries(60);
    const { totals } = await imported(metricsFiles(all.slice(0, -1)));
    all.at(-1).counters['pipeline.batchInputRecords.counter'].count = -1;
    expect((await imported(metricsFiles(all))).totals).toEqual(totals);
  });
});

test.for(Object.keys(SKEWS))('brokers whose clock %s give the true incident', async (name) => {
  const states = Array.from({ length: 24 }, (_, tick) => cluster(tick >= 14 && tick < 17 ? { behind: [3] } : {}));
  const replyOf = (id, tick, skew) => ({
    ...JSON.parse(DIALECTS.jolokia(beansOf(states.slice(0, tick + 1), id))),
    timestamp: (KAFKA_START + tick * 15_000 + skew(tick)) / 1000,
  });
  const logs = (skew) =>
    Object.fromEntries(
      [1, 2, 3].map((id) => [
        `in/broker-${id}.jsonl`,
        states.map((_, tick) => JSON.stringify(replyOf(id, tick, skew))).join('\n'),
      ]),
    );
  const [clean, result] = [await imported(logs(() => 0)), await imported(logs(SKEWS[name]))];
  expect(clean).toMatchObject({ roots: [expect.stringContaining('broker:3')], hasJumped: false });
  expectAlike(result, clean);
  expect(result.hasJumped).toBe(true);
});
