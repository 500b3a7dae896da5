import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Api, ApiRequest } from '../../shared/api/api.ts';
import { apiQuery } from '../api/queries.ts';
import { useSession } from './session.ts';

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
