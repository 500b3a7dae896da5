import { describe, expect, test } from 'vitest';
import { writeSlice } from '../../engine/export/slice.ts';
import { Trace } from '../../engine/index/trace.ts';
import { findHit } from '../../engine/queries/events/breakpoints.ts';
import { logEntries } from '../../engine/queries/logs/entries.ts';
import { logErrorsOf } from '../../engine/queries/logs/novelty.ts';
import { logWindow } from '../../engine/queries/logs/window.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { expireLogs } from '../../engine/store/logs.ts';
import { completeLogFilter } from '../../shared/api/log-filter.ts';
import { declaredNames } from '../../shared/filter/names.ts';
import { at, crashForLogs, PE, stack } from '../support/crash-logs.ts';
import { traced } from '../support/logs.ts';

const { crash, withLogs } = await crashForLogs();

test('a search finds what a scan of every entry does', async () => {
  const random = new Random(1);
  const words = ['Order', 'ÉTÉ', '注文です', 'timeout', 'x_Y'];
  const written = Array.from({ length: 9000 }, (_, index) => ({
    time: at('14:00:00') + 19 * index,
    pe: random.integer(1, 3),
    level: random.pick(['INFO', 'INFO', 'WARN', 'ERROR']),
    text: `${index % 700 === 0 ? random.pick(words) : 'plain'} id-${random.integer(1e6, 1e7)}`,
  }));
  const files = Map.groupBy(written, ({ pe }) => `pe${pe}.out`)
    .entries()
    .map(([name, own]) => [
      name,
      own
        .map(({ time, level, text, pe }) => traced(new Date(time).toISOString().slice(11, 23), level, text, { pe }))
        .join(''),
    ]);
  const { entries } = await withLogs({ ...Object.fromEntries(files), logZone: 'UTC' });
  const id = written[4321].text.slice(-7);
  for (const [filter, holds] of [
    ...words.map((word) => [`"${word.toLowerCase()}"`, ({ text }) => text.includes(word)]),
    ['prefix contains "WARN #splapptrc,J[1],P[1]"', ({ level, pe }) => level === 'WARN' && pe === 1],
    [id, ({ text }) => text.includes(id)],
    [
      'level >= warn and pe = 3 and not plain',
      (each) => each.level !== 'INFO' && each.pe === 3 && !each.text.includes('plain'),
    ],
    [
      'text contains ORDER or (level = error and time < 14:00:02)',
      (each) => /Order/.test(each.text) || (each.level === 'ERROR' && each.time < at('14:00:02')),
    ],
  ])
    expect(
      entries({ filter }).map(({ time }) => time),
      filter,
    ).toEqual(written.filter(holds).map(({ time }) => time));
  expect(() => entries({ filter: 'levle = error' })).toThrow('has no "levle"');
});

describe('over time', () => {
  const usual = ['14:00:10', '14:00:40', '14:01:10'].map((time) =>
    traced(`${time}.000`, 'ERROR', `No postcode in ${time}`),
  );
  const LOG = { 'pe2.out': usual.join('') + stack('14:01:35.200') + traced('14:02:50.000', 'INFO', 'up') };

  test('repeats are folded, news is marked, and a breakpoint passes over what is usual', async () => {
    const { trace } = await withLogs(LOG);
    const { rows, events } = logWindow(trace, { time: at('14:02:00'), entity: PE, folds: true });
    expect(rows.slice(0, 2)).toMatchObject([
      { count: 3, isNew: false, time: at('14:00:10'), until: at('14:01:10') },
      { count: 1, isNew: true, gist: 'SQLException: connection refused' },
    ]);
    expect(events.map(({ summary }) => summary)).toContain('state running → stopped');
    expect(logErrorsOf(trace).map(({ isUsual }) => isUsual)).toEqual([true, true, true, false]);
    const from = { time: at('14:00:00'), seq: null };
    const { hit } = findHit(trace, { breakpoints: [{ on: 'log', filter: '' }], from, direction: 'forward' }, Infinity);
    expect(hit).toMatchObject({ time: trace.incidents()[0].start, causes: [{ entity: PE }] });
  });

  test('a slice and retention keep only their own time', async () => {
    const { trace, path, entries } = await withLogs(LOG);
    await writeSlice(trace, path('slice'), { from: at('14:01:00'), to: at('14:02:00') });
    using slice = new Trace(path('slice'));
    expect([...logEntries(slice, {})].map(({ time }) => time)).toEqual([at('14:01:10'), at('14:01:35.200')]);
    expect(slice.incidents()[0].root.summary).toContain('SQLException');
    expireLogs(trace.db, at('14:02:51'));
    expect(entries()).toEqual([]);
  });
});

test('the filter completes the fields of an entry, and their values', () => {
  using trace = new Trace(crash);
  const offered = (text) =>
    completeLogFilter(text, text.length, declaredNames(trace.vocabulary)).candidates.map(({ label }) => label);
  expect(offered('lev')).toEqual(['level']);
  expect(offered('level >= w')).toEqual(['warn']);
  const fields = offered('').filter((label) => label !== 'not');
  expect(fields).toEqual(expect.arrayContaining(['text', 'time', 'pe', 'operator']));
  for (const field of fields.filter((label) => !['level', 'time'].includes(label)))
    logEntries(trace, { filter: `${field} = x` });
});
