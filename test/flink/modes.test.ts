// The jobs of Modes.java, side by side under the adaptive scheduler, which leaves batch jobs to another.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { BIN, workspace } from '../support/command.ts';
import { startRecorder } from '../support/recording.ts';
import { startCluster, until } from './cluster.ts';

const { FLINK_VERSION = '2.2.0', FLINK_TRACES } = process.env;

const LIVE = {
  scaled: [],
  rescaled: ['rescaled-work: failure'],
  plain: [],
  'fragile-plain': ['fragile-plain-work: failure'],
  batch: [],
  'retried-batch': ['retried-batch-work: failure'],
  twice: ['twice-work: failure', 'TaskManager: host-lost'],
};
/** Once this scheduler has restarted a job, nothing tells which vertex threw. */
const ARCHIVED = { ...LIVE, rescaled: ['rescaled: failure'], twice: ['twice: failure', 'TaskManager: host-lost'] };
const NAMES = Object.keys(LIVE);

const cluster = await startCluster(FLINK_VERSION, {
  'jobmanager.scheduler': 'Adaptive',
  'jobmanager.adaptive-scheduler.scaling-interval.min': '1 s',
  'jobmanager.adaptive-scheduler.resource-stabilization-timeout': '2 s',
  'metrics.fetcher.update-interval': '1 s',
  'web.refresh-interval': 500,
  'taskmanager.numberOfTaskSlots': 10,
});
afterAll(() => cluster[Symbol.dispose]());

function rootsByJob(incidents) {
  const rootsOf = (name) =>
    incidents
      .filter(({ groups }) => groups[0].name.split(' ')[0] === name)
      .map(({ root }) => `${root.name.split(' ')[0]}: ${root.kind}`);
  return Object.fromEntries(NAMES.map((name) => [name, rootsOf(name)]));
}

const failuresOf = async (jid) => (await cluster.get(`/jobs/${jid}/exceptions`)).exceptionHistory.entries.length;
const recovery = (jid, failures) =>
  until('a restart', async () => (await failuresOf(jid)) >= failures && cluster.isRunning(jid));

async function rescale(jid, upperBound) {
  const { vertices } = await cluster.get(`/jobs/${jid}`);
  const wanted = vertices.map(({ id }) => [id, { parallelism: { lowerBound: 1, upperBound } }]);
  await cluster.get(`/jobs/${jid}/resource-requirements`, {
    method: 'PUT',
    body: JSON.stringify(Object.fromEntries(wanted)),
  });
  await until('the rescale', () => cluster.isRunning(jid, upperBound));
}

test('rescales and batches are no incidents, and each fault among them is one, live and from the archives', async () => {
  const { folder, env, json, path } = workspace();
  const jids = await cluster.submit('Modes', ...NAMES);
  const { jobs } = await cluster.get('/jobs/overview');
  const { scaled, rescaled, plain, twice } = Object.fromEntries(jobs.map(({ name, jid }) => [name, jid]));
  const recorder = startRecorder(BIN, ['-o', 'live', '--url', cluster.url, '--every', '1'], { cwd: folder, env });
  onTestFinished(async () => {
    recorder.child.kill();
    await recorder.ended;
    if (FLINK_TRACES) cpSync(path('live'), join(FLINK_TRACES, 'modes.hwtrace'));
  });
  const recorded = () => {
    const before = recorder.stored().length;
    return until('three more snapshots', () => recorder.stored().length >= before + 3);
  };

  await recorded();
  cluster.inject('go fragile-plain retried-batch twice');
  for (const width of [1, 3]) {
    await Promise.all([rescale(scaled, width), rescale(rescaled, width)]);
    await recorded();
  }
  cluster.inject('go fragile-plain retried-batch twice rescaled');
  await Promise.all([recovery(rescaled, 1), recovery(twice, 1)]);
  await recorded();
  await Promise.all([scaled, rescaled, plain].map(cluster.cancel));
  await until('the others to end', () => jids.every((jid) => jid === twice || existsSync(cluster.archiveOf(jid))));

  const { vertices } = await cluster.get(`/jobs/${twice}`);
  const lost = (await cluster.get(`/jobs/${twice}/vertices/${vertices[0].id}`)).subtasks[0]['taskmanager-id'];
  cluster.signal(lost, 'SIGKILL');
  await recovery(twice, 2);
  await recorded();
  await cluster.cancel(twice);
  await recorded();

  json('import', ...jids.map(cluster.archiveOf), '-o', 'archived');
  const [live, archived] = ['live', 'archived'].map((trace) => json('incidents', trace));
  expect([rootsByJob(live), rootsByJob(archived)]).toEqual([LIVE, ARCHIVED]);
  for (const incidents of [live, archived]) expect(incidents.at(-1).root.entity).toBe(`taskmanager:${lost}`);
  const events = json('events', 'live');
  const valuesOf = (field, under) =>
    new Set(
      events.flatMap((each) => (each.field === field && each.entity.startsWith(under) ? (each.after ?? []) : [])),
    );
  expect(valuesOf('attempt', `job:${rescaled}`)).toEqual(new Set(['2', '3', '4']));
  // Flink may drop it from the list before the exception that names it can be read.
  const ofLost = events.filter(({ entity }) => entity === `taskmanager:${lost}`);
  expect(ofLost.map(({ summary }) => summary)).toContainEqual(expect.stringMatching(/(→|appeared as) LOST$/));
});
