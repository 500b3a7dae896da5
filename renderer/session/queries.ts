import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Api, ApiRequest } from '../../shared/api/api.ts';
import { metricNames } from '../../shared/model/metrics.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type MetricRole, own } from '../../shared/model/vocabulary.ts';
import { apiQuery } from '../api/queries.ts';
import { useSession, useTrace } from './session.ts';

/** Asks about the open trace. The last reply stays until the next has come, so that a panel does not blink. */
export function useTraceQuery<Method extends keyof Api>(
  method: Method,
  request: Omit<ApiRequest<Method>, 'trace'>,
  enabled = true,
) {
  const trace = useSession((state) => state.trace.path);
  return useQuery({
    ...apiQuery(method, { trace, ...request } as unknown as ApiRequest<Method>),
    enabled,
    placeholderData: keepPreviousData,
  });
}

/** The same, at the cursor's time. */
export function useCursorQuery<Method extends keyof Api>(
  method: Method,
  request: Omit<ApiRequest<Method>, 'trace' | 'time'>,
  enabled = true,
) {
  const time = useSession(({ cursor }) => cursor.time);
  return useTraceQuery(method, { ...request, time } as unknown as Omit<ApiRequest<Method>, 'trace'>, enabled);
}

const NONE: Record<EntityId, number> = {};

/** What each node, link and host reports for a role at the cursor, and in which unit. A counter gives its rate. */
export function useReadings(role: MetricRole) {
  const { vocabulary } = useTrace();
  const metrics = [...metricNames(vocabulary)(role)];
  const { data = NONE } = useCursorQuery('readings', { metrics }, metrics.length > 0);
  return { of: data, any: Object.keys(data).length > 0, unit: own(vocabulary.metrics, metrics[0])?.unit ?? '' };
}
