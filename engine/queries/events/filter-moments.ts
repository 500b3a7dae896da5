import { LRUCache } from 'lru-cache';
import { entitySubject, eventSubject, type FilterContext } from '../../../shared/filter/subjects.ts';
import { topOf } from '../../../shared/model/coverage.ts';
import type { TraceEvent } from '../../../shared/model/events.ts';
import { applyEvent, reversed } from '../../../shared/model/replay.ts';
import { entryAt, type SceneEntity } from '../../../shared/model/scene.ts';
import { type EntityId, ROOT } from '../../../shared/model/snapshot.ts';
import { own } from '../../../shared/model/vocabulary.ts';
import type { World } from '../../../shared/model/world.ts';
import { HOUR, type Millis } from '../../../shared/text/time.ts';
import { conditionsDuring, holdingAt } from '../../index/readers/conditions.ts';
import { eventsAt } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { untilChanged } from '../../index/trace-cache.ts';
import { samplesAt } from '../../store/record-samples.ts';
import { Rates } from '../metrics/rates.ts';
import { slopeOf } from './slopes.ts';

/** Conditions are read an hour at a time, since finding those of one time scans them all. */
const spansOf = untilChanged((trace) => {
  const memoMethod = (hour: number) =>
    Map.groupBy(conditionsDuring(trace, hour * HOUR, (hour + 1) * HOUR), ({ entity }) => entity);
  return new LRUCache({ max: 2, memoMethod });
});

/** `momentsOf(trace).memo(time)`. Few are kept, since each may hold several worlds. */
export const momentsOf = untilChanged(
  (trace) => new LRUCache({ max: 3, memoMethod: (time: Millis) => filterMoment(trace, time) }),
);

function lazy<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

/** Beyond so many jobs or hosts at one time, it is quicker to decode all than one after another. */
const MOST_APART = 12;

/** Looks entities up. While few are asked for, it decodes only their jobs. */
function statesIn(read: (top?: EntityId) => World) {
  const apart = new Map<EntityId, World>();
  let whole: World | undefined;
  const world = () => (whole ??= read());
  const stateOf = (entity: EntityId) => {
    const top = topOf(entity);
    if (!whole && !apart.has(top) && top !== ROOT && apart.size < MOST_APART) apart.set(top, read(top));
    return (whole ?? apart.get(top) ?? world()).get(entity);
  };
  return { world, stateOf };
}

/** One time of a trace as filters see it. Nothing is read until a filter asks for it. */
function filterMoment(trace: Trace, time: Millis) {
  const rates = new Rates(trace);
  const { world, stateOf } = statesIn((top) => trace.reader.worldAt(time, top));
  const now = statesIn((top) => (top ? trace.reader.attributesAt(time, top) : world()));
  const before = statesIn((top) => trace.reader.attributesAt(time - 1, top));
  const spans = lazy(() => spansOf(trace).memo(Math.floor(time / HOUR)));
  const events = lazy(() => eventsAt(trace, time));
  const eventsByEntity = lazy(() => Map.groupBy(events(), ({ entity }) => entity));
  const eventsOf = (entity: EntityId) => eventsByEntity().get(entity) ?? [];

  const context: FilterContext = {
    vocabulary: trace.vocabulary,
    entryOf(entity) {
      const entry = trace.entry(entity);
      return entry && entryAt(entry, time);
    },
    stateOf,
    attributeOf: (entity, name) => own(now.stateOf(entity)?.attributes, name),
    conditionsOf: (entity) => holdingAt(spans().get(entity) ?? [], time),
    rateOf: (state, metric) => rates.of(state, [metric]),
    slopeOf: (holders, metric, window) => slopeOf(trace, holders, metric, window),
    recordsOf: samplesAt(trace.db, time),
  };

  /** Takes the later events back. What departs keeps its last attributes, and has no metrics. */
  function after(seq: number): FilterContext {
    const undone = (entity: EntityId, { attributes = {}, conditions = [] }: Partial<SceneEntity>) =>
      eventsOf(entity)
        .filter((event) => event.seq > seq && !event.members)
        .reduceRight((state, event) => applyEvent(state, reversed(event))!, { attributes, conditions });
    const attributesOf = (entity: EntityId) => (now.stateOf(entity) ?? before.stateOf(entity))?.attributes;
    return {
      ...context,
      attributeOf: (entity, name) => own(undone(entity, { attributes: attributesOf(entity) }).attributes, name),
      conditionsOf: (entity) => undone(entity, { conditions: [...context.conditionsOf(entity)] }).conditions,
    };
  }

  return {
    ...context,
    world,
    events,
    eventsOf,
    /** The entity after the events of this time up to `seq`, or after all of them. */
    entity: (entity: EntityId, seq: number | null = null) => entitySubject(entity, seq === null ? context : after(seq)),
    /** One of the events of this time. */
    event: (event: TraceEvent) => eventSubject(event, after(event.seq)),
  };
}
