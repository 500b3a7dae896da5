import type { Flows } from '../../../shared/model/flows.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Trace } from '../../session/trace.ts';
import { amount } from '../../ui/format.ts';
import type { Layout } from './layout.ts';
import type { Heat } from './view.ts';

/** Above step 0, which is for nought. */
export const HEAT_STEPS = 5;

export function ratesOf({ groups }: Layout, flows: Flows): Map<EntityId, number> {
  const drawn = groups.flatMap(({ members, links }) => [...members, ...links.map(({ entry }) => entry)]);
  return known(drawn.map(({ entity }) => [entity, flows.rateOf(entity)]));
}

/** A node has that of the worst link into it, since it is the receiver that holds a link up. */
export function congestionOf({ links }: Trace, flows: Flows): Map<EntityId, number> {
  const values = known(links.map(({ entity }) => [entity, flows.of(entity).congestion]));
  for (const { entity, link } of links) {
    if (link.to && values.has(entity)) values.set(link.to, Math.max(values.get(entity)!, values.get(link.to) ?? 0));
  }
  return values;
}

function known(values: [EntityId, number | undefined][]): Map<EntityId, number> {
  return new Map(values.filter((pair): pair is [EntityId, number] => pair[1] !== undefined));
}

/** The scale ends at a round number, so that noise seldom moves it. A group has the heat of its hottest node. */
export function heatOf(values: Map<EntityId, number>, unit: string, { groups }: Layout) {
  const highest = values.values().reduce((a, b) => Math.max(a, b), 0);
  const magnitude = 10 ** Math.floor(Math.log10(highest || 1));
  const top = unit === '%' ? 100 : magnitude * ([1, 2, 3, 5].find((factor) => factor * magnitude >= highest) ?? 10);
  const heatFor = (value: number): Heat => ({
    step: Math.max(0, Math.min(HEAT_STEPS, Math.ceil((HEAT_STEPS * value) / top))),
    get text() {
      return amount(value, unit);
    },
  });
  const heat = new Map([...values].map(([entity, value]) => [entity, heatFor(value)]));
  for (const { entry, members } of groups) {
    const within = members.flatMap(({ entity }) => values.get(entity) ?? []);
    if (within.length > 0) heat.set(entry.entity, heatFor(Math.max(...within)));
    else heat.delete(entry.entity);
  }
  return { heat, top };
}
