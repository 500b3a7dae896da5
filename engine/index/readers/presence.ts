import type { Effect } from '../../../shared/model/incidents.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../trace.ts';

/** When each of these came and went, in order. */
export function arrivalsAndDepartures({ db }: Trace, entities: EntityId[]) {
  return db
    .prepare<[string], { entity: EntityId; time: Millis; kind: 'arrived' | 'departed' }>(
      `SELECT entity, time, kind FROM events WHERE subject IN (SELECT value FROM json_each(?))
       AND entity = subject AND kind IN ('arrived', 'departed') ORDER BY seq`,
    )
    .all(JSON.stringify(entities));
}

/** When each entity was the cause or a victim of an incident. */
export function timesInIncidents({ db }: Trace) {
  return db
    .prepare<[], { entity: EntityId; effect: Effect | 'cause'; start: Millis; end: Millis | null }>(
      'SELECT entity, effect, involvements.start, involvements.end FROM involvements JOIN incidents ON id = incident WHERE confirmed',
    )
    .all();
}
