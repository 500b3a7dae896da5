import { metricNames } from '../../shared/model/metrics.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type MetricRole, own } from '../../shared/model/vocabulary.ts';
import { useCursorQuery } from './queries.ts';
import { useTrace } from './session.ts';

const NONE: Record<EntityId, number> = {};

/** What each node, link and host reports for a role at the cursor, and in which unit. A counter gives its rate. */
export function useReadings(role: MetricRole) {
  const { vocabulary } = useTrace();
  const metrics = [...metricNames(vocabulary)(role)];
  const { data = NONE } = useCursorQuery('readings', { metrics }, metrics.length > 0);
  return { of: data, any: Object.keys(data).length > 0, unit: own(vocabulary.metrics, metrics[0])?.unit ?? '' };
}
