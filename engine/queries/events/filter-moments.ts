import { LRUCache } from 'lru-cache';
import { conditionOf } from '../../../shared/analysis/signals/conditions.ts';
import {
  entitySubject,
  eventSubject,
  type FilterContext,
  type FilterSubject,
} from '../../../shared/filter/subjects.ts';
import type { Condition, TraceEvent } from '../../../shared/model/events.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import type { EntityState, World } from '../../../shared/model/world.ts';
import { HOUR, type Millis } from '../../../shared/text/time.ts';
import { eventsAt } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { catalogOf, untilChanged } from '../../index/trace-cache.ts';
import { Rates } from '../metrics/rates.ts';

interface Spell {
  entity: EntityId;
  condition: Condition;
  start: Millis;
  end: Millis | null;
}

/** Conditions are read an hour at a time, since finding those of one time scans them all. */
const spellsOf = untilChanged((trace) => {
  const during = trace.db.prepare<[Millis, Millis], Spell>(
    'SELECT entity, condition, start, end FROM conditions WHERE start < ? AND (end IS NULL OR end > ?) ORDER BY rowid',
  );
  return new LRUCache<number, Map<EntityId, Spell[]>>({
    max: 2,
    memoMethod: (hour) => Map.groupBy(during.all((hour + 1) * HOUR, hour * HOUR), ({ entity }) => entity),
  });
});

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
  #spells: Map<EntityId, Spell[]> | undefined;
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
    return this.#catalog.get(entity);
  }

  stateOf(entity: EntityId): EntityState | undefined {
    return this.world.get(entity);
  }

  attributeOf(entity: EntityId, name: string): string | undefined {
    return own(this.stateOf(entity)?.attributes, name);
  }

  conditionsOf(entity: EntityId): Condition[] {
    this.#spells ??= spellsOf(this.#trace).memo(Math.floor(this.#time / HOUR));
    return (this.#spells.get(entity) ?? [])
      .filter(({ start, end }) => start <= this.#time && (end === null || end > this.#time))
      .map(({ condition }) => condition);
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
    return {
      vocabulary: this.vocabulary,
      entryOf: (entity) => this.entryOf(entity),
      stateOf: (entity) => this.stateOf(entity),
      rateOf: (state, metric) => this.rateOf(state, metric),
      attributeOf: (entity, name) => {
        const change = this.eventsOf(entity).find(
          ({ kind, field }) => field === name && (kind === 'changed' || kind === 'restarted'),
        );
        if (change) return (change.seq <= seq ? change.after : change.before) ?? undefined;
        if (this.stateOf(entity)) return this.attributeOf(entity, name);
        this.#worldBefore ??= this.#trace.reader.worldAt(this.#time - 1);
        return own(this.#worldBefore.get(entity)?.attributes, name);
      },
      conditionsOf: (entity) => {
        const conditions = new Set(this.conditionsOf(entity));
        for (const { kind } of this.eventsOf(entity).filter((event) => event.seq > seq)) {
          const condition = conditionOf(kind);
          if (condition === kind) conditions.delete(condition);
          else if (condition) conditions.add(condition);
        }
        return conditions;
      },
    };
  }
}
