import { useMemo } from 'react';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { useFiringAlerts } from '../../session/live.ts';
import { type SessionState, sessionState, useShallowSession } from '../../session/session.ts';
import { causesIn } from '../incidents/causes.ts';
import type { Detail } from './camera.ts';
import { attentionIn, standIn } from './drawn.ts';
import { GroupFrame, GroupTitle } from './Group.tsx';
import { type Box, overlaps } from './geometry.ts';
import { Link, LinkBadges } from './Link.tsx';
import { type GroupShape, isLarge, type Layout } from './layout.ts';
import { Node } from './Node.tsx';
import { Rates } from './Rates.tsx';
import { Sketch } from './Sketch.tsx';
import type { Involvement, Spotlight } from './spotlight.ts';

/** Between hosts, the links of an answer that involves more would be a tangle. */
const LARGEST_ANSWER_LINKED = 30;

interface ShapesProps {
  layout: Layout;
  spotlight: Spotlight | null;
  detail: Detail;
  titled: boolean;
  /** What to draw of a large layout; all of it if null. */
  area: Box | null;
}

export function Shapes({ layout, spotlight, detail, titled, area }: ShapesProps) {
  const large = isLarge(layout);
  const sketched = large && detail === 'far';
  // Between hosts links run every way, and all of them would hide all else.
  const fewLinks = sketched || layout.placement !== null;
  const placed = useShallowSession(({ trace, selection, scene }) => {
    // An answer shows them in its own way.
    const host = !spotlight && trace.enclosing(selection, 'host');
    return host ? trace.nodesOn(host, scene).map(({ entity }) => entity) : [];
  });
  const notable = useShallowSession((state) => (fewLinks ? notableIn(state, layout) : []));
  const alerting = useAlerting(layout);
  const involvedGroups = useMemo(
    () => new Map(layout.groups.map((group) => [group.entry.entity, involvementOf(group, spotlight)])),
    [layout, spotlight],
  );

  return useMemo(() => {
    const hosted = new Set(layout.placement ? [] : placed);
    const linked =
      layout.placement && (spotlight?.involved.size ?? 0) > LARGEST_ANSWER_LINKED ? [] : spotlight?.involved.keys();
    const marked = new Set([...notable, ...hosted, ...alerting, ...(linked ?? [])]);
    const inArea = (box: Box) => !large || sketched || !area || overlaps(area, box);
    const groups = layout.groups.filter(inArea);
    // A title that is too small to show still carries its group's badges.
    const headed = groups.filter(
      ({ entry: { entity } }) => titled || !sketched || marked.has(entity) || involvedGroups.get(entity),
    );
    const filled = sketched ? groups.filter(({ nodes, links }) => nodes.length + links.length > 0) : [];
    const nodes = layout.nodes.filter((node) => (sketched ? marked.has(node.entry.entity) : inArea(node)));
    const links = layout.links.filter(({ entry, reach }) => inArea(reach) && (!fewLinks || marked.has(entry.entity)));
    const propsOf = <Shape extends { entry: CatalogEntry }>(shape: Shape) => ({
      shape,
      origin: spotlight?.origin ?? '',
      involvement: involvedGroups.get(shape.entry.entity) ?? spotlight?.involved.get(shape.entry.entity),
      alerted: alerting.has(shape.entry.entity),
      near: detail === 'near',
    });
    return (
      <>
        {groups.map((shape) => (
          <GroupFrame key={shape.entry.entity} {...propsOf(shape)} />
        ))}
        {filled.map((shape) => (
          <Sketch key={shape.entry.entity} shape={shape} linked={!layout.placement} />
        ))}
        {links.map((shape) => (
          <Link key={shape.entry.entity} {...propsOf(shape)} />
        ))}
        {headed.map((shape) => (
          <GroupTitle key={shape.entry.entity} {...propsOf(shape)} />
        ))}
        {detail === 'middle' && (
          <Rates nodes={nodes.filter(({ entry }) => !spotlight || spotlight.involved.has(entry.entity))} />
        )}
        {nodes.map((shape) => (
          <Node key={shape.entry.entity} {...propsOf(shape)} hosted={hosted.has(shape.entry.entity)} />
        ))}
        {links.map((shape) => (
          <LinkBadges key={shape.entry.entity} {...propsOf(shape)} />
        ))}
      </>
    );
  }, [layout, spotlight, involvedGroups, placed, notable, alerting, detail, titled, area, large, sketched, fewLinks]);
}

/** What is drawn in full even in a sketch: all in trouble, and what the user attends to with its links. */
function notableIn(state: SessionState, { groups, placement }: Layout): EntityId[] {
  const { trace, scene, troubleUnder } = state;
  const { selected, pointed, current } = attentionIn(state);
  const notable = [selected, pointed, current, ...causesIn(state).keys()].filter((entity) => entity !== undefined);
  const isTroubled = (entry: CatalogEntry) => trace.health(entry, scene).level !== 'ok';
  for (const { nodes, links } of groups) {
    for (const { entry } of nodes) if (troubleUnder.has(entry.parent!) && isTroubled(entry)) notable.push(entry.entity);
    for (const { entry } of links) {
      const { from, to } = entry.link;
      const isNews = isTroubled(entry) && !(placement && trace.hasDeadEnd(entry, scene));
      if (from === selected || to === selected || isNews) notable.push(entry.entity);
    }
  }
  return notable;
}

/** What an alert is firing on, and the collapsed groups that hide such. */
function useAlerting({ groups }: Layout): Set<EntityId> {
  const alerts = useFiringAlerts();
  return useMemo(() => {
    const { trace } = sessionState();
    const alerting = new Set(alerts.flatMap(({ subject }) => standIn(trace, subject?.entity) ?? []));
    const nodes = new Set([...alerting].map((entity) => trace.enclosing(entity, 'node')?.entity));
    for (const { entry, collapsed, members } of groups)
      if (collapsed && members.some(({ entity }) => nodes.has(entity))) alerting.add(entry.entity);
    return alerting;
  }, [alerts, groups]);
}

/** An answer knows nothing of how nodes are placed, so a host borrows from its nodes here. */
function involvementOf({ entry, members }: GroupShape, spotlight: Spotlight | null): Involvement | undefined {
  if (!spotlight || entry.role !== 'host') return undefined;
  if (entry.entity === spotlight.host) return { hop: 0 };
  const involved = members.flatMap(({ entity }) => spotlight.involved.get(entity) ?? []);
  const [nearest] = involved.sort((one, other) => (one.hop ?? Number.MAX_VALUE) - (other.hop ?? Number.MAX_VALUE));
  return nearest && { ...nearest, borrowed: true };
}
