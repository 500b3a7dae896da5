import { LRUCache } from 'lru-cache';
import type { ApiReply } from '../../../shared/api/api.ts';
import type { History, Phase } from '../../../shared/api/diagnostics.ts';
import { topOf } from '../../../shared/model/coverage.ts';
import { healthOf } from '../../../shared/model/health.ts';
import { applyEvent, reversed, touchedBy } from '../../../shared/model/replay.ts';
import type { Version } from '../../../shared/model/runs.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis } from '../../../shared/text/time.ts';
import { conditionsOfEntity, holdingAt } from '../../index/readers/conditions.ts';
import { changesOf, reconnectionsOf } from '../../index/readers/events.ts';
import { nearestInvolvement } from '../../index/readers/involvements.ts';
import type { Trace } from '../../index/trace.ts';
import { subtreeOf, untilChanged } from '../../index/trace-cache.ts';
import { readScopes } from '../../store/contents.ts';
import { ancestryOf, childrenIn } from './entries.ts';

/** Kept without their worlds, which are many times the size. */
const endsOf = untilChanged((trace) => {
  const { root } = trace.reader.attributesAt(trace.extent().end);
  const firstCaptures = readScopes(trace.db).map((first) => ({
    time: first.time,
    kinds: trace.reader.scopeOf(first).kinds,
  }));
  return { firstCaptures, last: new Map(root.subtree().map(({ entity, attributes }) => [entity, attributes])) };
});

/** About 25 MB. */
const VERSIONS_KEPT = 100_000;

const keptOf = untilChanged(
  () => new LRUCache<EntityId, Version[]>({ maxSize: VERSIONS_KEPT, sizeCalculation: ({ length }) => length }),
);

/** Each entity's attributes over time, from the first capture of its sort on. Those that only sum others up are not followed. */
export function versionsOfAll(trace: Trace, entities: EntityId[]): Map<EntityId, Version[]> {
  const kept = keptOf(trace);
  const all = new Map(entities.map((entity) => [entity, kept.get(entity)!]));
  const missing = entities.filter((entity) => !all.get(entity));
  for (const [entity, versions] of missing.length > 0 ? readVersions(trace, missing) : []) {
    all.set(entity, versions);
    kept.set(entity, versions);
  }
  return all;
}

/** The same, for those to whom it is no matter when metrics were stale, which is most of what changes. */
export const versionsApartFromStale = (trace: Trace, entities: EntityId[]) =>
  new Map(readVersions(trace, entities, trace.vocabulary.fields.stale));

/** It undoes events from the last snapshot, since the first may not yet hold every attribute. */
function* readVersions(trace: Trace, entities: EntityId[], ...ignored: string[]): Generator<[EntityId, Version[]]> {
  const { firstCaptures, last } = endsOf(trace);
  const all = new Map(entities.map((entity) => [entity, { attributes: last.get(entity), later: [] as Version[] }]));
  const byTop = Map.groupBy(all.keys(), topOf);
  for (const event of changesOf(trace, entities, [...trace.vocabulary.summaries, ...ignored])) {
    const undoing = reversed(event);
    const isWhole = event.kind === 'arrived' && !event.members;
    for (const entity of isWhole ? (byTop.get(event.entity) ?? []) : touchedBy(event)) {
      const known = all.get(entity);
      if (!known || (isWhole && !known.attributes)) continue;
      const { attributes, later } = known;
      if (later.at(-1)?.time !== event.time) later.push({ time: event.time, attributes });
      known.attributes = applyEvent(attributes && { attributes, conditions: [] }, undoing, entity)?.attributes;
    }
  }
  for (const [top, under] of byTop) {
    const kind = trace.entry(top)?.kind ?? '';
    const { time } = firstCaptures.find(({ kinds }) => kinds.includes(kind)) ?? firstCaptures[0]!;
    for (const entity of under) {
      const { attributes, later } = all.get(entity)!;
      yield [entity, [{ time, attributes }, ...later.reverse()]];
    }
  }
}

export function versionsOf(trace: Trace, entity: EntityId): Version[] {
  const kept = keptOf(trace).get(entity);
  if (kept) return kept;
  const { parent, role } = trace.entry(entity) ?? {};
  const { arrived = 0, departed } = trace.entry(parent ?? entity) ?? {};
  // The nodes of a job that came or went are read together, since they share the large events in which it did.
  const isShared = parent && role === 'node' && (departed !== undefined || arrived > trace.extent().start);
  const entities = isShared ? childrenIn(trace, parent, 'node').map((node) => node.entity) : [entity];
  return versionsOfAll(trace, entities).get(entity)!;
}

/** An entity's health over the whole trace. */
export function historyOf(trace: Trace, entity: EntityId): History {
  const entry = trace.entry(entity);
  if (!entry) return { phases: [], unseenBreaks: [] };
  const { vocabulary } = trace;
  const { fields, noReason } = vocabulary;
  const versions = versionsOf(trace, entity);
  const times = versions.map(({ time }) => time);
  const spans = conditionsOfEntity(trace, entity);
  const moments = new Set([...times, ...spans.flatMap(({ start, end }) => [start, end ?? start])]);

  const phases: Phase[] = [];
  let previous = '';
  for (const time of [...moments].filter((each) => each >= times[0]!).sort((a, b) => a - b)) {
    const { attributes } = versions[indexAtOrBefore(times, time)]!;
    const reason = attributes?.[fields.reason] ?? noReason;
    const phase = {
      health: healthOf(vocabulary, entry.kind, attributes && { attributes, conditions: holdingAt(spans, time) }),
      reason: reason === noReason ? null : reason,
      launch: attributes?.[fields.launch] ?? null,
    };
    const key = JSON.stringify(phase);
    if (key !== previous) phases.push({ start: phases.length > 0 ? time : trace.extent().start, ...phase });
    previous = key;
  }
  return { phases, unseenBreaks: reconnectionsOf(trace, entity) };
}

/** A part of a node shares the node's trouble, and a job has that of its nodes. */
export function nearestTrouble(trace: Trace, entity: EntityId, time: Millis): ApiReply<'nearestTrouble'> {
  const holder = ancestryOf(trace, entity).find((id) => trace.entry(id)?.role === 'node') ?? entity;
  return nearestInvolvement(trace, [...subtreeOf(trace, holder)], entity, time) ?? null;
}
