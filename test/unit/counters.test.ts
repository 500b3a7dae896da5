import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { inspect } from '../../engine/queries/events/moment.ts';
import { evaluateWatch } from '../../engine/queries/events/watches.ts';
import { seriesOf } from '../../engine/queries/metrics/series.ts';
import { runSummaries } from '../../engine/queries/runs/totals.ts';
import { vocabulary as flink } from '../../engine/sources/flink/vocabulary.ts';
import { snapshotOf } from '../../engine/sources/tree.ts';
import { Analyzer } from '../../shared/analysis/analyzer.ts';
import { Counter } from '../../shared/model/counters.ts';
import { analyse } from '../support/analyse.ts';
import { workspace } from '../support/command.ts';
import { importDocuments, oneSource } from '../support/review.ts';

const [PORT, METRIC] = ['job:1/pe:1/op:src/out:0', 'nTuplesSubmitted'];

/** Plays a process that sends `sent` in each step. It gives the captures, their true rates, and the true total. */
function play(steps) {
  let [count, process, total] = [9_000_000, 7, 0];
  let shown = { sent: count, process, collected: 1000 };
  let last = shown;
  const [ticks, rates] = [[shown], [null]];
  for (const [index, { sent, what }] of steps.flatMap((step) => [step, { ...step, what: 'plain' }]).entries()) {
    if (what === 'restart' || what === 'reset') count = 0;
    if (what === 'restart') process++;
    // After a reset it counts a lot, so that a zero is plainly wrong, but stays below where it was, or that was a dip.
    const more = what === 'restart' || what === 'reset' ? 1 : sent + (count === 1 ? 5_000_000 - index * 150_000 : 0);
    [count, total] = [count + more, total + more];
    const now = { sent: count, process, collected: 1010 + 10 * index };
    const rate = last && (count - last.sent) / (now.collected - last.collected);
    if (what === 'stale' || what === 'repeat') {
      ticks.push({ ...shown, stale: what === 'stale' });
      rates.push(what === 'stale' ? null : rates.at(-1));
      continue;
    }
    shown = what === 'unread' ? { ...now, sent: -1 } : what === 'zero' ? { ...now, sent: 0 } : now;
    ticks.push(shown);
    rates.push(what === 'plain' ? rate : null);
    last = what === 'unread' || what === 'zero' ? null : now;
  }
  return { ticks, rates, total };
}

test('chart, inspector, rule and analysis give the true rate or all give none, and the total is true', async () => {
  const kinds = ['plain', 'stale', 'repeat', 'unread', 'zero', 'reset', 'restart'];
  const step = fc.record({ sent: fc.integer({ min: 0, max: 5000 }), what: fc.constantFrom(...kinds) });
  const { path } = workspace();
  let traces = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 12 }), async (steps) => {
    const { ticks, rates, total } = play(steps);
    using trace = new Trace(await importDocuments(path(`t${traces++}`), oneSource(ticks)));
    const { times, rates: chart } = seriesOf(trace, { entity: PORT, metric: METRIC });
    const analyzer = new Analyzer(trace.vocabulary);
    const analysis = times.map((time) => {
      analyzer.advance(trace.reader.worldAt(time));
      return analyzer.observer.graph.nodes.get('job:1/pe:1').intake.rate;
    });
    expect({
      chart,
      inspector: times.map((time) => inspect(trace, PORT, time)[0].metrics[0].rate),
      rule: times.map((time) => evaluateWatch(trace, `rate(${METRIC})`, PORT, { time, seq: null }).value),
      analysis,
      total: runSummaries(trace)[0].totals.in,
    }).toEqual({ chart: rates, inspector: rates, rule: rates, analysis: rates, total });
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

function ratesOf(readings) {
  const counter = new Counter();
  return readings.map(([collected, value], poll) => {
    counter.take(value, collected, 2000 * poll);
    return counter.rate;
  });
}

test('two readings a few milliseconds apart are one collection, and show no standstill', () => {
  const readings = [
    [0, 1000],
    [2000, 2600],
    [2004, 2600],
    [6000, 5800],
  ];
  expect(ratesOf(readings)).toEqual([null, 800, 800, 800]);
});

test('a buffer that arrives just after the first reading is no burst', () => {
  const readings = [
    [0, 0],
    [5, 44],
    [2000, 1600],
  ];
  expect(ratesOf(readings)).toEqual([null, null, 800]);
});

test('the analysis takes no reading for a stall that comes a few milliseconds after the last', () => {
  const kindsOfEvents = (gap) => {
    const snapshots = Array.from({ length: 20 }, (_, poll) => {
      const [fetch, late] = poll === 15 ? [14, gap] : [poll, 0];
      const [metrics, collected] = [{ numRecordsOut: 1600 * fetch }, 1e12 + 2000 * fetch + late];
      const vertex = { kind: 'vertex', key: 'a', attributes: { state: 'RUNNING' }, metrics, collected };
      const job = { kind: 'job', key: 'j', attributes: { state: 'RUNNING' }, children: [vertex] };
      const scope = { kinds: ['job'], state: true, metrics: true };
      return snapshotOf(flink, { kind: 'cluster', key: 'c', children: [job] }, 1e12 + 2000 * poll, scope);
    });
    return analyse(snapshots, { vocabulary: flink }).events.map(({ kind }) => kind);
  };
  expect(kindsOfEvents(4)).toEqual([]);
  expect(kindsOfEvents(2000)).toContain('stalled');
});
