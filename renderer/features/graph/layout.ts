import { replaceEqualDeep } from '@tanstack/react-query';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { afterDrawing } from '../../api/drawing.ts';
import type { HostedNodes } from '../../session/placement.ts';
import type { LinkEntry, Trace } from '../../session/trace.ts';
import {
  type Arrow,
  arrowHead,
  type Box,
  bounds,
  cornersOn,
  curveOn,
  middleOfCurve,
  moved,
  type Point,
} from './geometry.ts';
import { type GroupLayout, type GroupLinks, layOutGroup, type NodeShape } from './group-layout.ts';
import { directArrow, layOutHost } from './host-layout.ts';
import { LABEL_FONT } from './labels.ts';
import { placedGroups } from './reruns.ts';
import { type Crossing, stack } from './stacking.ts';
import { isExpanded } from './view.ts';

/** In milliseconds: how long laying out may keep the page's thread at a time. */
const TIME_SLICE = 6;
/** While there is no graph to use yet, the frames in between would only put it off. */
const FIRST_TIME_SLICE = 80;
/** A layout with more groups and nodes is drawn only where it is in view, and from far out as a sketch. */
const MOST_DRAWN_WHOLE = 150;

export interface GroupShape extends Box, Pick<GroupLayout, 'entry' | 'title' | 'collapsed' | 'members' | 'nodes'> {
  column: number;
  /** The group whose place it has. */
  place: EntityId;
  /** Those that start in it. */
  links: LinkShape[];
}

export interface LinkShape {
  entry: LinkEntry;
  path: string;
  head: string;
  tip: Point;
  /** Where its badges go. */
  middle: Point;
  /** Around all of it. */
  reach: Box;
  /** Of its way between two groups. */
  detour?: Box;
}

/** What the user has chosen. */
export interface Plan {
  toggled: ReadonlySet<EntityId>;
  placement: HostedNodes[] | null;
  arrangement: number;
  /** Of groups that share a place, those to draw. */
  runs: EntityId[];
}

/** Where everything that the trace ever holds is drawn. The cursor only chooses among reruns. */
export interface Layout extends Plan {
  groups: GroupShape[];
  nodes: NodeShape[];
  links: LinkShape[];
  /** Of each group, node and link that is drawn. A node that a collapsed group hides has the group's. */
  boxes: Map<EntityId, Box>;
  /** Null when there is nothing to draw. */
  extent: Box | null;
}

export function isLarge({ groups, nodes }: Layout): boolean {
  return groups.length + nodes.length > MOST_DRAWN_WHOLE;
}

interface Work {
  /** Groups keep the columns that they had in this. */
  previous: Layout | null;
  signal: AbortSignal;
  onProgress(done: number, total: number): void;
}

export async function layOut(trace: Trace, plan: Plan, work: Work): Promise<Layout> {
  await Promise.all([document.fonts.load(LABEL_FONT), afterDrawing()]);
  const made = await (plan.placement ? byHost(trace, plan, work) : byGroup(trace, plan, work));
  const links = keptFrom(work.previous?.links, made.links);
  const leaving = Map.groupBy(links, ({ entry }) => entry.link.from);
  for (const group of made.groups) group.links = group.members.flatMap(({ entity }) => leaving.get(entity) ?? []);
  const groups = keptFrom(work.previous?.groups, made.groups);
  const boxes = boxesOf(groups);
  for (const { entry, middle } of links) boxes.set(entry.entity, around(middle));
  const extent = groups.length > 0 ? bounds([...groups, ...links.flatMap(({ detour }) => detour ?? [])]) : null;
  return { ...plan, groups, nodes: groups.flatMap(({ nodes }) => nodes), links, boxes, extent };
}

/** A shape that is as it was stays the same object, and so is not drawn again. */
function keptFrom<Shape extends { entry: { entity: EntityId } }>(before: Shape[] = [], shapes: Shape[]): Shape[] {
  const earlier = new Map(before.map((shape) => [shape.entry.entity, shape]));
  return shapes.map((shape) => replaceEqualDeep(earlier.get(shape.entry.entity), shape));
}

