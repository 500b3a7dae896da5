import { type CatalogEntry, entryAt } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { isCollected, type Role } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';

/** As it was known at a time. */
export function entryIn(trace: Trace, entity: EntityId, time: Millis): CatalogEntry | undefined {
  const entry = trace.entry(entity);
  return entry && entryAt(entry, time);
}

export const nameAt = (trace: Trace, entity: EntityId, time: Millis) => entryIn(trace, entity, time)?.name ?? entity;

/** The entry under each name that its id has had. */
export function namesOver(entry: CatalogEntry): CatalogEntry[] {
  return [...(entry.earlier ?? []).map(({ until }) => entryAt(entry, until - 1)), entry];
}

/** Itself and all above it, nearest first. */
export function ancestryOf(trace: Trace, entity: EntityId | null | undefined): EntityId[] {
  const ancestry: EntityId[] = [];
  for (let each = entity; each; each = trace.entry(each)?.parent) ancestry.push(each);
  return ancestry;
}

/** The node, host or group that its metrics are collected with. */
export function holderOf(trace: Trace, entity: EntityId): EntityId {
  let entry = trace.entry(entity);
  while (entry && !isCollected(trace.vocabulary, entry.kind))
    entry = entry.parent ? trace.entry(entry.parent) : undefined;
  return entry?.entity ?? entity;
}

/** The children that an entity ever has in one role. */
export function childrenIn(trace: Trace, parent: EntityId, role: Role): CatalogEntry[] {
  return trace.children(parent).filter((child) => child.role === role);
}

export const isPort = ({ role }: Pick<CatalogEntry, 'role'>) => role === 'input' || role === 'output';

/** Those that count what an entity takes in or sends: its ports or, if it has none, itself. */
export function countersIn(trace: Trace, entity: EntityId, side: 'input' | 'output'): CatalogEntry[] {
  return trace.children(entity).some(isPort) ? childrenIn(trace, entity, side) : [trace.entry(entity) ?? []].flat();
}

/** With their ends as they were at a time. */
export function linksFrom(trace: Trace, node: EntityId, time: Millis): CatalogEntry[] {
  return countersIn(trace, node, 'output')
    .flatMap(({ entity }) => childrenIn(trace, entity, 'link'))
    .map((link) => entryAt(link, time));
}
