import { describe, expect, test } from 'vitest';
import { metricsCsv } from '../../engine/export/csv.ts';
import { chartFigure } from '../../engine/report/charts.ts';
import { lengthOf, outagesOf } from '../../engine/report/outputs.ts';
import { reportOf } from '../../engine/report/report.ts';
import { captures, scenario, snapshotsOf } from '../../engine/simulator/index.ts';
import { SECOND } from '../../shared/text/time.ts';
import { workspace } from '../support/command.ts';
import { rateBetween, simulated } from '../support/review.ts';

const SINK = 'job:1/pe:3/op:sink/in:0';
const CRASH = { kind: 'crash', pe: 'parse', at: 93_000, for: 64_000 };

function played(topology, disturbances, options) {
  const all = simulated(workspace().path('t'), topology, { disturbances, ...options });
  const [record] = all.trace.records(0, Number.MAX_SAFE_INTEGER);
  return { ...all, outages: outagesOf(all.trace, record), report: () => reportOf(all.trace, { format: 'markdown' }) };
}

/** Between two moves of the sink's count, captured every second where the report has a capture in ten. */
function trueStandstill(topology, disturbances) {
  const taken = captures(scenario(topology, { disturbances }), { every: SECOND, until: 200_000 });
  const moves = [...snapshotsOf(taken)].map(({ layout: { series, entities }, changedAt }) =>
    changedAt.find((_, at) => series[at].name === 'nTuplesProcessed' && entities[series[at].owner].entity === SINK),
  );
  // It stopped and began again somewhere within a collection of 3 s, so that one of those is too many.
  return Math.max(...moves.slice(1).map((time, at) => time - moves[at])) - 3 * SECOND;
}

describe('what became of the output', () => {
  test.for([CRASH, { kind: 'cut', from: 'src', to: 'parse', at: 88_000, for: 45_000 }])(
    'a stop by a $kind is timed to within half the time between captures',
    (fault) => {
      const { outages } = played('Orders: src > parse > sink', [fault]);
      expect(outages).toMatchObject([{ name: 'Orders', fate: 'stopped', bound: undefined }]);
      const truth = trueStandstill('Orders: src > parse > sink', [fault]);
      expect(Math.abs(lengthOf(outages[0].stretches) - truth)).toBeLessThanOrEqual(5 * SECOND);
    },
  );

  test('a slow step lowers it to the share that the counts give', () => {
    const slow = { kind: 'slow', operator: 'parse', at: 90_000, factor: 20 };
    const { outages, snapshots, at } = played('src > parse > sink', [slow]);
    const rate = (from, to) => rateBetween(snapshots, SINK, 'nTuplesProcessed', at(from), at(to));
    expect(outages).toMatchObject([{ fate: 'slowed', bound: 'at least' }]);
    expect(outages[0].share).toBeCloseTo(rate(110, 300) / rate(0, 85), 1);
  });

  test('what a crash loop lets through is told beside its stops, as the counts give it', async () => {
    const loop = { kind: 'crash', pe: 'parse', at: 90_000, for: 30_000, every: 36_000, until: 260_000 };
    const { outages, snapshots, at, report } = played('src(live) > parse > sink', [loop]);
    const [{ stretches, share }] = outages;
    const rate = (from, to) => rateBetween(snapshots, SINK, 'nTuplesProcessed', at(from), at(to));
    expect(stretches.length).toBeGreaterThan(1);
    expect(share).toBeCloseTo(rate(100, 260) / rate(0, 85), 1);
    expect(await report()).toMatch(
      / stopped \d times, for a total of .*, from .* first stop to its last, it averaged 1\d% of its usual rate\./,
    );
  });

  test('a title does not give the longest stop’s least length to a shorter one', async () => {
    const loss = [
      { ...CRASH, for: undefined },
      { ...CRASH, pe: 'check' },
    ];
    const report = await played('Orders: src > parse > sink\nAudit: feed > check > file', loss).report();
    expect(report).toMatch(/^# Output of Orders and Audit stopped, the longest for at least 3 min/);
  });

  test('a host that stays lost is told apart from its victims, which recover where they were moved to', async () => {
    const reportOn = (loss) =>
      played('Orders: src > parse > sink', [{ kind: 'host-loss', host: 'node02', at: 90_000, ...loss }], {
        hosts: true,
      }).report();
    const moved = await reportOn({ relocateAfter: 60_000 });
    expect(moved).toMatch(/\*\*No\.\*\* .*The victims had recovered, and only the cause remained/);
    expect(moved.split('## Timeline')[1]).toMatch(/sink \(PE 3\) moved from node02 to node0\d\..*recovered/s);
    expect(await reportOn({})).not.toMatch(/only the cause remained|moved from/);
  });

  test('the report leads with it, and does not blame an output that ran on', async () => {
    const report = await played('Orders: src > parse > sink; feed > audit', [{ ...CRASH, for: undefined }]).report();
    expect(report).toMatch(/^# Some output of Orders stopped for at least 3 min/);
    expect(report.split('## ')[0]).toMatch(
      /hit\?\*\* 1 of the 2 outputs.*lost\?.*In Orders: parse \(PE 2\) crashed.*over\?\*\* \*\*No/s,
    );
  });
});

test('a spike is cut off and marked, and a surge is drawn whole', () => {
  const times = Array.from({ length: 60 }, (_, at) => at * 10 * SECOND);
  const chartOf = (valueAt) =>
    chartFigure(
      { title: 't', measure: 'm', times, values: times.map((_, at) => valueAt(at)) },
      { start: 0, end: times[59] },
      { start: times[20], end: times[40] },
      'UTC',
    );
  const spike = chartOf((at) => (at === 40 ? 50_000 : at >= 20 && at < 40 ? 0 : 100));
  expect(String(spike.svg)).toContain('cut off, up to 50k');
  expect(spike.lines[1]).toMatch(/ ▅+▁+█▅+/);
  expect(String(chartOf((at) => (at >= 20 && at < 40 ? 50_000 : 100)).svg)).not.toContain('cut off');
});

test('a CSV that would have no rows is refused before any of it is written', () => {
  const { trace, at } = simulated(workspace().path('t'), 'src > sink', { until: 20_000, hosts: true });
  const { entity } = trace.catalog().find(({ role }) => role === 'service');
  const pieces = metricsCsv(trace, { from: at(0), to: at(20), entity })[Symbol.iterator]();
  expect(() => pieces.next()).toThrow(/no metric of service .* nothing was exported/);
});
