import { expect, onTestFinished, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { Trace } from '../../engine/index/trace.ts';
import { historyOf } from '../../engine/queries/entities/history.ts';
import { momentAt } from '../../engine/queries/events/moment.ts';
import { readingsAt } from '../../engine/queries/metrics/readings.ts';
import { errorsOf } from '../../engine/queries/runs/errors.ts';
import { linkOutages } from '../../engine/queries/runs/link-outages.ts';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { Flows } from '../../shared/model/flows.ts';
import { healthOf } from '../../shared/model/health.ts';
import { workspace } from '../support/command.ts';

async function traced(topology, disturbances, schedule = {}) {
  const { write, path } = workspace();
  const played = scenario(topology, { hosts: 2, disturbances });
  for (const { select, time, xml } of captures(played, { every: 10_000, until: 200_000, ...schedule }))
    write({ [`in/${select}-${time}.xml`]: xml() });
  await importCaptures({ inputs: [path('in')], output: path('t.hwtrace'), mode: 'force' });
  const trace = new Trace(path('t.hwtrace'));
  onTestFinished(() => trace[Symbol.dispose]());
  const times = [...new Set(trace.reader.rows().map(({ time }) => time))];
  const pe = (name) => trace.catalog().find(({ role, key }) => role === 'step' && key === name).parent;
  const linkFrom = (name) => trace.catalog().find(({ link }) => link?.from === pe(name)).entity;
  /** The first capture at or after so many seconds. */
  const at = (seconds) => times.find((time) => time >= played.start + 1000 * seconds);
  return { trace, times, pe, linkFrom, at };
}

test('every history agrees with every snapshot, through crashes, a lost host and jobs that come and go', async () => {
  const { trace, times } = await traced(
    'A: a > b(host=node01) > c(host=node02) > d\nB(later): A/b > e > f\nC: g > h',
    [
      { kind: 'crash', pe: 'b', at: 35_000, for: 30_000 },
      { kind: 'submit', job: 'B', at: 80_000 },
      { kind: 'cancel', job: 'C', at: 100_000 },
      { kind: 'host-loss', host: 'node02', at: 120_000, relocateAfter: 40_000 },
    ],
    { hosts: true },
  );
  const seen = new Set();
  // Hosts are first captured just after jobs.
  const scenes = times.slice(1).map((time) => ({ time, scene: momentAt(trace, time).scene }));
  for (const { entity, kind } of trace.catalog()) {
    const { phases } = historyOf(trace, entity);
    for (const { time, scene } of scenes) {
      const { health, launch } = phases.findLast(({ start }) => start <= time);
      expect({ entity, time, health, launch }).toEqual({
        entity,
        time,
        health: healthOf(trace.vocabulary, kind, scene[entity]),
        launch: scene[entity]?.attributes.processId ?? null,
      });
      seen.add(health.sign);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining(['absent', 'up', 'stopped', 'broken', 'unknown', 'stalled']));
});

test('a link’s outage dates from its latest break, or from before the trace', async () => {
  const { trace, linkFrom, at } = await traced(
    'A: a > b\nB: c > d',
    [
      { kind: 'cut', from: 'a', to: 'b', at: 55_000, for: 30_000 },
      { kind: 'cut', from: 'a', to: 'b', at: 135_000 },
      { kind: 'cut', from: 'c', to: 'd', at: 5000 },
    ],
    { from: 20_000 },
  );
  const [twice, always] = [linkFrom('a'), linkFrom('c')];
  expect(linkOutages(trace, [twice], at(70))[twice].since).toBe(at(60));
  expect(linkOutages(trace, [twice, always, 'no such link'], at(180))).toMatchObject({
    [twice]: { since: at(140), cause: { entity: twice } },
    [always]: { since: null },
  });
});

test('errors are counted for each PE, a break for the sender, and the worst PE comes first', async () => {
  const { trace, pe } = await traced('a > b > c', [
    { kind: 'crash', pe: 'c', at: 35_000, for: 20_000 },
    { kind: 'crash', pe: 'c', at: 115_000, for: 20_000 },
  ]);
  expect(errorsOf(trace).map(({ entity, counts }) => [entity, counts])).toEqual([
    [pe('c'), { outage: 2, restart: 2, break: 0, error: 0, fault: 0, rejected: 0 }],
    [pe('b'), { outage: 0, restart: 0, break: 2, error: 0, fault: 0, rejected: 0 }],
  ]);
});

test('a PE’s reading counts its tuples once however many operators pass them on, and none while it is down', async () => {
  const { trace, pe, at } = await traced('a(rate=1000) > b+c+d > e', [{ kind: 'crash', pe: 'b', at: 105_000 }]);
  const reading = (seconds) => readingsAt(trace, ['nTuplesProcessed'], at(seconds))[pe('b')];
  expect(reading(60)).toBeCloseTo(new Flows(momentAt(trace, at(60)).flows).of(pe('b')).rateIn);
  expect(reading(60)).toBeLessThan(1500);
  expect(reading(150)).toBeUndefined();
});

test('breaks are those that the sender counted, although they come faster than captures', async () => {
  const crashes = [35, 52, 69, 86].map((at) => ({ kind: 'crash', pe: 'b', at: 1000 * at, for: 12_000 }));
  const { trace, pe, linkFrom, times } = await traced('a > b', crashes, { every: 40_000 });
  const port = trace.reader.worldAt(times.at(-1)).get(trace.entry(linkFrom('a')).parent);
  const counted = port.value(['nBrokenConnections']);
  expect(counted).toBeGreaterThan(2);
  expect(errorsOf(trace).find(({ entity }) => entity === pe('a')).counts.break).toBe(counted);
});
