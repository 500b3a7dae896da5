import { type Millis, SECOND } from '../text/time.ts';
import type { EntityState } from './entity-state.ts';
import type { MetricRole, Vocabulary } from './vocabulary.ts';

export type MetricNames = (role: MetricRole) => readonly string[];

const known = new WeakMap<Vocabulary, MetricNames>();

/** Looks up the names of the metrics that play a role. */
export function metricNames(vocabulary: Vocabulary): MetricNames {
  if (!known.has(vocabulary)) {
    const byRole = Map.groupBy(Object.keys(vocabulary.metrics), (name) => vocabulary.metrics[name]!.role);
    known.set(vocabulary, (role) => byRole.get(role) ?? []);
  }
  return known.get(vocabulary)!;
}

/** When the metrics under a node or host were collected, and whether they merely repeat older ones. */
export function collectionOf({ fields }: Vocabulary, holder: EntityState, captureTime: Millis) {
  const collected = holder.value([fields.collected]);
  return {
    time: collected ? collected * SECOND : captureTime,
    stale: holder.attributes[fields.stale] === 'true',
  };
}
