import type { ApiReply, EntityDetail } from '../../../shared/api/api.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, roleOf } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { eventsAt } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { nameAt } from '../entities/entries.ts';
import { sceneSince } from '../entities/scenes.ts';
import { flowsOf } from '../metrics/flows.ts';
import { Rates } from '../metrics/rates.ts';

/** Of up to so many entities, all flows are worked out in no time. */
const FEW = 3000;

export function momentAt(trace: Trace, time: Millis, base?: string, flowsIn?: EntityId[]): ApiReply<'moment'> {
  const { reader } = trace;
  const at = Math.max(time, trace.extent().start);
  const world = flowsIn ? reader.attributesAt(at) : reader.worldAt(at);
  const states = world.root.subtree();
  if (flowsIn && states.length <= FEW) return momentAt(trace, time, base);
  const flowing = flowsIn?.flatMap((group) => reader.worldAt(at, group).root.subtree()) ?? states;
  return {
    time: world.time,
    ...sceneSince(trace, states, flowsOf(trace, flowing, world.time), world.time, base),
    hasAllFlows: !flowsIn,
    events: eventsAt(trace, world.time),
  };
}

export function detailsOf(trace: Trace, states: EntityState[], time: Millis): EntityDetail[] {
  const { metrics, customDetail } = trace.vocabulary;
  const rates = new Rates(trace);
  return states.map((state) => ({
    entity: state.entity,
    name: nameAt(trace, state.entity, time),
    kind: state.kind,
    attributes: { ...state.attributes, ...state.allAttributes() },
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
  return detailsOf(trace, role === 'root' || role === 'group' ? [state] : state.subtree(), time);
}
