import type { EventKind } from '../../../shared/model/events.ts';
import type { Attributes, EntityId } from '../../../shared/model/snapshot.ts';
import { roleOf } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';

/** How an entity stood from one snapshot on. */
export interface Standing {
  time: Millis;
  /** Null while it is absent. */
  attributes: Attributes | null;
  restarted: boolean;
  /** It was there when the trace began. */
  initial: boolean;
}

interface Row {
  time: Millis;
  entity: EntityId;
  kind: EventKind;
  field: string | null;
  after: string | null;
  members: string | null;
}

/** The standings of one job and all in it, or of all jobs, from the first captures and the index alone. */
export function historiesOf(trace: Trace, only?: EntityId): Map<EntityId, Standing[]> {
  const histories = new Map<EntityId, Standing[]>();
  const rows = changesIn(trace, only);
  const arrivals = new Map<EntityId, Millis>();
  for (const { kind, time, members } of rows.toReversed())
    if (kind === 'arrived') for (const entity of Object.keys(JSON.parse(members!))) arrivals.set(entity, time);

  // Each sort of capture shows something for the first time, without an event.
  const firsts = trace.db.prepare<[], Millis>('SELECT min(time) FROM snapshots GROUP BY scope ORDER BY 1').pluck();
  for (const time of firsts.all()) {
    const groups = trace.reader
      .worldAt(time)
      .root.children.filter(
        ({ entity, kind }) => roleOf(trace.vocabulary, kind) === 'group' && entity === (only ?? entity),
      );
    for (const { entity, attributes } of groups.flatMap((group) => group.subtree())) {
      const first = histories.get(entity)?.[0];
      if (first) first.attributes = { ...attributes, ...first.attributes };
      else if (time < (arrivals.get(entity) ?? Number.POSITIVE_INFINITY))
        histories.set(entity, [{ time, attributes, restarted: false, initial: true }]);
    }
  }

  const standingAt = (entity: EntityId, time: Millis): Standing => {
    const history = histories.get(entity) ?? histories.set(entity, []).get(entity)!;
    const last = history.at(-1);
    if (last?.time !== time)
      history.push({ time, attributes: last?.attributes ?? null, restarted: false, initial: false });
    return history.at(-1)!;
  };
  for (const { time, entity, kind, field, after, members } of rows) {
    for (const [member, attributes] of Object.entries<Attributes>(JSON.parse(members ?? '{}')))
      standingAt(member, time).attributes = kind === 'arrived' ? attributes : null;
    if (members !== null) continue;
    const standing = standingAt(entity, time);
    standing.attributes = { ...standing.attributes, [field!]: after ?? '' };
    standing.restarted ||= kind === 'restarted';
  }
  return histories;
}

function changesIn(trace: Trace, only: EntityId | undefined): Row[] {
  const { state, reason, launch, host } = trace.vocabulary.fields;
  const entities = trace
    .catalog()
    .filter(({ role }) => role === 'group' || role === 'node')
    .flatMap(({ entity, parent }) => (only === undefined || only === entity || only === parent ? entity : []));
  return trace.db
    .prepare<object, Row>(
      `SELECT time, entity, kind, field, after, members FROM events
       WHERE (kind IN ('arrived', 'departed', 'restarted') OR kind = 'changed' AND field IN (:state, :reason, :launch, :host))
       AND entity IN (SELECT value FROM json_each(:entities))
       ORDER BY seq`,
    )
    .all({ state, reason, launch, host, entities: JSON.stringify(entities) });
}
