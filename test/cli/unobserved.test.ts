import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { reportOf } from '../../engine/report/report.ts';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { isoTime, MINUTE, SECOND } from '../../shared/text/time.ts';
import { BIN, workspace } from '../support/command.ts';
import { importDocuments } from '../support/review.ts';
import { callApi, openOnServer, printedUrl } from '../support/running-server.ts';

const played = (topology, options = {}) => captures(scenario(topology, options), { every: 10_000, until: 3 * MINUTE });

test('state says what it only carries forward, and gives that no rate', async () => {
  const { path, json, headwater, env } = workspace();
  const topology = 'A: src > sink\nB: feed > out';
  // A hole after 50 s, and from 140 s on only the second job.
  const documents = played(topology).flatMap(({ xml }, index) =>
    index > 5 && index < 11 ? [] : [xml(index >= 14 && index < 17 ? { jobs: [2] } : {})],
  );
  await importDocuments(path('t'), [...documents]);
  const at = (seconds) => isoTime(scenario(topology).start + seconds * SECOND);
  const text = (entity, seconds) => headwater(['state', 't', entity, '--at', at(seconds)]).stdout;

  expect(text('job:1', 45)).toMatch(/^As of .*\n\n.*\/s\)/s);
  expect(text('job:1', 95)).toMatch(/^As of .*\n.*not observed.*gap/);
  expect(text('job:1', 95)).not.toContain('/s)');
  const [first, second] = text('instance', 165).split(/^job:2 /m);
  expect([first.includes('leave it out'), first.includes('/s)'), second.includes('/s)')]).toEqual([true, false, true]);

  const { observed, notObserved, entities, time } = json('state', 't', '--at', at(165));
  const observedAt = (job) => entities.find(({ entity }) => entity === job).observedAt;
  expect([observed, notObserved.reason]).toEqual([false, 'filtered']);
  expect([observedAt('job:1'), observedAt('job:2')]).toEqual([notObserved.lastObserved, time]);
  expect(notObserved.lastObserved).toMatch(/T14:02:1\dZ$/);
  expect(json('state', 't', '--at', at(45))).toMatchObject({ observed: true, notObserved: null });

  const server = spawn(process.execPath, [BIN, 'serve'], { env });
  onTestFinished(() => void server.kill());
  const url = await printedUrl(server);
  await openOnServer(url, [path('t')]);
  const hasRates = async (entity) => {
    const details = await callApi(url, 'inspect', { trace: path('t'), entity, time: Date.parse(time) });
    return details.some(({ metrics }) => metrics.some(({ rate }) => rate > 0));
  };
  expect([await hasRates('job:1/pe:1'), await hasRates('job:2/pe:3')]).toEqual([false, true]);
});

test('victims whose job was replaced are not said to have recovered', async () => {
  const { path, json } = workspace();
  const topology = 'src > parse > sink';
  const before = played(topology, { disturbances: [{ kind: 'hang', operator: 'parse', at: 80_000 }] });
  const after = played(topology, { start: scenario(topology).start + 200_000 });
  await importDocuments(path('t'), [...before.map(({ xml }) => xml()), ...after.map(({ xml }) => xml())]);
  using trace = new Trace(path('t'));
  const report = await reportOf(trace, { format: 'markdown' });
  expect(report.match(/no, ended 14:03:2\d/g)).toHaveLength(2);
  expect(report).toContain('2 PEs ended with their runs, without recovering.');
  expect(report).not.toContain('recovered.');
  const { affected } = json('impact', 't', 'job:1/pe:2', '--at', '14:02:50');
  expect(affected).toMatchObject(Array(2).fill({ recovered: null, ended: expect.stringMatching(/T14:03:2\dZ$/) }));
});
