import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { combined, movingAverage, thinned } from '../../shared/model/curves.ts';

const curve = (...values) => ({ times: values.map((_, index) => 10 * index), values });

test('curves are combined by time, and unknown where a part is or the result is not finite', () => {
  const later = { times: [10, 20, 30], values: [4, null, 0] };
  expect(combined([curve(1, 2, 3, 4), later], ([a, b]) => a / b).values).toEqual([null, 0.5, null, null]);
});

test('a moving average takes the known values of its span, keeps gaps and returns to exactly nought', () => {
  expect(movingAverage(curve(3, 6, null, 12, 0, 0, 0), 30).values).toEqual([3, 4.5, null, 9, 6, 4, 0]);
});

test('thinning a day to a chart’s width keeps its one spike', () => {
  const day = curve(...Array.from({ length: 8640 }, (_, index) => (index === 5001 ? 900 : index % 7)));
  const { values } = thinned(day, 86_400 / 300);
  expect(values.length).toBeLessThanOrEqual(4 * 300);
  expect(values).toContain(900);
});

test('thinning keeps the order, the extremes and every gap', async () => {
  const gaps = (values) => values.filter((value, index) => value === null && values[index - 1] !== null).length;
  const range = (values) => [Math.min, Math.max].map((pick) => pick(...values.filter((value) => value !== null)));
  const property = fc.property(
    fc.array(fc.option(fc.integer()), { size: 'medium' }),
    fc.integer({ min: 1, max: 200 }),
    (values, step) => {
      const thin = thinned(curve(...values), step);
      expect(thin.times).toEqual(thin.times.toSorted((a, b) => a - b));
      expect(thin.values).toEqual(thin.times.map((time) => values[time / 10]));
      expect([gaps(thin.values), range(thin.values)]).toEqual([gaps(values), range(values)]);
    },
  );
  await fc.assert(property, { seed: 1 });
});
