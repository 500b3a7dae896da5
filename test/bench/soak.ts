// Shows that a long recording stays flat, and that kills lose nothing: npm run soak -- [TICKS] [KILLS]
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Trace } from '../../engine/index/trace.ts';
import { captures, randomScenario } from '../../engine/simulator/index.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { DEFAULT_RULES } from '../../shared/model/alerts.ts';
import { sum } from '../../shared/text/numbers.ts';
import { DAY, MINUTE } from '../../shared/text/time.ts';
import { snapshotsOf } from '../support/analyse.ts';
import { record, startRecorder } from '../support/recording.ts';
import { EVERY, workload } from './workload.ts';

const [TICKS = 10_000, KILLS = 50] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), 'headwater-soak-'));
const megabytes = (bytes) => Number((bytes / 2 ** 20).toFixed(1));
const sizeOf = (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

async function soak() {
  const output = join(folder, 'soak.hwtrace');
  const rows = [];
  let alerts = 0;
  function* ticks() {
    const snapshots = snapshotsOf(
      captures(workload(200, TICKS * EVERY, 90 * MINUTE), { every: EVERY, until: 30 * DAY, hosts: true }),
    );
    for (let tick = 1; tick <= TICKS; tick++) {
      yield [snapshots.next().value, snapshots.next().value];
      if (tick % (TICKS / 10) > 0) continue;
      globalThis.gc();
      const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
      const failures = sizeOf(join(folder, 'soak.failures')) ? readdirSync(join(folder, 'soak.failures')) : [];
      rows.push({
        tick,
        'heap MB': megabytes(heapUsed + arrayBuffers),
        'resident MB': megabytes(rss),
        'trace MB': megabytes(sizeOf(output)),
        'log MB': megabytes(sizeOf(`${output}-wal`)),
        'failures MB': megabytes(sum(failures, (name) => sizeOf(join(folder, 'soak.failures', name)))),
        alerts,
      });
    }
  }
  const rules = [...DEFAULT_RULES, { name: 'Idle', when: 'kind = pe and rate(nTuplesProcessed) < 1', for: '60s' }];
  const onReport = ({ alert }) => {
    if (alert?.end === null) alerts++;
  };
  await record(output, ticks(), { keep: '2h', failuresCap: 4 * 2 ** 20, alerts: { rules }, onReport });
  console.table(rows);
}

/** A watched folder keeps the recorder writing all the time, so that most kills fall inside a commit or a fold. */
async function kill() {
  const [watched, output] = [join(folder, 'in'), join(folder, 'killed.hwtrace')];
  const taken = captures(randomScenario(3, { pes: 20 }), { every: EVERY, until: 30 * DAY, hosts: true });
  const random = new Random(3);
  const [reported, written] = [new Set(), []];
  mkdirSync(watched);
  let stored = new Set();
  for (let round = 0; round < KILLS; round++) {
    for (const { path, time } of written) if (stored.has(time)) rmSync(path, { force: true });
    while (written.length < stored.size + 150) {
      const { select, time, xml } = taken.next().value;
      writeFileSync(join(folder, 'next'), xml());
      written.push({ path: join(watched, `${time}-${select}.xml`), time });
      renameSync(join(folder, 'next'), written.at(-1).path);
    }
    const recorder = startRecorder(resolve('bin/headwater.js'), ['-o', output, '--watch', watched, '--append']);
    if (round % 5 > 0) while (recorder.stored().length === 0) await sleep(5);
    await sleep(random.integer(0, 700));
    recorder.child.kill('SIGKILL');
    await recorder.ended;
    for (const time of recorder.stored()) reported.add(time);
    if (reported.size === 0 && sizeOf(output) === 0) continue;

    using trace = new Trace(output);
    if (trace.db.pragma('integrity_check', { simple: true }) !== 'ok')
      throw new Error(`Damaged after kill ${round + 1}`);
    stored = new Set(trace.reader.replay().map(({ time }) => time));
    if (!reported.isSubsetOf(stored))
      throw new Error(`Kill ${round + 1} lost ${reported.difference(stored).size} snapshots`);
    if (stored.size !== trace.extent().snapshots) throw new Error(`Kill ${round + 1} led to a duplicate`);
  }
  console.log(`${KILLS} kills: ${reported.size} snapshots reported, ${stored.size} stored, none lost`);
}

try {
  if (TICKS > 0) await soak();
  if (KILLS > 0) await kill();
} finally {
  rmSync(folder, { recursive: true });
}
