import { beforeAll, expect, test } from 'vitest';
import { FAULTS, HARMLESS } from '../../engine/simulator/index.ts';
import { judge, scores } from '../support/accuracy.ts';

const TARGETS = {
  'why top-1': 0.95,
  'why top-1, live': 0.95,
  'why top-3': 0.97,
  'incident recall': 0.95,
  'incident precision': 0.9,
  'impact recall': 0.95,
  'impact precision': 0.95,
  'cause kind': 0.95,
  'cause time': 0.95,
  'operator, where named': 0.95,
  'quiet runs': 1,
  'quiet runs, live': 1,
};

/** With as few as four cases of a kind, this forgives one miss and no more. */
const TARGET_OF_EACH_KIND = 0.75;

let marks = [];
// 150 seeds in a row hold every kind of fault at least four times, and every harmless disturbance.
beforeAll(() => {
  marks = Array.from({ length: 150 }, (_, index) => judge(1000 + index).marks).flat();
}, 600_000);

const missesAmong = (some) =>
  some.flatMap(({ measure, value, remark }) => (value < 1 ? `${measure}: ${remark}` : [])).join('\n');

test.for(Object.entries(TARGETS))(
  'on random topologies, intervals and missing captures, %s is at least %s',
  ([measure, target]) => {
    const misses = missesAmong(marks.filter((mark) => mark.measure === measure));
    expect(scores(marks)[measure], misses).toBeGreaterThanOrEqual(target);
  },
);

test.for([...FAULTS, ...HARMLESS])('%s is judged well by every measure', (kind) => {
  const own = marks.filter(({ kinds }) => kinds.includes(kind));
  const cases = own.filter(({ measure }) => measure === (FAULTS.includes(kind) ? 'incident recall' : 'quiet runs'));
  expect(cases.length).toBeGreaterThanOrEqual(4);
  const poor = Object.entries(scores(own)).filter(([, score]) => !(score >= TARGET_OF_EACH_KIND));
  expect(poor, missesAmong(own)).toEqual([]);
});
