import type { ApiReply } from '../../../shared/api/api.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { nearestInvolvement } from '../../index/readers/involvements.ts';
import type { Trace } from '../../index/trace.ts';
import { catalogOf, subtreeOf } from '../../index/trace-cache.ts';

/** A part of a node shares the node's trouble, and a job has that of its nodes. */
export function nearestTrouble(trace: Trace, entity: EntityId, time: Millis): ApiReply<'nearestTrouble'> {
  const catalog = catalogOf(trace);
  let holder = catalog.get(entity);
  while (holder && holder.role !== 'node') holder = catalog.get(holder.parent ?? '');
  return nearestInvolvement(trace, [...subtreeOf(trace, holder?.entity ?? entity)], entity, time) ?? null;
}
