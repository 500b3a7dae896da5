import { expect, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { Trace } from '../../engine/index/trace.ts';
import { findEvents } from '../../engine/queries/events/events.ts';
import { seriesOf } from '../../engine/queries/metrics/series.ts';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { workspace } from '../support/command.ts';
import { watchFiles } from '../support/recording.ts';

const played = scenario('A: src > parse > sink\nB: feed > out\nC: tick > tock', {
  disturbances: [
    { kind: 'crash', pe: 'parse', at: 95_000 },
    { kind: 'cancel', job: 'C', at: 145_000 },
  ],
});

/** The first shows all jobs, and the others what `jobsAt` says. */
const documents = (jobsAt) => [
  ...captures(played, { every: 10_000, until: 300_000 }).map(({ xml }, index) =>
    xml({ jobs: index ? jobsAt(index) : undefined }),
  ),
];

const FILTERS = {
  'two loops with a filter each': documents((index) => (index % 2 ? [1] : [2, 3])),
  'one capture with a filter': documents((index) => (index === 12 ? [2] : undefined)),
  'one empty document': documents((index) => (index === 12 ? [] : undefined)),
};

function expectNoJobComesAndGoes(path) {
  using trace = new Trace(path);
  const moves = [...findEvents(trace, { filter: 'event in (arrived, departed)', blips: true })];
  expect(moves.map(({ kind, entity }) => `${entity} ${kind}`)).toEqual(['job:3 departed']);
  expect(trace.incidents().map(({ root, end }) => [root.kind, root.entity, end])).toEqual([
    ['crash', 'job:1/pe:2', null],
  ]);
  for (const { time } of trace.reader.rows()) expect(trace.reader.worldAt(time).get('job:1/pe:3')).toBeDefined();
  const { values } = seriesOf(trace, { entity: 'job:2/pe:4/out:0', metric: 'nTuplesSubmitted' });
  expect(values).not.toContain(null);
}

test.for(Object.entries(FILTERS))(
  '%s: a job that is left out is unobserved, and one that is cancelled is gone',
  async ([, all]) => {
    const space = workspace();
    const { path } = space;
    await watchFiles(
      space,
      all.map((xml, index) => ({ [`in/${index}`]: xml })),
    );
    expectNoJobComesAndGoes(path('t'));
    const { remarks } = await importCaptures({ inputs: [path('in')], output: path('imported') });
    expect(remarks).toEqual([expect.stringContaining('job filter')]);
    expectNoJobComesAndGoes(path('imported'));
    const again = await importCaptures({ inputs: [path('in')], output: path('imported'), mode: 'append' });
    expect(again).toMatchObject({ imported: 0, remarks: [] });
    expectNoJobComesAndGoes(path('imported'));
  },
);
