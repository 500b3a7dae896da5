import type { Diagram, DiagramLayout } from './dot.ts';
import { type Arrow, type Box, bounds, middleOf, type Point } from './geometry.ts';

/** Between neighbours, for their arrows and badges. A small ring has room for more. */
const gapAmong = (count: number) => Math.max(70, 175 - 15 * count);
/** Panels are wider than high. */
const FLATNESS = 0.62;
/** Each arrow keeps to its right, so that the two of a pair lie apart. */
const LANE = 7;
const HEAD = 7;

/** Lays peers out on a ring. In ranks, where each sends to each, half of the arrows would loop backwards. */
export function ringOf(diagram: Diagram): DiagramLayout {
  const { length } = diagram.boxes;
  const widest = Math.max(...diagram.boxes.map(({ width }) => width));
  const radius = length < 2 ? 0 : (widest + gapAmong(length)) / 2 / Math.sin(Math.PI / length);
  const start = length === 2 ? Math.PI : -Math.PI / 2 - (length % 2 === 0 ? Math.PI / length : 0);
  const around = diagram.boxes.map(({ width, height }, index) => {
    const angle = start + (2 * Math.PI * index) / length;
    return {
      x: radius * Math.cos(angle) - width / 2,
      y: FLATNESS * radius * Math.sin(angle) - height / 2,
      width,
      height,
    };
  });
  const { x, y, width, height } = bounds(around);
  const boxes = around.map((box) => ({ ...box, x: Math.round(box.x - x), y: Math.round(box.y - y) }));
  return { width, height, boxes, arrows: diagram.arrows.map(([from, to]) => arrowBetween(boxes[from]!, boxes[to]!)) };
}

function arrowBetween(from: Box, to: Box): Arrow {
  const [[x0, y0], [x1, y1]] = [middleOf(from), middleOf(to)];
  const distance = Math.hypot(x1 - x0, y1 - y0);
  const [dx, dy] = [(x1 - x0) / distance, (y1 - y0) / distance];
  const aside = { x: -dy * LANE, y: dx * LANE };
  /** How far the lane runs inside a box, from beside its middle. */
  const inside = ({ width, height }: Box, sign: number) =>
    Math.min(
      (width / 2 - Math.sign(sign * dx) * aside.x) / Math.abs(dx),
      (height / 2 - Math.sign(sign * dy) * aside.y) / Math.abs(dy),
    );
  const [leaves, arrives] = [inside(from, 1), distance - inside(to, -1) - 1];
  const at = (along: number): Point => [x0 + dx * along + aside.x, y0 + dy * along + aside.y];
  const third = (arrives - HEAD - leaves) / 3;
  return { points: [0, 1, 2, 3].map((step) => at(leaves + step * third)), tip: at(arrives) };
}
