import { maxBy } from '../../../shared/text/numbers.ts';
import { type Box, bounds, contains, overlaps, type Size } from './geometry.ts';

/** The point at the middle of the view, and the scale. */
export interface View {
  x: number;
  y: number;
  scale: number;
}

/** Below this, names are too small to read. */
export const READABLE_SCALE = 0.54;
/** For when not everything fits anyway. */
const EASY_SCALE = 0.62;
const LARGEST_FITTED_SCALE = 1.1;
/** In pixels of the screen. */
const MARGIN = 14;
/** About what the lower panel takes as it unfolds, in pixels. */
const KEPT_FREE = 150;

function scaleToFit(box: Box, size: Size): number {
  const scale = Math.min((size.width - 2 * MARGIN) / box.width, (size.height - 2 * MARGIN) / box.height);
  return Math.min(LARGEST_FITTED_SCALE, scale);
}

export function fitting(box: Box, size: Size): View {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2, scale: scaleToFit(box, size) };
}

/** Takes in as many of the boxes as can be read at once, those listed first before the rest, and `extras` last. */
export function readable(boxes: Box[], size: Size, extras: Box[] = []): View {
  const whole = [[...boxes, ...extras], boxes]
    .map((wanted) => fitting(bounds(wanted), size))
    .find(({ scale }) => scale >= READABLE_SCALE);
  if (whole) return whole;
  let taken = boxes[0]!;
  for (const box of boxes) {
    const wider = bounds([taken, box]);
    if (scaleToFit(wider, size) >= EASY_SCALE) taken = wider;
  }
  return { ...fitting(taken, size), scale: EASY_SCALE };
}

/**
 * Shifts a view that looks past the edge of `extent` on one side while it cuts off the other. Spare height is left
 * below, which is where panels take it from, so that they cover nothing and the graph need not move.
 */
export function keptWithin(view: View, extent: Box, size: Size): View {
  const along = (middle: number, start: number, length: number, room: number) => {
    const half = (room / 2 - MARGIN) / view.scale;
    return 2 * half >= length ? start + length / 2 : Math.min(start + length - half, Math.max(start + half, middle));
  };
  const spare = Math.max(0, size.height - 2 * MARGIN - extent.height * view.scale);
  return {
    x: along(view.x, extent.x, extent.width, size.width),
    y: along(view.y, extent.y, extent.height, size.height) + Math.min(spare, KEPT_FREE) / 2 / view.scale,
    scale: view.scale,
  };
}

/** The room for the graph. Unless all of `extent` is in view, the minimap covers its lower right `corner`. */
export interface Room {
  size: Size;
  corner: Size;
  extent: Box;
}

export function isSeen(box: Box, visible: Box, { size, corner, extent }: Room): boolean {
  const scale = size.width / visible.width;
  const [width, height] = [corner.width / scale, corner.height / scale];
  const covered = { x: visible.x + visible.width - width, y: visible.y + visible.height - height, width, height };
  return contains(visible, box) && (contains(visible, extent) || !overlaps(covered, box));
}

/** The view for all of the room, or for what is beside or above the minimap if more of the boxes are seen in that. */
export function uncovering(boxes: Box[], room: Room, viewFor: (size: Size) => View): View {
  const { size, corner, extent } = room;
  const leaving = (right: number, below: number): View => {
    const rest = { width: size.width - right, height: size.height - below };
    const { x, y, scale } = keptWithin(viewFor(rest), extent, rest);
    return { x: x + right / 2 / scale, y: y + below / 2 / scale, scale };
  };
  return maxBy([leaving(0, 0), leaving(corner.width, 0), leaving(0, corner.height)], ({ x, y, scale }) => {
    const [width, height] = [size.width / scale, size.height / scale];
    const visible = { x: x - width / 2, y: y - height / 2, width, height };
    return boxes.filter((box) => isSeen(box, visible, room)).length;
  })!;
}
