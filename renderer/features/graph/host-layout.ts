import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { HostedNodes } from '../../session/placement.ts';
import type { Trace } from '../../session/trace.ts';
import type { Arrow, Box, Point } from './geometry.ts';
import { closedGroup, type GroupLayout, NODE_HEIGHT, nodeShape, PADDING, TITLE_HEIGHT } from './group-layout.ts';

const GAP = { across: 34, down: 22 };
/** Columns for each row, since a node is wider than it is high. */
const GRID_SHAPE = 0.6;
const ARROW_HEAD = 7;

/** A host's nodes belong to many flows, so they stand in a grid, those of one group together. */
export async function layOutHost(
  trace: Trace,
  { host, nodes: members }: HostedNodes,
  toggled: ReadonlySet<EntityId>,
  expanded: boolean,
): Promise<GroupLayout> {
  const closed = closedGroup(host, members);
  if (!expanded || members.length === 0) return closed;

  const nodes = await Promise.all(members.map((node) => nodeShape(trace, node, toggled.has(node.entity))));
  const columns = Math.ceil(Math.sqrt(GRID_SHAPE * nodes.length));
  const starts = (count: number, first: number, length: (line: number) => number) => {
    const result = [first];
    for (let line = 0; line < count; line++) result.push(result[line]! + length(line));
    return result;
  };
  const lefts = starts(columns, PADDING, (column) => {
    return GAP.across + Math.max(...nodes.filter((_, index) => index % columns === column).map(({ width }) => width));
  });
  const tops = starts(Math.ceil(nodes.length / columns), TITLE_HEIGHT + PADDING, (row) => {
    return GAP.down + Math.max(...nodes.slice(row * columns, (row + 1) * columns).map(({ height }) => height));
  });
  return {
    ...closed,
    collapsed: false,
    width: Math.max(closed.width, lefts.at(-1)! - GAP.across + PADDING),
    height: tops.at(-1)! - GAP.down + PADDING,
    nodes: nodes.map((node, index) => ({ ...node, x: lefts[index % columns]!, y: tops[Math.floor(index / columns)]! })),
  };
}

/** Straight across whatever lies between, from the right of one box to the left of the other. */
export function directArrow(from: Box, to: Box): Arrow {
  const start: Point = [from.x + from.width, from.y + NODE_HEIGHT / 2];
  const end: Point = [to.x - ARROW_HEAD, to.y + NODE_HEIGHT / 2];
  const pull = Math.min(120, Math.hypot(end[0] - start[0], end[1] - start[1]) / 2);
  return { points: [start, [start[0] + pull, start[1]], [end[0] - pull, end[1]], end], tip: [to.x, end[1]] };
}