async function byGroup(trace: Trace, plan: Plan, work: Work) {
  const placed = placedGroups(trace, plan.runs);
  const entries = placed.map(({ entry }) => entry);
  const indices = new Map(entries.map(({ entity }, index) => [entity, index]));
  const groupOf = (node: EntityId) => indices.get(trace.groupOf(node)!.entity);
  const ends = trace.links.flatMap((entry) => {
    const [from, to] = [groupOf(entry.link.from), groupOf(entry.link.to ?? entry.link.from)];
    return from === undefined || to === undefined ? [] : [{ entry, from, to }];
  });
  const touching = entries.map((): GroupLinks => ({ inner: [], incoming: [], outgoing: [] }));
  for (const { entry, from, to } of ends) {
    touching[from]![from === to ? 'inner' : 'outgoing'].push(entry);
    if (from !== to) touching[to]!.incoming.push(entry);
  }
  const layouts = await inTurn(entries, work, (entry, index) =>
    layOutGroup(trace, entry, touching[index]!, plan.toggled, isExpanded(entry, plan.toggled)),
  );

  const crossings = ends
    .filter(({ from, to }) => from !== to)
    .map(({ entry, from, to }) => {
      const exit = layouts[from]!.arrows.get(entry.entity)!;
      const entrance = layouts[to]!.arrows.get(entry.entity)!;
      return { entry, from, to, exit, entrance, leavesAt: exit.points.at(-1)![1], entersAt: entrance.points[0]![1] };
    });
  const places = placed.map(({ place }) => place);
  const { groups, routes } = stacked(layouts, crossings, plan, work, places);
  const links = [
    ...ends.flatMap(({ entry, from, to }) => {
      const arrow = from === to && layouts[from]!.arrows.get(entry.entity);
      return arrow ? [linkShape(entry, moved(arrow, groups[from]!))] : [];
    }),
    ...crossings.map(({ entry, from, to, exit, entrance }, index) =>
      crossingShape(entry, moved(exit, groups[from]!), routes[index]!, moved(entrance, groups[to]!)),
    ),
  ];
  return { groups, links };
}

async function byHost(trace: Trace, plan: Plan, work: Work) {
  const layouts = await inTurn(plan.placement!, work, (placed) =>
    layOutHost(trace, placed, plan.toggled, isExpanded(placed.host, plan.toggled)),
  );
  const { groups } = stacked(layouts, [], plan, work);
  const boxes = boxesOf(groups);
  const links = trace.links.flatMap((entry) => {
    const [from, to] = [boxes.get(entry.link.from), boxes.get(entry.link.to ?? '')];
    return from && to && from !== to ? [linkShape(entry, directArrow(from, to))] : [];
  });
  return { groups, links };
}

/** Lets the page draw and answer keys in between, and stops as soon as the layout is no longer wanted. */
async function inTurn<Item>(items: Item[], work: Work, layOutOne: (item: Item, index: number) => Promise<GroupLayout>) {
  const layouts: GroupLayout[] = [];
  let sliceEnd = performance.now() + (work.previous ? TIME_SLICE : FIRST_TIME_SLICE);
  for (const [index, item] of items.entries()) {
    work.signal.throwIfAborted();
    layouts.push(await layOutOne(item, index));
    if (performance.now() < sliceEnd) continue;
    await new Promise((resolve) => setTimeout(resolve));
    work.signal.throwIfAborted();
    work.onProgress(layouts.length, items.length);
    sliceEnd = performance.now() + TIME_SLICE;
  }
  return layouts;
}

function stacked(
  layouts: GroupLayout[],
  crossings: Crossing[],
  { arrangement }: Plan,
  { previous }: Work,
  places = layouts.map(({ entry }) => entry.entity),
) {
  const before = previous?.arrangement === arrangement ? previous.groups : [];
  const columnsBefore = new Map(before.map(({ place, column }) => [place, column]));
  const kept = places.map((place) => columnsBefore.get(place));
  const { corners, columns, routes } = stack(layouts, crossings, kept);
  const groups = layouts.map(({ arrows: _arrows, ...group }, index): GroupShape => {
    const [x, y] = corners[index]!;
    const nodes = group.nodes.map((node) => ({ ...node, x: node.x + x, y: node.y + y }));
    return { ...group, x, y, column: columns[index]!, place: places[index]!, nodes, links: [] };
  });
  return { groups, routes };
}

function boxesOf(groups: GroupShape[]): Map<EntityId, Box> {
  const boxes = new Map<EntityId, Box>();
  for (const group of groups) {
    for (const { entity } of [group.entry, ...group.members]) boxes.set(entity, group);
    for (const node of group.nodes) boxes.set(node.entry.entity, node);
  }
  return boxes;
}

function around([x, y]: Point): Box {
  return { x: x - 10, y: y - 10, width: 20, height: 20 };
}

function linkShape(entry: LinkEntry, { points, tip }: Arrow): LinkShape {
  const path = `M${points[0]}${curveOn(points)}`;
  const reach = bounds(points.map(around));
  return { entry, path, head: arrowHead(points.at(-1)!, tip), tip, middle: middleOfCurve(points), reach };
}

function crossingShape(entry: LinkEntry, exit: Arrow, route: Point[], entrance: Arrow): LinkShape {
  const between = cornersOn([exit.points.at(-1)!, ...route, entrance.points[0]!]);
  const [right, under] = route[1]!;
  return {
    ...linkShape(entry, entrance),
    path: `M${exit.points[0]}${curveOn(exit.points)}${between}${curveOn(entrance.points)}`,
    middle: [(right + route[2]![0]) / 2, under],
    reach: bounds([...exit.points, ...route, ...entrance.points].map(around)),
    detour: bounds(route.map(around)),
  };
}
