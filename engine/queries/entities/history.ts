import type { History, Phase } from '../../../shared/api/diagnostics.ts';
import type { Condition, TraceEvent } from '../../../shared/model/events.ts';
import { healthOf } from '../../../shared/model/health.ts';
import type { Attributes, EntityId } from '../../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';

type Row = Pick<TraceEvent, 'time' | 'earliest' | 'latest' | 'kind' | 'summary' | 'field' | 'before'> & {
  /** For an arrival or departure: the entity's attributes. */
  member: string | null;
};

interface Spell {
  condition: Condition;
  start: Millis;
  end: Millis | null;
}

/** An entity's states over the whole trace, from the index and one snapshot. */
export function historyOf(trace: Trace, entity: EntityId): History {
  const entry = trace.entry(entity);
  if (!entry) return { phases: [], unseenBreaks: [] };
  const { vocabulary } = trace;
  const { fields, noReason } = vocabulary;
  const events = eventsOf(trace, entity);
  const { times, states } = attributesOverTime(trace, entity, events);
  const spells = trace.db
    .prepare<[EntityId], Spell>('SELECT condition, start, end FROM conditions WHERE entity = ?')
    .all(entity);
  const moments = new Set([...times, ...spells.flatMap(({ start, end }) => [start, end ?? start])]);

  const phases: Phase[] = [];
  let previous = '';
  for (const time of [...moments].filter((each) => each >= times[0]!).sort((a, b) => a - b)) {
    const attributes = states[indexAtOrBefore(times, time)];
    const conditions = spells
      .filter(({ start, end }) => start <= time && time < (end ?? Infinity))
      .map(({ condition }) => condition);
    const health = healthOf(vocabulary, entry.kind, attributes && { attributes, conditions });
    const reason = attributes?.[fields.reason] ?? noReason;
    const standing = {
      health,
      reason: reason === noReason ? null : reason,
      launch: attributes?.[fields.launch] ?? null,
    };
    const key = JSON.stringify(standing);
    if (key !== previous) phases.push({ start: time, ...standing });
    previous = key;
  }
  const unseenBreaks = events
    .filter(({ kind }) => kind === 'reconnected')
    .map(({ time, earliest, latest, summary }) => ({ time, earliest, latest, summary }));
  return { phases, unseenBreaks };
}

export function lineageOf(trace: Trace, entity: EntityId | null | undefined): EntityId[] {
  return entity ? [entity, ...lineageOf(trace, trace.entry(entity)?.parent)] : [];
}

/** Its own, and the arrivals and departures of what holds it. */
function eventsOf(trace: Trace, entity: EntityId): Row[] {
  return trace.db
    .prepare<{ entity: EntityId; lineage: string }, Row>(
      `SELECT * FROM (
         SELECT seq, entity, time, earliest, latest, kind, summary, field, before,
           (SELECT value FROM json_each(members) WHERE key = :entity) AS member
         FROM events WHERE subject IN (SELECT value FROM json_each(:lineage))
       ) WHERE entity = :entity OR member IS NOT NULL ORDER BY seq`,
    )
    .all({ entity, lineage: JSON.stringify(lineageOf(trace, entity)) });
}

/** Undoes events from the last snapshot, since the first may not yet hold every sort of capture. */
function attributesOverTime(trace: Trace, entity: EntityId, events: Row[]) {
  const { start, end } = trace.extent();
  let attributes: Attributes | undefined = trace.reader.worldAt(end).get(entity)?.attributes;
  const after = new Map<Millis, Attributes | undefined>();
  for (const { time, kind, field, before, member } of events.toReversed()) {
    if (!after.has(time)) after.set(time, attributes);
    if (kind === 'arrived') attributes = undefined;
    else if (kind === 'departed') attributes = JSON.parse(member!);
    else if (attributes && field !== null && (kind === 'changed' || kind === 'restarted')) {
      const { [field]: _undone, ...others } = attributes;
      attributes = before === null ? others : { ...others, [field]: before };
    }
  }
  after.set(start, attributes);
  return { times: [...after.keys()].reverse(), states: [...after.values()].reverse() };
}
