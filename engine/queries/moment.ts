import type { ApiReply, EntityDetail } from '../../shared/api.ts';
import { sameAttributes } from '../../shared/model/builder.ts';
import type { Condition } from '../../shared/model/events.ts';
import type { Scene } from '../../shared/model/scene.ts';
import type { EntityId, Millis } from '../../shared/model/snapshot.ts';
import { own, roleOf } from '../../shared/model/vocabulary.ts';
import type { EntityState } from '../../shared/model/world.ts';
import type { Trace } from '../store/trace.ts';
import { eventsAt } from './events.ts';
import { flowsOf } from './flows.ts';
import { Rates } from './rates.ts';

export function momentAt(trace: Trace, time: Millis, base?: Millis): ApiReply<'moment'> {
  const { start } = trace.extent();
  // First, since it was the last to be asked for and so is still in the cache.
  const known = base === undefined || base < start ? undefined : trace.reader.worldAt(base);
  const world = trace.reader.worldAt(Math.max(time, start));
  const states = world.root.subtree();
  const conditions = conditionsAt(trace, world.time);
  const knownConditions = known && conditionsAt(trace, known.time);
  const scene: Scene = {};
  let kept = 0;
  for (const { entity, attributes } of states) {
    const before = known?.get(entity)?.attributes;
    if (before) kept++;
    if (sameAttributes(before, attributes) && String(conditions.get(entity)) === String(knownConditions?.get(entity)))
      continue;
    scene[entity] = { attributes, conditions: conditions.get(entity) ?? [] };
  }
  const all = known?.root.subtree();
  const gone = all && kept < all.length ? all.flatMap(({ entity }) => (world.get(entity) ? [] : entity)) : [];
  return {
    time: world.time,
    scene,
    gone: known ? gone : null,
    events: eventsAt(trace, world.time),
    flows: flowsOf(trace, states),
  };
}

function conditionsAt({ db }: Trace, time: Millis): Map<EntityId, Condition[]> {
  const rows = db
    .prepare<{ time: Millis }, [EntityId, Condition]>(
      'SELECT entity, condition FROM conditions WHERE start <= :time AND (end IS NULL OR end > :time) ORDER BY rowid',
    )
    .raw()
    .all({ time });
  const conditions = new Map<EntityId, Condition[]>();
  for (const [entity, condition] of rows) conditions.set(entity, [...(conditions.get(entity) ?? []), condition]);
  return conditions;
}

export function detailsOf(trace: Trace, states: EntityState[]): EntityDetail[] {
  const { metrics, customDetail } = trace.vocabulary;
  const rates = new Rates(trace);
  return states.map((state) => ({
    entity: state.entity,
    name: trace.entry(state.entity)?.name ?? state.entity,
    kind: state.kind,
    attributes: state.allAttributes(),
    metrics: state.metrics().map(({ series: { name, details }, value, changedAt }) => ({
      name,
      value: typeof value === 'bigint' ? String(value) : value,
      rate: own(metrics, name)?.type === 'counter' ? rates.of(state, [name]) : null,
      changedAt: Number.isNaN(changedAt) ? null : changedAt,
      custom: details?.[customDetail] === 'true',
    })),
  }));
}

export function inspect(trace: Trace, entity: EntityId, time: Millis): EntityDetail[] {
  const world = trace.reader.worldAt(time);
  const state = world.parts.size > 0 ? world.get(entity) : undefined;
  if (!state) return [];
  const role = roleOf(trace.vocabulary, state.kind);
  return detailsOf(trace, role === 'root' || role === 'group' ? [state] : state.subtree());
}
