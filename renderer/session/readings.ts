import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { metricNames } from '../../shared/model/metrics.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type MetricRole, own } from '../../shared/model/vocabulary.ts';
import { apiQuery } from '../api/queries.ts';
import { useSession, useTrace } from './session.ts';

const NONE: Record<EntityId, number> = {};

/** What each node, link and host reports for a role at the cursor, and in which unit. A counter gives its rate. */
export function useReadings(role: MetricRole) {
  const { path, vocabulary } = useTrace();
  const time = useSession(({ cursor }) => cursor.time);
  const metrics = [...metricNames(vocabulary)(role)];
  const { data = NONE } = useQuery({
    ...apiQuery('readings', { trace: path, time, metrics }),
    enabled: metrics.length > 0,
    placeholderData: keepPreviousData,
  });
  return { of: data, any: Object.keys(data).length > 0, unit: own(vocabulary.metrics, metrics[0])?.unit ?? '' };
}
