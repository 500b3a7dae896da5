import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyEvent, replayTo, reversed, startReplay, touchedBy } from '../../shared/model/replay.ts';

const event = (entity, kind, more = {}) => ({ entity, kind, field: null, after: null, members: null, ...more });
const present = (attributes, conditions = []) => ({ attributes, conditions });
const scene = { 'job:1': present({}), 'job:1/pe:1': present({ state: 'running', processId: '7' }, ['slowed']) };
function listed(overlay) {
  const all = {};
  for (const id in overlay) if (overlay[id]) all[id] = overlay[id];
  return all;
}
function applied(before, happening) {
  const changed = touchedBy(happening).map((id) => [id, applyEvent(before[id], happening, id)]);
  return listed({ ...before, ...Object.fromEntries(changed) });
}
const pe = (happening) => applied(scene, happening)['job:1/pe:1'];

describe('an event', () => {
  test('sets, adds or removes an attribute', () => {
    const change = (field, after, kind = 'changed') => pe(event('job:1/pe:1', kind, { field, after })).attributes;
    expect(change('state', 'stopped')).toEqual({ state: 'stopped', processId: '7' });
    expect(change('processId', '8', 'restarted')).toEqual({ state: 'running', processId: '8' });
    expect(change('host', '')).toEqual({ state: 'running', processId: '7', host: '' });
    expect(change('processId', null)).toEqual({ state: 'running' });
  });

  test('begins or ends a condition', () => {
    expect(pe(event('job:1/pe:1', 'stalled')).conditions).toEqual(['slowed', 'stalled']);
    expect(pe(event('job:1/pe:1', 'slowed-ended')).conditions).toEqual([]);
  });

  test('brings or takes an entity with all its members', () => {
    const members = { 'job:2': { name: 'b' }, 'job:2/pe:2': { state: 'starting' } };
    const arrived = applied(scene, event('job:2', 'arrived', { members }));
    expect(arrived).toEqual({
      ...scene,
      'job:2': present({ name: 'b' }),
      'job:2/pe:2': present({ state: 'starting' }),
    });
    expect(applied(arrived, event('job:2', 'departed', { members }))).toEqual(scene);
  });

  test('that came and went between snapshots leaves the scene as it is', () => {
    expect(applied(scene, event('job:1/pe:1', 'reconnected', { field: 'n', after: '1' }))).toEqual(scene);
  });

  test.for([
    event('job:1/pe:1', 'changed', { field: 'state', before: 'running', after: 'stopped' }),
    event('job:1/pe:1', 'changed', { field: 'host', before: null, after: 'a' }),
    event('job:1/pe:1', 'stalled'),
    event('job:1/pe:1', 'slowed-ended'),
    event('job:1', 'departed', { members: { 'job:1': {} } }),
    event('job:2', 'arrived', { members: { 'job:2': {} } }),
  ])('is taken back by its reverse: $kind', (happening) => {
    const after = applied(scene, happening);
    expect(after).not.toEqual(scene);
    expect(applied(after, reversed(happening))).toEqual(scene);
  });

  test.each(['__proto__', 'constructor'])('treats an attribute named %s like any other', (field) => {
    const replay = replayTo(startReplay(scene, [event('job:1', 'changed', { field, after: 'x' })]), 1);
    expect(Object.entries(replay.scene['job:1'].attributes)).toEqual([[field, 'x']]);
    expect(listed(replayTo(replay, 0).scene)).toEqual(scene);
  });
});

test('however the cursor got to an event, the scene is the snapshot before plus the events so far', async () => {
  const entity = fc.constantFrom('job:1', 'job:1/pe:1', 'job:2');
  const field = fc.constantFrom('state', 'host');
  const value = fc.constantFrom('a', 'b');
  const anyEvent = fc.oneof(
    fc.tuple(entity, fc.constant('changed'), fc.record({ field, after: fc.option(value) })),
    fc.tuple(entity, fc.constantFrom('stalled', 'stalled-ended', 'slowed', 'slowed-ended')),
    fc.tuple(
      entity,
      fc.constantFrom('arrived', 'departed'),
      fc.record({ members: fc.dictionary(entity, fc.dictionary(field, value, { noNullPrototype: true })) }),
    ),
  );
  const property = fc.property(fc.array(anyEvent), fc.array(fc.nat()), (drawn, stops) => {
    const events = drawn.map((parts) => event(...parts));
    let replay = startReplay(scene, events);
    for (const count of stops.map((stop) => stop % (events.length + 1))) {
      replay = replayTo(replay, count);
      expect(listed(replay.scene)).toEqual(events.slice(0, count).reduce((now, next) => applied(now, next), scene));
    }
  });
  await fc.assert(property, { seed: 1 });
});
