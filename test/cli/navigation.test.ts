// The page's session without a DOM, against a real server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { captures, randomScenario, scenario } from '../../engine/simulator/index.ts';
import { call, setServer } from '../../renderer/api/client.ts';
import { byName } from '../../renderer/features/explorer/search.ts';
import { followNewestIncident } from '../../renderer/features/incidents/following.ts';
import { useApp } from '../../renderer/session/app.ts';
import { refresh } from '../../renderer/session/live.ts';
import {
  atRest,
  changeQuery,
  enqueue,
  goLive,
  goToEnd,
  goToEvent,
  goToTime,
  step,
  stepWithin,
  togglePlay,
} from '../../renderer/session/navigation.ts';
import { closeTrace, openPaths } from '../../renderer/session/opening.ts';
import { ask, select, showAt, showNextIncident, showRoot } from '../../renderer/session/questions.ts';
import { currentSession, sessionState, slice, updateSession } from '../../renderer/session/session.ts';
import { goToViewpoint, viewpointOf } from '../../renderer/session/viewpoint.ts';
import { Flows } from '../../shared/model/flows.ts';
import { simulated, writeSnapshots } from '../bench/write-trace.ts';
import { BIN } from '../support/command.ts';
import { importDocuments, simulate } from '../support/review.ts';
import { PATIENTLY, printedUrl } from '../support/running-server.ts';
import { START } from '../support/streamtool.ts';

const TOPOLOGY = 'Orders: Intake > Enrich > Store\nBilling: Meter > Rate';
const CRASH = { kind: 'crash', pe: 'Enrich', at: 65_000, for: 40_000 };
const CUT = { kind: 'cut', from: 'Meter', to: 'Rate', at: 185_000 };

const folder = mkdtempSync(join(tmpdir(), 'headwater-navigation-'));
const twoFaults = join(folder, 'two-faults.hwtrace');
const env = { ...process.env, HOME: folder, HEADWATER_HOME: join(folder, 'home') };

