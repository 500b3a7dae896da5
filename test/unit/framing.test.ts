import { expect, test } from 'vitest';
import { fitting, keptWithin, readable, uncovering } from '../../renderer/features/graph/framing.ts';

const ROOM = { width: 700, height: 520 };

/** The top and bottom of a graph of this height, on the screen. */
function fitted(height) {
  const extent = { x: 0, y: 0, width: 600, height };
  const { y, scale } = keptWithin(fitting(extent, ROOM), extent, ROOM);
  return [0, height].map((edge) => ROOM.height / 2 + (edge - y) * scale);
}

test.each([
  [100, 150],
  [300, 150],
  [400, 60],
  [2000, 0],
])('a graph %i high is fitted whole, and leaves %i below it for the lower panel', (height, free) => {
  const [top, bottom] = fitted(height);
  expect(top).toBeGreaterThan(0);
  expect(bottom).toBeLessThan(ROOM.height - free);
});

test.each([
  ['tall', 900, 640],
  ['wide', 1050, 700],
])('the last PE of a %s answer is not left under the minimap', (_, width, height) => {
  const [extent, corner] = [
    { x: -2000, y: -2000, width: 6000, height: 6000 },
    { width: 140, height: 92 },
  ];
  const boxes = [
    { x: 0, y: 0, width: 90, height: 40 },
    { x: width - 90, y: height - 40, width: 90, height: 40 },
  ];
  const onScreen = ({ x, y, scale }) =>
    boxes.map((box) => ({
      left: ROOM.width / 2 + (box.x - x) * scale,
      top: ROOM.height / 2 + (box.y - y) * scale,
      right: ROOM.width / 2 + (box.x + box.width - x) * scale,
      bottom: ROOM.height / 2 + (box.y + box.height - y) * scale,
    }));
  const isCovered = ({ right, bottom }) => right > ROOM.width - corner.width && bottom > ROOM.height - corner.height;
  const isCut = ({ left, top, right, bottom }) => left < 0 || top < 0 || right > ROOM.width || bottom > ROOM.height;
  expect(onScreen(readable(boxes, ROOM)).map(isCovered)).toEqual([false, true]);
  const shown = onScreen(uncovering(boxes, { size: ROOM, corner, extent }, (size) => readable(boxes, size)));
  expect(shown.filter((box) => isCovered(box) || isCut(box))).toEqual([]);
});
