// Saved scrapes of a stand-in for Flink's reporter. test/flink has the real one.
import { expect, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { readerOf, Trace } from '../../engine/index/trace.ts';
import { findEvents } from '../../engine/queries/events/events.ts';
import { inferPlan } from '../../engine/sources/flink/history-edges.ts';
import { workspace } from '../support/command.ts';

const START = Date.UTC(2026, 2, 12, 14);
const JOB = 'job_id="j",job_name="shop"';
/** Each has sent a little less than the one before. Their ids do not give their order away. */
const CHAIN = ['c', 'a', 'd', 'b'];

/** For the last `slowed` seconds, `d` has been slow. */
function tasks(worker, index, attempt, seconds, slowed = 0) {
  return CHAIN.flatMap((id, place) => {
    const labels = `{${JOB},tm_id="${worker}",task_id="${id}",task_name="${id}",subtask_index="${index}",task_attempt_num="${attempt}"}`;
    const count = seconds * 1000 - slowed * 800 - place * 20;
    const [busy, waiting] = [place === 2 ? slowed * 900 : 0, place < 2 ? slowed * 900 : 0];
    const metrics = {
      numRecordsIn: place === 0 ? 0 : count,
      numRecordsOut: place === CHAIN.length - 1 ? 0 : count,
      accumulateBusyTimeMs: seconds * 100 + busy,
      accumulateIdleTimeMs: seconds * 900 - busy - waiting,
      accumulateBackPressuredTimeMs: waiting,
    };
    return Object.entries(metrics).map(([name, value]) => `flink_taskmanager_job_task_${name}${labels} ${value}`);
  });
}

/** `workersAt` gives each TaskManager's lines at a tick of 15 s, and `restartsAt` the JobManager's count. */
async function imported(workersAt, restartsAt = (_tick) => 0) {
  const { write, path } = workspace();
  for (let tick = 1; tick <= 16; tick++) {
    const own = [`runningTime{${JOB}} 1000`, `numRestarts{${JOB}} ${restartsAt(tick)}`];
    const workers = Object.entries(workersAt(tick)).map(([id, lines]) => [
      `flink_taskmanager_Status_JVM_Memory_Heap_Used{tm_id="${id}"} 1000`,
      ...lines,
    ]);
    for (const [place, lines] of [own.map((line) => `flink_jobmanager_job_${line}`), ...workers].entries())
      write({ [`in/${START + tick * 15_000 + place * 4000}.prom`]: `${lines.join('\n')}\n` });
  }
  await importCaptures({ inputs: [path('in')], output: path('t') });
  using trace = new Trace(path('t'));
  return {
    incidents: trace.incidents(),
    events: [...findEvents(trace, { blips: true })],
    world: readerOf(trace.db, 'replay').worldAt(Date.now()),
  };
}

const healthy = (tick) => ({ one: tasks('one', 0, 0, tick * 15), two: tasks('two', 1, 0, tick * 15) });

test('edges are inferred from the counts, and marked', async () => {
  const { world, incidents } = await imported(healthy);
  const edges = world.root.subtree().filter(({ kind, attributes }) => kind === 'edge' && attributes.inferred);
  expect(edges.map(({ entity }) => entity.replace(/job:j\/vertex:|\/to:/g, '')).sort()).toEqual(['ad', 'ca', 'db']);
  expect(incidents).toEqual([]);
});

/** A vertex is its records in and out, and its kilobytes in and out. */
test.for([
  [
    'a copy to two',
    { s: [0, 900, 0, 90], a: [898, 898, 90, 180], b: [890, 890, 89, 89], x: [894, 0, 89, 0], y: [885, 0, 88, 0] },
    'ab ax by sa',
  ],
  ['a split', { s: [0, 900, 0, 90], x: [600, 0, 60, 0], y: [298, 0, 30, 0] }, 'sx sy'],
  ['a join', { s: [0, 900, 0, 90], t: [0, 400, 0, 9], a: [1295, 200, 99, 50], x: [199, 0, 50, 0] }, 'ax sa ta'],
  ['two flows of one pace', { s: [0, 900, 0, 90], t: [0, 901, 0, 9], x: [900, 0, 9, 0], y: [895, 0, 90, 0] }, 'sy tx'],
  ['a broadcast, which no count explains', { s: [0, 900, 0, 90], a: [3600, 500, 360, 5], x: [499, 0, 5, 0] }, 'ax'],
  ['too few records', { s: [0, 9, 0, 1], x: [9, 0, 1, 0] }, ''],
])('only the edges that the counts bear out are inferred: %s', ([, vertices, edges]) => {
  const counts = Object.entries(vertices).map(([id, [taken, sent, bytesTaken, bytesSent]]) => ({
    id,
    taken,
    sent,
    bytesTaken,
    bytesSent,
  }));
  const found = [...inferPlan(counts)].flatMap(([id, { edges }]) => edges.map(({ key }) => id + key));
  expect(found.sort().join(' ')).toBe(edges);
});

test('a cause that rests on inferred edges is not confident', async () => {
  const { incidents } = await imported((tick) => ({ one: tasks('one', 0, 0, tick * 15, Math.max(0, tick - 8) * 15) }));
  expect(incidents).toMatchObject([{ root: { name: 'd', kind: 'slow' } }]);
  expect(incidents[0].confidence).toBeLessThanOrEqual(0.55);
});

test('a TaskManager whose scrapes fail for a while is no incident', async () => {
  const { incidents } = await imported((tick) => (tick > 6 && tick < 11 ? { one: healthy(tick).one } : healthy(tick)));
  expect(incidents).toEqual([]);
});

test('a lost TaskManager is one incident, although the job is called running while it waits for slots', async () => {
  const workersAt = (tick) => {
    if (tick < 11) return tick < 7 ? healthy(tick) : { one: tick < 8 ? healthy(tick).one : [] };
    return { one: tasks('one', 0, 1, (tick - 10) * 15), three: tasks('three', 1, 1, (tick - 10) * 15) };
  };
  const { incidents } = await imported(workersAt, (tick) => Number(tick >= 8));
  expect(incidents).toMatchObject([{ root: { entity: 'taskmanager:two', kind: 'host-lost' } }]);
});

/** Its tasks are gone at tick 8, and each TaskManager's are back from the tick that is given. */
const restarting = (backAt) => (tick) => {
  if (tick < 8) return healthy(tick);
  const of = (id, index) => (tick >= backAt[index] ? tasks(id, index, 1, (tick - backAt[index] + 1) * 15) : []);
  return { one: of('one', 0), two: of('two', 1) };
};

test.for([
  [8, 8],
  [8, 9],
  [9, 9],
  [9, 10],
  [9, 11],
])('a restart is an incident, and no rescale, if its TaskManagers report again at ticks %i and %i', async (backAt) => {
  const { incidents, events } = await imported(restarting(backAt), (tick) => Number(tick >= 8));
  expect(incidents).toMatchObject([{ root: { entity: 'job:j' } }]);
  expect(
    events.map(({ summary }) => summary).filter((summary) => /rescaled|parallelism|disappeared/.test(summary)),
  ).toEqual([]);
});

test('a job that stays narrower after a restart was rescaled', async () => {
  const { incidents, world } = await imported(restarting([9, Infinity]), (tick) => Number(tick >= 8));
  expect([incidents, world.get('job:j/vertex:a').attributes]).toMatchObject([
    [],
    { state: 'RUNNING', parallelism: '1' },
  ]);
});
