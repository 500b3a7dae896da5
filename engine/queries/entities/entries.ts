import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { hasPorts, type Role } from '../../../shared/model/vocabulary.ts';
import type { Trace } from '../../index/trace.ts';
import { childrenOf } from '../../index/trace-cache.ts';

/** The children that an entity ever has in one role. */
export function childrenIn(trace: Trace, parent: EntityId, role: Role): CatalogEntry[] {
  return (childrenOf(trace).get(parent) ?? []).filter((child) => child.role === role);
}

/** Those that count what an entity takes in or sends: its ports or, in a system without any, itself. */
export function countersIn(trace: Trace, entity: EntityId, side: 'input' | 'output'): CatalogEntry[] {
  return hasPorts(trace.vocabulary) ? childrenIn(trace, entity, side) : [trace.entry(entity) ?? []].flat();
}

export function linksFrom(trace: Trace, node: EntityId): CatalogEntry[] {
  return countersIn(trace, node, 'output').flatMap(({ entity }) => childrenIn(trace, entity, 'link'));
}
