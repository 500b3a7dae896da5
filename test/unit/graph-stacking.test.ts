import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stack } from '../../renderer/features/graph/stacking.ts';

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

test('a receiving job is stacked under its sender, whatever their order in the trace', () => {
  const size = { width: 900, height: 100 };
  const { corners } = stack([size, size], [{ from: 1, to: 0, leavesAt: 50, entersAt: 50 }]);
  expect(corners[0][0]).toBe(corners[1][0]);
  expect(corners[0][1]).toBeGreaterThan(corners[1][1]);
});

test('jobs never overlap, and a link between two passes through none', async () => {
  const size = fc.record({ width: fc.integer({ min: 100, max: 2000 }), height: fc.integer({ min: 50, max: 400 }) });
  const pairs = fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 20 });
  const property = fc.property(fc.array(size, { minLength: 1, maxLength: 30, size: 'max' }), pairs, (groups, drawn) => {
    const crossings = drawn
      .map(([from, to]) => ({ from: from % groups.length, to: to % groups.length, leavesAt: 20, entersAt: 30 }))
      .filter(({ from, to }) => from !== to);
    const { corners, routes } = stack(groups, crossings);
    const boxes = corners.map(([left, top], index) => {
      return { left, top, right: left + groups[index].width, bottom: top + groups[index].height };
    });
    const segments = routes.flatMap((route, index) => {
      const { from, to } = crossings[index];
      const points = [[boxes[from].right, boxes[from].top + 20], ...route, [boxes[to].left, boxes[to].top + 30]];
      return points.slice(1).map(([x, y], at) => {
        const [x0, y0] = points[at];
        return { left: Math.min(x, x0), right: Math.max(x, x0), top: Math.min(y, y0), bottom: Math.max(y, y0) };
      });
    });
    for (const box of boxes) expect([...boxes, ...segments].filter((other) => overlap(box, other))).toEqual([box]);
  });
  await fc.assert(property, { seed: 1 });
});

test('jobs stay where they are when others arrive', () => {
  const jobs = (count) => Array(count).fill({ width: 300, height: 100 });
  const before = stack(jobs(12), []);
  expect(stack(jobs(40), []).corners.slice(0, 12)).not.toEqual(before.corners);
  expect(stack(jobs(40), [], before.columns).corners.slice(0, 12)).toEqual(before.corners);
});
