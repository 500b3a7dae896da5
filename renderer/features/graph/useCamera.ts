import { type RefObject, useLayoutEffect, useRef, useState } from 'react';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { maxBy } from '../../../shared/text/numbers.ts';
import { openFirst } from '../../api/drawing.ts';
import { type CameraMove, sessionState, updateSession, useSession } from '../../session/session.ts';
import { Camera } from './camera.ts';
import { type Box, bounds, middleOf } from './geometry.ts';
import { isLarge, type Layout } from './layout.ts';
import type { Spotlight } from './spotlight.ts';
import { isCurrent } from './useLayout.ts';
import { graphView, setExpanded } from './view.ts';

/** For one answer. Those further from the cause stay collapsed, and show their nearest hop. */
const MOST_GROUPS_OPENED = 8;

/** Carries out the moves that other panels ask for. */
export function useCamera(
  frame: RefObject<HTMLElement | null>,
  layout: Layout | undefined,
  spotlight: Spotlight | null | undefined,
): Camera | undefined {
  const [camera, setCamera] = useState<Camera>();
  const shown = useRef<Layout>(null);
  const move = useSession((state) => state.camera);
  const startsCollapsed = graphView.use((view) => view.startsCollapsed);

  useLayoutEffect(() => {
    const made = new Camera(frame.current!);
    setCamera(made);
    if (!startsCollapsed) return;
    // The cause's group is laid out while its answer is on the way.
    openGroupsFor(sessionState().camera ?? { to: 'beginning' });
    return made.watch(openFirst());
  }, [frame, startsCollapsed]);

  useLayoutEffect(() => {
    if (!camera || !layout) return;
    if (shown.current) holdStill(camera, shown.current, layout);
    shown.current = layout;
    camera.heavy = isLarge(layout);
    // To draw all of a large graph first would only put its answer off.
    if (!camera.placed && layout.extent && startsCollapsed && sessionState().camera?.to !== 'answer')
      camera.fit(layout.extent);
    camera.draw();
  }, [camera, layout, startsCollapsed]);

  useLayoutEffect(() => {
    if (!camera || !move || !layout?.extent || (move.to === 'answer' && spotlight === undefined)) return;
    if (move.to !== 'zoom' && move.to !== 'pan') {
      openGroupsFor(move, spotlight);
      if (!isCurrent(layout)) return;
    }
    camera.measure();
    carryOut(move, camera, layout, layout.extent, spotlight);
    updateSession({ camera: null });
  }, [camera, move, layout, spotlight]);

  return camera;
}

/** Keeps in place what was just expanded or collapsed, or else the group at the middle of the view. */
function holdStill(camera: Camera, before: Layout, after: Layout): void {
  const [x, y] = middleOf(camera.viewport.visible);
  const nearest = maxBy(
    before.groups.filter(({ entry }) => after.boxes.has(entry.entity)),
    (group) => -Math.hypot(middleOf(group)[0] - x, middleOf(group)[1] - y),
  );
  const [anchor = nearest?.entry.entity] = before.toggled.symmetricDifference(after.toggled);
  const [from, to] = [before, after].map(({ boxes }) => boxes.get(anchor ?? ''));
  if (from && to && (from.x !== to.x || from.y !== to.y)) camera.panBy(from.x - to.x, from.y - to.y);
}

/** Where groups start collapsed, going to something opens the groups that hide it. */
function openGroupsFor(move: CameraMove, spotlight?: Spotlight | null): void {
  const { startsCollapsed, placement } = graphView.get();
  if (!startsCollapsed || placement || (move.to !== 'answer' && move.to !== 'entity')) return;
  const { trace, selection } = sessionState();
  const wanted = move.to === 'entity' ? [move.entity] : [...(spotlight?.involved.keys() ?? [selection])];
  const groups = wanted.flatMap((entity) => trace.enclosing(trace.entry(entity)?.parent ?? null, 'group') ?? []);
  setExpanded([...new Set(groups)].slice(0, MOST_GROUPS_OPENED), true);
}

function carryOut(move: CameraMove, camera: Camera, layout: Layout, extent: Box, spotlight?: Spotlight | null): void {
  if (move.to === 'zoom') camera.zoomBy(move.factor);
  else if (move.to === 'pan') camera.panBy(move.x / camera.scale, move.y / camera.scale);
  else if (move.to === 'everything' || (move.to === 'beginning' && camera.placed)) camera.fit(extent);
  else if (move.to === 'beginning') camera.frame([{ ...extent, width: 1, height: 1 }, extent], extent);
  else if (move.to === 'answer' && spotlight?.involved.size) {
    const detours = layout.links.flatMap(({ entry, detour }) => (spotlight.involved.has(entry.entity) && detour) || []);
    const groups = layout.groups.filter(({ entry }) => spotlight.involved.has(entry.entity));
    camera.frame(involvedBoxes(layout, spotlight), extent, [...detours, ...groups]);
  } else {
    const boxes = boxesOf(layout, move.to === 'entity' ? move.entity : sessionState().selection);
    if (boxes.length > 1) camera.frame(boxes, extent);
    else if (boxes[0] && !camera.placed) camera.frame(boxes, extent, [extent]);
    else if (boxes[0]) camera.reveal(boxes[0], extent);
    else camera.fit(extent);
  }
}

/** Where an entity shows: as itself, as the collapsed group around it or, if the graph is not grouped so, as its nodes. */
function boxesOf({ boxes }: Layout, entity: EntityId | null): Box[] {
  const { trace, scene } = sessionState();
  const host = trace.enclosing(entity, 'host');
  const members = host ? trace.nodesOn(host, scene) : trace.children(entity ?? '', 'node');
  const isDrawn = boxes.has(host?.entity ?? entity ?? '');
  const entities = isDrawn || members.length === 0 ? [entity] : members.map((node) => node.entity);
  return entities.flatMap((each) =>
    trace
      .lineage(each)
      .flatMap((entry) => boxes.get(entry.entity) ?? [])
      .slice(0, 1),
  );
}

/** Nearest to the cause first, with room for badges. */
export function involvedBoxes(layout: Layout, { involved }: Spotlight): Box[] {
  const open = new Set(layout.groups.filter(({ collapsed }) => !collapsed).map(({ entry }) => entry.entity));
  const boxes = [...involved.keys()].flatMap((entity) => (open.has(entity) ? [] : (layout.boxes.get(entity) ?? [])));
  const withBadges = boxes.map((box) => bounds([box, { ...box, x: box.x - 8, y: box.y - 44 }]));
  return withBadges.length > 0 ? withBadges : [layout.extent!];
}
