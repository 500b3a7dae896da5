export type Point = [x: number, y: number];

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

export interface Arrow {
  /** Cubic Bézier segments. */
  points: Point[];
  /** Of its head, which starts at the last point. */
  tip: Point;
}

export function bounds(boxes: Box[]): Box {
  const least = (value: (box: Box) => number) => boxes.reduce((low, box) => Math.min(low, value(box)), Infinity);
  const x = least((box) => box.x);
  const y = least((box) => box.y);
  const right = -least((box) => -(box.x + box.width));
  const bottom = -least((box) => -(box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}

export function contains(outer: Box, inner: Box): boolean {
  return (
    inner.x >= outer.x &&
    inner.y >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

export function overlaps(one: Box, other: Box): boolean {
  return (
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height
  );
}

/** With a margin on each side, as a share of its size. */
export function widened({ x, y, width, height }: Box, share: number): Box {
  return {
    x: x - width * share,
    y: y - height * share,
    width: width * (1 + 2 * share),
    height: height * (1 + 2 * share),
  };
}

export function middleOf({ x, y, width, height }: Box): Point {
  return [x + width / 2, y + height / 2];
}

/** One path for many boxes. */
export function outlineOf(boxes: Box[]): string {
  return boxes.map(({ x, y, width, height }) => `M${x},${y}h${width}v${height}h${-width}z`).join('');
}

export function moved({ points, tip }: Arrow, by: { x: number; y: number }): Arrow {
  const move = ([x, y]: Point): Point => [x + by.x, y + by.y];
  return { points: points.map(move), tip: move(tip) };
}

/** Continues a path along cubic Bézier segments, from their first point. */
export function curveOn(points: Point[]): string {
  return `C${points.slice(1).join(' ')}`;
}

export function middleOfCurve(points: Point[]): Point {
  const segments = (points.length - 1) / 3;
  const [a, b, c, d] = points.slice(3 * Math.floor(segments / 2)) as [Point, Point, Point, Point];
  if (segments % 2 === 0) return a;
  const along = (axis: 0 | 1) => (a[axis] + 3 * b[axis] + 3 * c[axis] + d[axis]) / 8;
  return [along(0), along(1)];
}

const CORNER_RADIUS = 12;

/** Continues a path from the first of these points to the last, rounding the corners between. */
export function cornersOn(points: Point[]): string {
  const corners = points.slice(1, -1).map((corner, index) => {
    const towards = (other: Point): Point => {
      const distance = Math.hypot(other[0] - corner[0], other[1] - corner[1]);
      const share = Math.min(0.5, CORNER_RADIUS / distance);
      return [corner[0] + (other[0] - corner[0]) * share, corner[1] + (other[1] - corner[1]) * share];
    };
    return `L${towards(points[index]!)}Q${corner} ${towards(points[index + 2]!)}`;
  });
  return `${corners.join('')}L${points.at(-1)}`;
}

export function arrowHead([x, y]: Point, tip: Point): string {
  const angle = Math.atan2(tip[1] - y, tip[0] - x);
  const [dx, dy] = [4.5 * Math.sin(angle), 4.5 * Math.cos(angle)];
  return `M${tip}L${x + dx},${y - dy} ${x - dx},${y + dy}Z`;
}