beforeAll(async () => {
  const server = spawn(process.execPath, [BIN, 'serve'], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const url = await printedUrl(server);
  setServer({ url, token: new URLSearchParams(new URL(url).hash.slice(1)).get('token') });
  await simulate(twoFaults, TOPOLOGY, { disturbances: [CRASH, CUT] });
  return async () => {
    server.kill();
    await once(server, 'exit');
    rmSync(folder, { recursive: true });
  };
});

afterEach(() => {
  expect(useApp.getState().error).toBeNull();
  closeTrace();
});

const at = (seconds) => START + seconds * 1000;
/** The cursor's snapshot, from 0. There is one about every ten seconds. */
const snapshot = () => sessionState().trace.overview.times.indexOf(sessionState().cursor.time);
const entityOf = (label) =>
  sessionState()
    .trace.withRole('node')
    .find((node) => node.label === label).entity;
const selected = () => sessionState().trace.entry(sessionState().selection)?.label;
const stateOf = (label) => sessionState().scene[entityOf(label)].attributes.state;
const listed = async () =>
  (await call('events', { trace: twoFaults, query: sessionState().query, offset: 0, limit: 200 })).events;
const documentsOf = (topology, options, until) => [
  ...captures(scenario(topology, options), { every: 10_000, until }).map(({ xml }) => xml()),
];

/** As one key or click, and the wait for what it does. */
async function act(action) {
  await action();
  await atRest();
}

describe('in a trace with a crash and then a cut', () => {
  beforeEach(() => openPaths([twoFaults]));

  test('the page opens at the ongoing incident, and asks why', () => {
    const { trace, cursor, selection, tab } = sessionState();
    expect(trace.overview.incidents.map(({ end }) => end === null)).toEqual([false, true]);
    expect(trace.entry(selection).name).toMatch(/^Meter.*→ Rate/);
    expect([cursor.time, tab]).toEqual([trace.overview.incidents[1].start, 'why']);
  });

  test('stepping visits every event in order, and going back undoes each', async () => {
    const events = await listed();
    expect(events.length).toBeGreaterThan(10);
    await act(() => goToEnd('first'));
    const scenes = [];
    const sceneNow = () => sessionState().trace.catalog.entries.map(({ entity }) => sessionState().scene[entity]);
    for (const [index, { seq }] of events.entries()) {
      await step('event', 1);
      expect(sessionState()).toMatchObject({ event: { seq }, position: index + 1, total: events.length });
      scenes.push(sceneNow());
    }
    await step('event', 1);
    expect(sessionState().position).toBe(events.length);
    for (const scene of scenes.toReversed()) {
      expect(sceneNow()).toEqual(scene);
      await step('event', -1);
    }
    expect(sessionState()).toMatchObject({ event: null, position: 0 });
  });

  test('keys pressed faster than the server answers end where patient ones do', async () => {
    const key = fc.tuple(fc.constantFrom('event', 'snapshot'), fc.constantFrom(1, 1, -1));
    const property = fc.asyncProperty(fc.array(key, { minLength: 5, maxLength: 25 }), async (keys) => {
      await act(() => goToTime(at(65)));
      for (const [by, direction] of keys) await step(by, direction);
      const { cursor, position } = sessionState();
      await act(() => goToTime(at(65)));
      await Promise.all(keys.map(([by, direction]) => step(by, direction)));
      expect(sessionState()).toMatchObject({ cursor, position });
    });
    await fc.assert(property, { seed: 14, numRuns: 15 });
  });

  test('a time goes to the snapshot at or before it, and a jump drops the steps still waiting', async () => {
    await act(() => goToTime(at(85)));
    expect([snapshot(), stateOf('Enrich')]).toEqual([8, 'stopped']);
    const visited = [];
    currentSession().subscribe(({ cursor }, before) => cursor !== before.cursor && visited.push(snapshot()));
    void step('snapshot', 1);
    await act(() => goToTime(at(-60)));
    expect([visited, stateOf('Enrich')]).toEqual([[0], 'running']);
  });

  test('the next snapshot from amid events is the rest of those, and the ends hold', async () => {
    await act(async () => goToEvent((await listed())[0]));
    await step('snapshot', 1);
    expect([snapshot(), sessionState().event]).toEqual([7, null]);
    await step('snapshot', 1);
    expect(snapshot()).toBe(8);
    for (const [end, direction, index] of [
      ['first', -1, 0],
      ['last', 1, 24],
    ]) {
      await act(() => goToEnd(end));
      await step('snapshot', direction);
      expect(snapshot()).toBe(index);
    }
  });

  test('a filter and an incident each narrow what is stepped through', async () => {
    changeQuery({ filter: 'Meter' });
    await act(() => goToEnd('first'));
    await step('event', 1);
    expect(sessionState().event.name).toContain('Meter');

    changeQuery({ filter: undefined });
    await act(() => stepWithin(sessionState().trace.overview.incidents[0].id));
    expect([snapshot(), stateOf('Enrich')]).toEqual([6, 'running']);
    await act(() => goToEnd('last'));
    const last = snapshot();
    await step('snapshot', 1);
    expect(snapshot()).toBe(last);
    expect(sessionState().cursor.time).toBeLessThan(at(185));
    expect(sessionState().position).toBe(sessionState().total);

    for (const [seconds, direction] of [
      [225, 1],
      [15, -1],
    ]) {
      await act(() => goToTime(at(seconds)));
      await step('snapshot', direction);
      expect(snapshot(), 'a step away from the incident stays put').toBe(Math.floor(seconds / 10));
    }
  });

  test('a name is found however its number is set off, and what it names comes first', () => {
    const { trace } = sessionState();
    const { key, entity } = trace.entry(entityOf('Enrich'));
    for (const text of [`PE${key}`, `pe ${key}`, `PE #${key}`, 'enrich'])
      expect(byName(trace, text)[0].entity).toBe(entity);
    expect(byName(trace, `job${trace.groups[1].key}`)[0].label).toBe('Billing');
    expect(byName(trace, 'state = stopped')).toEqual([]);
  });

  test('incidents are walked in both directions, and the first says that it is', async () => {
    await act(() => showNextIncident(-1));
    expect([snapshot(), selected()]).toEqual([7, 'Enrich']);
    await act(() => showNextIncident(-1));
    expect([snapshot(), useApp.getState().remark.text]).toEqual([7, 'There is no earlier incident.']);
    await act(() => showNextIncident(1));
    expect(snapshot()).toBe(19);
  });

  test('a question waits for the cursor, and keeps its time while the cursor moves on', async () => {
    select(entityOf('Store'));
    goToTime(at(95));
    await ask('impact');
    await step('snapshot', 1);
    const { askedAt, tab, trace } = sessionState();
    expect([tab, askedAt, snapshot()]).toEqual(['impact', trace.overview.times[9], 10]);
  });

  test('a click is one jump for Back to undo, and a step is none', async () => {
    await act(() => showAt(entityOf('Store'), at(95)));
    await step('snapshot', 1);
    expect(sessionState().jumps).toBe(1);
    await act(showRoot);
    expect([snapshot(), selected(), sessionState().jumps]).toEqual([7, 'Enrich', 2]);
  });

  test('a viewpoint brings the place back, in the same session and in a new one', async () => {
    const seen = () => {
      const { cursor, selection, tab, askedAt, listed, position, total } = sessionState();
      return { cursor, selection, tab, askedAt, listed, position, total };
    };
    await act(() => showAt(entityOf('Store'), at(95)));
    await ask('impact');
    await act(() => changeQuery({ filter: 'Enrich', within: sessionState().trace.groups[0].entity }));
    await step('event', 1);
    const [viewpoint, before] = [viewpointOf(sessionState()), seen()];
    expect(before.cursor.seq).not.toBeNull();
    await goToViewpoint({ at: 'start', tab: 'state' });
    expect([snapshot(), selected(), sessionState().listed.filter]).toEqual([0, undefined, undefined]);
    await goToViewpoint(viewpoint);
    expect(seen()).toEqual(before);
    await act(() => openPaths([twoFaults], viewpoint));
    expect(seen()).toEqual(before);
  });

  test('a time alone asks what was wrong then, and what an address gets wrong is said and passed over', async () => {
    await act(() => openPaths([twoFaults], { at: `${at(95) / 1000}` }));
    expect([snapshot(), selected(), sessionState().tab]).toEqual([9, 'Enrich', 'why']);
    await goToViewpoint({ at: '2001-01-01T00:00:00Z', entity: 'Store', event: '99999', tab: 'x', incident: '77' });
    expect([snapshot(), selected(), sessionState().cursor.seq]).toEqual([0, 'Store', null]);
    expect(useApp.getState().remark.text).toContain('is before this trace');
    await goToViewpoint({ at: 'noon', entity: 'Nobody' });
    expect([snapshot(), selected()]).toEqual([0, undefined]);
    expect(useApp.getState().remark.text).toContain('"Nobody"');
  });

  test('playing visits each snapshot, and stops at the end', async () => {
    const visited = new Set();
    currentSession().subscribe(() => visited.add(snapshot()));
    updateSession({ speed: 10_000 });
    togglePlay();
    await vi.waitUntil(() => !sessionState().playing, PATIENTLY);
    expect([...visited]).toEqual([19, 20, 21, 22, 23, 24]);
  });

  test('nothing of a closed trace reaches the next, not even what was under way', async () => {
    const view = slice('test', () => ({ zoom: 1 }));
    const [first, opened] = [currentSession(), sessionState()];
    view.set({ zoom: 2 });
    await act(() => showAt(entityOf('Store'), at(95)));
    const { promise: slowReply, resolve: answer } = Promise.withResolvers();
    void enqueue(() => slowReply);
    void step('snapshot', 1);
    void ask('impact');
    await openPaths([twoFaults]);
    answer({ selection: null });
    await first.running;
    await new Promise((resolve) => setImmediate(resolve));
    const { cursor, selection, jumps } = opened;
    expect(sessionState()).toMatchObject({ cursor, selection, jumps, tab: 'why' });
    expect(view.get()).toEqual({ zoom: 1 });
  });
});

test('~ is the user’s home in each path of a request, but not in one on another machine', async () => {
  expect((await call('browse', { folder: '~' })).folder).toBe(folder);
  await openPaths(['~/two-faults.hwtrace']);
  expect(sessionState().trace.path).toBe(twoFaults);
  const origins = {
    watch: { type: 'watch', folder: '~/captures' },
    ssh: { type: 'ssh', host: 'far', path: '~/bin/streamtool' },
  };
  for (const [name, origin] of Object.entries(origins))
    await call('saveProfile', {
      name,
      attachment: { origin, everySeconds: 1, allowControl: false, alerts: { rules: [] } },
    });
  const { profiles } = await call('attachments', {});
  expect(Object.fromEntries(profiles.map(({ name, attachment }) => [name, attachment.origin]))).toMatchObject({
    watch: { folder: join(folder, 'captures') },
    ssh: origins.ssh,
  });
});

test('an id that was given to another job has the name and the links of the cursor’s time', async () => {
  const before = documentsOf('Orders: Intake > Store', {}, 50_000);
  const after = documentsOf('Billing: Meter > Rate > Invoice', { start: at(600) }, 50_000);
  await openPaths([await importDocuments(join(folder, 'restarted.hwtrace'), [...before, ...after])]);
  for (const [end, job, link] of [
    ['first', 'Orders', 'Intake → Store'],
    ['last', 'Billing', 'Meter → Rate'],
  ]) {
    await act(() => goToEnd(end));
    const { trace } = sessionState();
    expect(trace.groups.map(({ label }) => label)).toEqual([job]);
    expect(trace.briefName(trace.links[0])).toBe(link);
  }
});

test('a live view follows the recording, explains a new incident, stays behind after a step, and catches up', async () => {
  const watched = join(folder, 'watched');
  mkdirSync(watched);
  const documents = documentsOf(TOPOLOGY, { disturbances: [CRASH] }, 120_000);
  let written = 0;
  const writeUpTo = (last) => {
    for (; written <= last; written++) writeFileSync(join(watched, `${100 + written}.xml`), documents[written]);
  };
  const recordUpTo = (last) => {
    writeUpTo(last);
    const isShown = () => sessionState().trace.overview.snapshots === last + 1;
    return vi.waitUntil(() => refresh(currentSession()).then(isShown), PATIENTLY);
  };
  writeUpTo(3);
  const origin = { type: 'watch', folder: watched };
  const { trace } = await call('attach', {
    attachment: { origin, everySeconds: 0.1, allowControl: false, alerts: { rules: [] } },
  });
  onTestFinished(() => call('detach', { trace }));
  await vi.waitUntil(async () => (await call('attachments', {})).attached[0].state === 'recording', PATIENTLY);
  await openPaths([trace]);
  followNewestIncident();

  await recordUpTo(5);
  await step('snapshot', 1);
  expect([snapshot(), sessionState().following, selected()]).toEqual([5, true, undefined]);
  await recordUpTo(9);
  expect([snapshot(), selected(), sessionState().tab]).toEqual([9, 'Enrich', 'why']);

  await step('snapshot', -1);
  await recordUpTo(10);
  expect([snapshot(), sessionState().following]).toEqual([8, false]);
  await act(goLive);
  await recordUpTo(12);
  expect(snapshot()).toBe(12);

  await call('detach', { trace });
  await vi.waitUntil(() => refresh(currentSession()).then(() => !sessionState().following), PATIENTLY);
  expect(useApp.getState().remark.text).toBe('The recording was stopped.');
});

test('a large system opens with the flows of the jobs in its incident, and then has all', async () => {
  const [played, path] = [randomScenario(1, { pes: 400 }), join(folder, 'large.hwtrace')];
  played.disturbances.push({ kind: 'crash', pe: 'pe:150', at: 35_000 });
  writeSnapshots(path, simulated(played, 8));
  await openPaths([path]);
  const { trace, cursor, flows: first } = sessionState();
  const nodes = trace.withRole('node');
  const whole = new Flows((await call('moment', { trace: path, time: cursor.time })).flows);
  const hit = trace.overview.incidents[0].groups.map(({ entity }) => entity);
  const flowsIn = (flows, those) => those.map(({ entity }) => flows.of(entity));
  const { true: inside, false: outside } = Object.groupBy(nodes, ({ parent }) => hit.includes(parent));
  expect(flowsIn(first, inside)).toEqual(flowsIn(whole, inside));
  expect(outside.flatMap(({ entity }) => first.rateOf(entity) ?? [])).toEqual([]);

  await vi.waitFor(() => expect(flowsIn(sessionState().flows, nodes)).toEqual(flowsIn(whole, nodes)), PATIENTLY);
  expect(sessionState().cursor).toEqual(cursor);
  expect(outside.filter(({ entity }) => whole.rateOf(entity) > 0).length).toBeGreaterThan(300);
});
