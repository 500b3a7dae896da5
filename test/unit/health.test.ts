import { expect, test } from 'vitest';
import { eventsNumbered, selectSeqs } from '../../engine/index/readers/events.ts';
import { vocabulary } from '../../engine/sources/streams/vocabulary.ts';
import { healthOf, worse } from '../../shared/model/health.ts';
import { workspace } from '../support/command.ts';
import { simulated } from '../support/review.ts';

test.each([
  ['pe', { state: 'running' }, [], 'ok up running'],
  ['pe', { state: 'constructed' }, [], 'ok new constructed'],
  ['pe', { state: 'restarting' }, [], 'warning starting restarting'],
  ['pe', { state: 'stopped', reasonCode: 'crash' }, ['stalled'], 'error stopped stopped'],
  ['pe', { state: 'stopped', reasonCode: 'voluntary' }, [], 'ok finished finished'],
  ['pe', { state: 'running' }, ['slowed', 'dropping'], 'warning dropping dropping'],
  ['pe', { state: 'running' }, ['stalled', 'finished'], 'ok finished finished'],
  ['pe', { state: 'hibernating' }, [], 'ok up hibernating'],
  ['pe', { state: 'constructor' }, [], 'ok up constructor'],
  ['host', { state: 'unknown' }, [], 'error unknown unknown'],
  ['connection', { state: 'connected' }, ['congested'], 'warning congested congested'],
  ['connection', { state: 'connecting', required: 'true' }, [], 'error broken connecting'],
  ['connection', { state: 'connecting', required: 'false' }, [], 'warning broken connecting'],
  ['connection', { state: 'initial' }, [], 'ok new initial'],
  ['operator', {}, [], 'ok up '],
])('a %s with %j and conditions %j stands as "%s"', (kind, attributes, conditions, expected) => {
  const { level, sign, label } = healthOf(vocabulary, kind, { attributes, conditions });
  expect(`${level} ${sign} ${label}`).toBe(expected);
});

test('what is not in the scene is absent, which is no trouble', () => {
  expect(healthOf(vocabulary, 'pe', undefined)).toMatchObject({ level: 'ok', sign: 'absent' });
});

test('the worse of two levels wins in either order', () => {
  expect([worse('ok', 'warning'), worse('error', 'warning'), worse('ok', 'ok')]).toEqual(['warning', 'error', 'ok']);
});

test('the event of a connection that breaks is as grave as the graph draws it', () => {
  const disturbances = [{ kind: 'cut', from: 'src', to: 'sink', at: 60_000, for: 40_000 }];
  const { trace } = simulated(workspace().path('t'), 'src > sink', { disturbances, until: 120_000 });
  const changes = [...eventsNumbered(trace, selectSeqs(trace, {}))].filter(({ field }) => field === 'state');
  expect(changes.map(({ after, tone }) => `${after} ${tone}`)).toEqual(['connecting error', 'connected recovery']);
});
