import type { ApiReply } from '../../../shared/api/api.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { catalogOf, subtreeOf } from '../../index/trace-cache.ts';

/** A part of a node shares the node's trouble, and a job has that of its nodes. To report another's trouble comes last. */
export function nearestTrouble(trace: Trace, entity: EntityId, time: Millis): ApiReply<'nearestTrouble'> {
  const catalog = catalogOf(trace);
  let holder = catalog.get(entity);
  while (holder && holder.role !== 'node') holder = catalog.get(holder.parent ?? '');
  const entities = JSON.stringify([...subtreeOf(trace, holder?.entity ?? entity)]);
  const nearest = trace.db.prepare<object, { entity: EntityId; time: Millis }>(
    `SELECT entity, spell.start AS time FROM involvements AS spell JOIN incidents ON id = incident
     WHERE confirmed AND entity IN (SELECT value FROM json_each(:entities))
     ORDER BY effect = 'reporting', max(spell.start - :time, :time - coalesce(spell.end, :time), 0), entity != :entity, spell.start LIMIT 1`,
  );
  return nearest.get({ entities, entity, time }) ?? null;
}
