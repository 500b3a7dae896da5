import { expect, test } from 'vitest';
import { captures, FAULTS, HARMLESS, randomCase, randomScenario, Simulation } from '../../engine/simulator/index.ts';
import { childId, ROOT } from '../../shared/model/snapshot.ts';
import { SECOND } from '../../shared/text/time.ts';

const PARTS = {
  host: ({ id }) => ['host', id],
  service: ({ name }) => ['service', name],
  job: ({ id }) => ['job', id],
  pe: ({ id }) => ['pe', id],
  operator: ({ name }) => ['op', name],
  outputPort: ({ index }) => ['out', index],
  connection: ({ inputPeId, inputPortIndex }) => ['to', `${inputPeId}.${inputPortIndex}`],
};

/** The captures of a case, each with its entities' attributes by full name. */
function record({ scenario, schedule }) {
  return Array.from(captures(scenario, schedule), (capture) => {
    const entities = new Map();
    const path = [];
    const open = (tag, attributes) => {
      const entity = PARTS[tag] ? childId(path.at(-1), ...PARTS[tag](attributes)) : ROOT;
      entities.set(entity, attributes);
      path.push(entity);
    };
    capture.emit({ open, text() {}, close: () => path.pop() }, { level: 'state' });
    return { time: capture.time, select: capture.select, entities };
  });
}

test.each(FAULTS)('%s is seen for long enough, and its truth names what the captures hold', (kind) => {
  for (const [seed, timing] of ['together', 'together', 'before'].entries()) {
    const drawn = randomCase(seed, { kinds: [kind], timing, missing: 0.1 * seed, hosts: true });
    const [{ roots, symptom, affected, unaffected, start, askAt }] = drawn.faults;
    const taken = record(drawn);
    for (const entity of [...roots, symptom, ...affected, ...unaffected]) {
      expect(
        taken.some(({ entities }) => entities.has(entity)),
        entity,
      ).toBe(true);
    }
    expect(affected.filter((pe) => unaffected.includes(pe))).toEqual([]);
    const seen = taken.filter(({ select, time }) => select === 'jobs' && time > start && time <= askAt);
    expect(seen.at(-1).time).toBe(askAt);
    if (kind === 'restart') continue;
    expect(seen.length).toBeGreaterThanOrEqual(3);
    expect(askAt - start).toBeGreaterThanOrEqual(45 * SECOND);
  }
});

test.each([
  ['crash-restarted', { state: 'stopped', reasonCode: 'crash' }],
  ['memory-crash', { state: 'stopped', reasonCode: 'crash' }],
  ['unexplained-stop', { state: 'stopped', reasonCode: 'none' }],
  ['link-cut', { state: 'connecting', required: 'true' }],
  ['optional-link-cut', { state: 'connecting', required: 'false' }],
])('the root of %s shows it from its true start until it is asked about', (kind, shown) => {
  const drawn = randomCase(4, { kinds: [kind], every: 3 * SECOND, hosts: false });
  const [{ roots, start, askAt }] = drawn.faults;
  const taken = record(drawn);
  const rootAt = (time) => taken.findLast((capture) => capture.time <= time).entities.get(roots[0]);
  expect(rootAt(start).state).toMatch(/^(running|connected)$/);
  expect(rootAt(start + 8 * SECOND)).toMatchObject(shown);
  expect(rootAt(askAt)).toMatchObject(shown);
});

test.each([3, 10, 60])('a restart falls between two captures %i s apart', (seconds) => {
  const drawn = randomCase(seconds, { kinds: ['restart'], every: seconds * SECOND, hosts: false });
  const sightings = record(drawn).map(({ entities }) => entities.get(drawn.faults[0].roots[0]));
  expect(new Set(sightings.map((pe) => pe.state))).toEqual(new Set(['running']));
  expect(new Set(sightings.map((pe) => pe.processId)).size).toBe(2);
});

test('faults come together, in turn or before the first capture', () => {
  const draw = (timing) => randomCase(7, { kinds: ['slow', 'link-cut'], timing, heals: true });
  const [together, apart, before] = ['together', 'apart', 'before'].map(draw);
  expect(Math.abs(together.faults[0].start - together.faults[1].start)).toBeLessThanOrEqual(10 * SECOND);
  expect(apart.faults[1].start).toBeGreaterThan(apart.faults[0].end);
  for (const fault of before.faults) expect(fault.start).toBeLessThan(record(before)[0].time);
  expect(together.faults[1].affected).not.toContain(together.faults[0].symptom);
});

test('harmless disturbances stop no PE of a job that goes on', () => {
  const drawn = randomCase(2, { kinds: HARMLESS, hosts: false });
  const taken = record(drawn);
  const staying = [...taken[0].entities].filter(([entity, pe]) => pe.processId && taken.at(-1).entities.has(entity));
  expect(drawn.faults).toEqual([]);
  expect(staying.length).toBeGreaterThan(10);
  for (const { entities } of taken) {
    for (const [entity, { processId }] of staying) {
      expect(entities.get(entity)).toMatchObject({ state: 'running', processId });
    }
  }
});

test('a seed gives one case', () => {
  const draw = (seed) => randomCase(seed, { kinds: ['hung', 'submit'] });
  expect(draw(5)).toEqual(draw(5));
  expect(draw(5).scenario.text).not.toBe(draw(6).scenario.text);
});

test('a topology grows to the size asked for', () => {
  const { length } = new Simulation(randomScenario(1, { pes: 500 })).instance.pes;
  expect(length).toBeGreaterThanOrEqual(500);
  expect(length).toBeLessThan(550);
});
