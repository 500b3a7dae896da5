import { execFileSync } from 'node:child_process';
import { copyFileSync, globSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { Trace } from '../../engine/index/trace.ts';
import { seriesOf } from '../../engine/queries/metrics/series.ts';
import { errorsOf } from '../../engine/queries/runs/errors.ts';
import { runSummaries } from '../../engine/queries/runs/totals.ts';
import { reportOf } from '../../engine/report/report.ts';
import { hasReference, REFERENCE, ROOT, workspace } from '../support/command.ts';
import { importDocuments, oneSource, simulate } from '../support/review.ts';

async function runOf(ticks) {
  using trace = new Trace(await importDocuments(workspace().path('t'), oneSource(ticks)));
  return runSummaries(trace, 'job:1')[0];
}

const sending = (counts, rest = {}) => counts.map((sent) => ({ sent, ...rest }));
const sentByLaunch = ({ launches }) => launches.map(({ totals }) => totals.out);

test('totals leave out what was counted before the trace, and go on across a restart', async () => {
  const run = await runOf([...sending([5000, 5100, 5200]), ...sending([30, 130], { process: 8 })]);
  expect(run).toMatchObject({ beganEarlier: true, end: null, restarts: 1, totals: { in: 330, out: 330 } });
  expect(sentByLaunch(run)).toEqual([200, 130]);
  expect(run.launches).toMatchObject([
    { id: '7', end: 1_030_000, ending: 'restarted' },
    { id: '8', start: 1_030_000, end: null },
  ]);
});

test('a counter that is reset within one process keeps its total', async () => {
  expect((await runOf(sending([900, 1000, 40, 140]))).totals.in).toBe(240);
});

test('a new process that has already overtaken the old one counts from zero', async () => {
  expect(sentByLaunch(await runOf([...sending([0, 50]), ...sending([80, 180], { process: 8 })]))).toEqual([50, 180]);
});

test('a late value from the old process is not counted again', async () => {
  const late = sending([9_000_150, 60], { process: 8 });
  expect((await runOf([...sending([9_000_000, 9_000_100]), ...late])).totals.in).toBe(210);
});

test('a node that comes back under the same process id has been launched again', async () => {
  const down = { sent: 0, state: 'stopped', stale: true };
  const run = await runOf([...sending([100, 200]), down, ...sending([20, 120])]);
  expect(sentByLaunch(run)).toEqual([100, 120]);
  expect(run.launches[0].ending).toBe('stopped');
});

test('a job that comes and goes within the trace counts from zero', async () => {
  const run = await runOf([null, ...sending([70, 170]), null]);
  expect(run).toMatchObject({ beganEarlier: false, start: 1_010_000, end: 1_030_000, totals: { in: 170 } });
  expect(run.lifecycle.map(({ state }) => state)).toEqual(['running', null]);
});

test('a long trace counts a reset and a restart', async () => {
  const rising = (from, count) => Array.from({ length: count }, (_, index) => from + 100 * index);
  const ticks = [
    ...sending(rising(90_000, 100)),
    ...sending(rising(100, 100)),
    ...sending(rising(100, 100), { process: 8 }),
  ];
  expect(sentByLaunch(await runOf(ticks))).toEqual([19_900, 10_000]);
});

test("a job's totals are what crosses its border, and its drops", async () => {
  const topology = `A: src(rate=1000) > half(keep=0.5) > sink
    B: A/half > pass > store(shed)`;
  const disturbances = [{ kind: 'slow', operator: 'store', at: 60_000 }];
  using trace = new Trace(await simulate(workspace().path('t'), topology, { disturbances }));
  const [a, b] = runSummaries(trace).map(({ totals }) => totals);
  // Half goes to the sink, and the same half to the other job.
  expect(a.out / a.in).toBeCloseTo(1, 1);
  expect(b.in / a.in).toBeCloseTo(0.5, 1);
  expect(b.dropped).toBeGreaterThan(b.in / 4);
  expect((b.out + b.dropped) / b.in).toBeCloseTo(1, 1);
});

const steady = (first, count = 61) => Array.from({ length: count }, (_, index) => first + 10_000n * BigInt(index));
const wrapped = (bits, wrap) => steady(2n ** BigInt(bits) - 305_000n).map(wrap);

test.for([
  ['one reading of -1', steady(10_000_000_000n).with(30, -1)],
  ['three of them', steady(10_000_000_000n).fill(-1, 30, 33)],
  ['one reading of 0', steady(10_000_000_000n).with(30, 0)],
  ['three of those', steady(10_000_000_000n).fill(0, 30, 33)],
  ['-1 as an unsigned number', steady(10_000_000_000n).with(30, 2n ** 64n - 1n)],
  ['a wrap of 31 bits', wrapped(31, (value) => BigInt.asIntN(32, value))],
  ['a wrap of 32 bits', wrapped(32, (value) => BigInt.asUintN(32, value))],
  ['a wrap of 63 bits', wrapped(63, (value) => BigInt.asIntN(64, value))],
  ['a wrap of 64 bits', wrapped(64, (value) => BigInt.asUintN(64, value))],
])('%s leaves the total true, and makes no rate or incident of its own', async ([, counts]) => {
  using trace = new Trace(await importDocuments(workspace().path('t'), oneSource(sending(counts))));
  expect(runSummaries(trace, 'job:1')[0].totals).toMatchObject({ in: 600_000, out: 600_000 });
  const { rates } = seriesOf(trace, { entity: 'job:1/pe:1/out:0', metric: 'nTuplesSubmitted' });
  expect(Math.max(...rates)).toBeLessThan(1300);
  expect(trace.incidents()).toEqual([]);
});

test.for([
  ['first', steady(10_000_000_000n).with(0, 0)],
  ['last', steady(10_000_000_000n).with(-1, 2n ** 63n - 1n)],
])('a wild %s reading is left out of the total', async ([, counts]) => {
  expect((await runOf(sending(counts))).totals.in).toBe(590_000);
});

test('a reset near the limit of 32 bits is no wrap', async () => {
  expect((await runOf(sending([4e9, 4e9 + 100, 40, 140]))).totals.in).toBe(240);
});

test('a long trace counts a reset, although the counter has since passed its earlier value', async () => {
  const counts = [...steady(10_000n, 50), ...steady(10_000n, 300)];
  expect((await runOf(sending(counts))).totals.in).toBe(490_000 + 3_000_000);
});

test('a long trace counts a reset of one port that the sum of its node’s ports hides', async () => {
  const counts = [...steady(10_000n, 100), ...steady(10_000n, 200)];
  // Only the PE's own port is reset. The analysis looks at the operator's.
  const documents = oneSource(sending(counts)).map((xml, tick) => xml.replace(/value="\d+"/, `value="${tick}"`));
  using trace = new Trace(await importDocuments(workspace().path('t'), documents));
  expect(runSummaries(trace, 'job:1')[0].totals).toMatchObject({ in: 299, out: 990_000 + 2_000_000 });
});

test('the last count of a dying process comes in a stale capture, and is its own', async () => {
  const last = { sent: 260, stale: true, collected: 1016 };
  const ticks = [
    ...sending([100, 200]),
    { ...last, state: 'restarting' },
    { ...last, process: 8 },
    { sent: 30, process: 8 },
  ];
  expect(sentByLaunch(await runOf(ticks))).toEqual([160, 30]);
});

test('a process that is replaced does not end as its successor does', async () => {
  const { launches } = await runOf([
    {},
    { process: 8, state: 'stopped' },
    { process: 8, state: 'restarting' },
    { process: 9 },
  ]);
  expect(launches.map(({ id, outcome }) => `${id} ${outcome}`)).toEqual(['7 restarted', '8 stopped', '9 null']);
});

test('a job id that comes back with another submit time is another run, under its own name', async () => {
  const { path, json, headwater } = workspace();
  const [first, second] = [
    { name: 'Orders', submitted: 900 },
    { name: 'Clicks', submitted: 1025 },
  ];
  await importDocuments(path('t'), oneSource([...sending([500, 600, 700], first), ...sending([700, 900], second)]));
  expect(json('runs', 't')).toMatchObject([
    { name: 'Orders (job 1)', number: 1, outcome: 'gone', restarts: 0, totals: { in: 200 } },
    { name: 'Clicks (job 1)', number: 2, outcome: null, restarts: 0, beganEarlier: false, totals: { in: 900 } },
  ]);
  const nameAt = (at) => json('state', 't', 'Orders', '--at', at).entities[0].name;
  expect([nameAt('start'), nameAt('end')]).toEqual(['Orders (job 1)', 'Clicks (job 1)']);
  const changes = json('diff', 't').differences.map(({ before, after }) => [before?.name, after?.name]);
  expect(changes).toEqual([
    ['Orders (job 1)', undefined],
    [undefined, 'Clicks (job 1)'],
  ]);
  expect(headwater(['events', 't', '--filter', 'job = Orders']).stdout).not.toContain('Clicks');
});

test('the Flink sample has a restart for each attempt after the first, in Runs, Errors and its report', async () => {
  const { path } = workspace();
  copyFileSync(join(ROOT, 'traces/flink.hwtrace'), path('t'));
  using trace = new Trace(path('t'));
  const vertices = (time) =>
    trace.reader
      .worldAt(time)
      .root.subtree()
      .filter(({ kind }) => kind === 'vertex');
  const { start, end } = trace.extent();
  const restarts = vertices(end)[0].attributes.attempt - vertices(start)[0].attributes.attempt;
  expect(restarts).toBeGreaterThan(1);
  const [run] = runSummaries(trace);
  expect(run.restarts).toBe(restarts);
  expect(errorsOf(trace).map(({ counts }) => counts.restart)).toEqual(vertices(end).map(() => restarts));
  expect(await reportOf(trace, { format: 'markdown' })).toMatch(
    new RegExp(`Restarts.*\\n.*\\n.* s \\| ${restarts} \\|`),
  );

  // Two subtasks fall to 0 before the others do. The vertex's sum then falls, but has not begun again.
  const { values } = seriesOf(trace, { entity: vertices(end)[0].entity, metric: 'numRecordsOut' });
  const counted = Math.max(...values) - values[0] + values.at(-1);
  expect(run.totals.in / counted).toBeCloseTo(1, 1);
});

test.skipIf(!hasReference)(
  'a crash loop has the stops, counts and breaks that its captures show (skipped without ../shared)',
  async () => {
    const { path } = workspace();
    mkdirSync(path('in'));
    execFileSync('tar', ['-xf', join(REFERENCE, 'incidents/013.tar.xz'), '-C', path('in')]);
    await importCaptures({ inputs: [path('in')], output: path('t') });
    const documents = globSync(path('in/**/jobs-*.xml'))
      .sort()
      .map((file) => readFileSync(file, 'utf8'));
    const capturesOf = (pe) => documents.map((xml) => new RegExp(`<pe [^>]*\\bid="${pe}".*?</pe>`, 's').exec(xml)[0]);
    const attribute = (xml, name) => new RegExp(` ${name}="(.*?)"`).exec(xml)[1];
    const metric = (xml, name) =>
      Number([...xml.matchAll(new RegExp(`name="${name}".*?value="(\\d+)"`, 'gs'))].at(-1)[1]);
    const processes = Map.groupBy(capturesOf(273), (xml) => attribute(xml, 'processId'));
    const stopped = [...processes].filter(([, all]) => all.some((xml) => attribute(xml, 'state') === 'stopped'));
    const [first] = processes.values();
    const sender = capturesOf(272);

    using trace = new Trace(path('t'));
    const runs = runSummaries(trace, 'job:31')[0].launches.filter(({ entity }) => entity === 'job:31/pe:273');
    expect(runs.map(({ id }) => id)).toEqual([...processes.keys()]);
    expect(runs.filter(({ ending }) => ending.startsWith('stopped')).map(({ id }) => id)).toEqual(
      stopped.map(([id]) => id),
    );
    expect(runs[0].totals.out).toBe(metric(first.at(-1), 'nTuplesSubmitted') - metric(first[0], 'nTuplesSubmitted'));
    const counts = Object.fromEntries(errorsOf(trace).map(({ entity, counts }) => [entity, counts]));
    expect(counts['job:31/pe:273'].restart).toBe(processes.size - 1);
    expect(counts['job:31/pe:272'].break).toBe(
      metric(sender.at(-1), 'nBrokenConnections') - metric(sender[0], 'nBrokenConnections'),
    );
  },
);

test('totals that lack a launch which was never measured are marked as partial', async () => {
  const [first, last] = [sending([0, 50]), sending([10, 20], { process: 9 })];
  expect(await runOf([...first, ...last])).toMatchObject({ isPartial: false, totals: { in: 70 } });
  const { path, headwater } = workspace();
  const documents = oneSource([...first, { process: 8 }, ...last]);
  await importDocuments(path('t'), documents.with(2, documents[2].replace(/<metric .*?<\/metric>/g, '')));
  expect(headwater(['runs', 't']).stdout).toMatch(/≥ 70 +≥ 70 .*never measured/s);
});
