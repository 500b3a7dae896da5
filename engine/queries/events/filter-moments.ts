import { LRUCache } from 'lru-cache';
import {
  entitySubject,
  eventSubject,
  type FilterContext,
  type FilterSubject,
} from '../../../shared/filter/subjects.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { Condition, TraceEvent } from '../../../shared/model/events.ts';
import { applyEvent, reversed } from '../../../shared/model/replay.ts';
import { type CatalogEntry, entryAt, type SceneEntity } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import type { World } from '../../../shared/model/world.ts';
import { HOUR, type Millis } from '../../../shared/text/time.ts';
import { type ConditionSpan, conditionsDuring, holdingAt } from '../../index/readers/conditions.ts';
import { eventsAt } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { catalogOf, untilChanged } from '../../index/trace-cache.ts';
import { Rates } from '../metrics/rates.ts';

/** Conditions are read an hour at a time, since finding those of one time scans them all. */
const spansOf = untilChanged(
  (trace) =>
    new LRUCache<number, Map<EntityId, ConditionSpan[]>>({
      max: 2,
      memoMethod: (hour) =>
        Map.groupBy(conditionsDuring(trace, hour * HOUR, (hour + 1) * HOUR), ({ entity }) => entity),
    }),
);

/** `momentsOf(trace).memo(time)`. Few are kept, since each may hold several worlds. */
export const momentsOf = untilChanged(
  (trace) => new LRUCache<Millis, FilterMoment>({ max: 3, memoMethod: (time) => new FilterMoment(trace, time) }),
);

/** One time of a trace as filters see it. Nothing is read until a filter asks for it. */
class FilterMoment implements FilterContext {
  readonly vocabulary: Vocabulary;
  readonly #trace: Trace;
  readonly #time: Millis;
  readonly #catalog: ReadonlyMap<EntityId, CatalogEntry>;
  #world: World | undefined;
  #rates: Rates | undefined;
  #spans: Map<EntityId, ConditionSpan[]> | undefined;
  #events: TraceEvent[] | undefined;
  #eventsByEntity: Map<EntityId, TraceEvent[]> | undefined;
  #worldBefore: World | undefined;

  constructor(trace: Trace, time: Millis) {
    this.vocabulary = trace.vocabulary;
    this.#trace = trace;
    this.#time = time;
    this.#catalog = catalogOf(trace);
  }

  get world(): World {
    this.#world ??= this.#trace.reader.worldAt(this.#time);
    return this.#world;
  }

  get events(): TraceEvent[] {
    this.#events ??= eventsAt(this.#trace, this.#time);
    return this.#events;
  }

  eventsOf(entity: EntityId): TraceEvent[] {
    this.#eventsByEntity ??= Map.groupBy(this.events, (event) => event.entity);
    return this.#eventsByEntity.get(entity) ?? [];
  }

  entryOf(entity: EntityId): CatalogEntry | undefined {
    const entry = this.#catalog.get(entity);
    return entry && entryAt(entry, this.#time);
  }

  stateOf(entity: EntityId): EntityState | undefined {
    return this.world.get(entity);
  }

  attributeOf(entity: EntityId, name: string): string | undefined {
    return own(this.stateOf(entity)?.attributes, name);
  }

  conditionsOf(entity: EntityId): Condition[] {
    this.#spans ??= spansOf(this.#trace).memo(Math.floor(this.#time / HOUR));
    return holdingAt(this.#spans.get(entity) ?? [], this.#time);
  }

  rateOf(state: EntityState, metric: string): number | null {
    this.#rates ??= new Rates(this.#trace);
    return this.#rates.of(state, [metric]);
  }

  /** The entity after the events of this time up to `seq`, or after all of them. */
  entity(entity: EntityId, seq: number | null = null): FilterSubject {
    return entitySubject(entity, seq === null ? this : this.#after(seq));
  }

  /** One of the events of this time. */
  event(event: TraceEvent): FilterSubject {
    return eventSubject(event, this.#after(event.seq));
  }

  /** Takes the later events back. What departs keeps its last attributes, and has no metrics. */
  #after(seq: number): FilterContext {
    const undone = (entity: EntityId, now: SceneEntity) =>
      this.eventsOf(entity)
        .filter((event) => event.seq > seq && !event.members)
        .reduceRight((state, event) => applyEvent(state, reversed(event))!, now);
    const attributesOf = (entity: EntityId) => {
      if (this.stateOf(entity)) return this.stateOf(entity)!.attributes;
      this.#worldBefore ??= this.#trace.reader.worldAt(this.#time - 1);
      return this.#worldBefore.get(entity)?.attributes ?? {};
    };
    return {
      vocabulary: this.vocabulary,
      entryOf: (entity) => this.entryOf(entity),
      stateOf: (entity) => this.stateOf(entity),
      rateOf: (state, metric) => this.rateOf(state, metric),
      attributeOf: (entity, name) =>
        own(undone(entity, { attributes: attributesOf(entity), conditions: [] }).attributes, name),
      conditionsOf: (entity) => undone(entity, { attributes: {}, conditions: this.conditionsOf(entity) }).conditions,
    };
  }
}
