// The figures of docs/measurements.md: npm run bench -- [PART...], with the names in PARTS.
// Set HEADWATER_BENCH to a folder to keep the inputs for the next run. Empty it when the analysis has changed.
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { DAY } from '../../shared/text/time.ts';
import { measureHistory } from './history.ts';
import { compareAppends, compareSizes, compareWithXmllint, refuseOversized, writeCaptures } from './importing.ts';
import { measureCommand, measureFilters } from './queries.ts';
import { repeatStretch, writeStretch } from './repeat-trace.ts';
import { compareWithPrometheus } from './size.ts';
import { measureMoving, measureOpening, measureSmoothness } from './viewing.ts';
import { manyMetrics, shortJobs } from './workload.ts';
import { simulated, writeSnapshots, writeTrace } from './write-trace.ts';

/** Enough of the simulator's PEs for 55,000 metrics. */
const PES = 1140;

const kept = process.env.HEADWATER_BENCH;
const folder = kept ?? mkdtempSync(join(tmpdir(), 'headwater-bench-'));
mkdirSync(folder, { recursive: true });

function input(name, make) {
  const path = join(folder, name);
  if (!existsSync(path)) {
    console.error(`Making ${name}`);
    make(path);
  }
  return path;
}
const captures = () => input('captures', (path) => writeCaptures(path, PES, 120));
const hour = () => input('hour-of-captures', (path) => writeCaptures(path, PES, 360));
const short = () => input('20-minutes.hwtrace', (path) => writeTrace(path, PES, 120));
const stretch = () => input('stretch.hwtrace', (path) => writeStretch(path, PES));
const day = () => input('day.hwtrace', (path) => repeatStretch(stretch(), path, DAY));
const week = () => input('week.hwtrace', (path) => repeatStretch(stretch(), path, 7 * DAY));

const PARTS = {
  import: () => compareWithXmllint(captures(), join(folder, 'imported.hwtrace')),
  hour: () => compareWithXmllint(hour(), join(folder, 'imported.hwtrace')),
  append: () => compareAppends(captures(), folder),
  size() {
    compareWithPrometheus(short(), folder, '20 minutes', 1);
    // Only here is the whole day simulated, which takes a quarter of an hour.
    compareWithPrometheus(
      input('24-hours.hwtrace', (path) => writeTrace(path, PES, 8640)),
      folder,
      '24 hours',
      100,
    );
  },
  open: () => measureOpening({ 'a day': day(), 'a week': week() }, folder),
  day: () => measureMoving(day(), 'a day', folder),
  week: () => measureMoving(week(), 'a week', folder),
  smooth: () => measureSmoothness(day(), folder),
  filter: () => measureFilters(day()),
  runs() {
    const jobs = input('short-jobs.hwtrace', (path) => writeSnapshots(path, simulated(shortJobs(), 3000)));
    measureCommand('runs, of 3,000 short jobs', ['runs', jobs]);
  },
  diff() {
    const wide = input('many-metrics.hwtrace', (path) => writeSnapshots(path, manyMetrics(20_000, 30)));
    measureCommand('diff, of 20,000 metrics of one operator', ['diff', wide]);
    measureCommand('diff, of 55,000 metrics across a day', ['diff', day()]);
  },
  scale: () => compareSizes(folder, PES),
  history: () => measureHistory(folder),
  limits: () => refuseOversized(folder),
};

console.log(
  `${cpus().length} cores (${process.arch}), ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}`,
);
try {
  for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part]();
} finally {
  if (!kept) rmSync(folder, { recursive: true });
}
