import { keepPreviousData, QueryClient, queryOptions, replaceEqualDeep, useQuery } from '@tanstack/react-query';
import type { Api, ApiReply, ApiRequest, Catalog, EventQuery, Overview } from '../../shared/api/api.ts';
import { SECOND } from '../../shared/text/time.ts';
import { call } from './client.ts';
import { fetchMoment } from './moments.ts';

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // When a trace changes, `forgetReplies` marks all of this as stale. Scenes are large, so none is kept for long.
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 20 * SECOND,
      structuralSharing: false,
      retry: false,
      // Loopback works on a machine that is offline.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});

export function apiQuery<Method extends keyof Api>(method: Method, request: ApiRequest<Method>) {
  const ask = () => (method === 'moment' ? fetchMoment(request as ApiRequest<'moment'>) : call(method, request));
  return queryOptions<ApiReply<Method>>({
    queryKey: [method, request],
    queryFn: ask as () => Promise<ApiReply<Method>>,
  });
}

/** Marks all that the server has said as out of date. */
export function forgetReplies(): Promise<void> {
  return queryClient.invalidateQueries({ refetchType: 'none' });
}

export function cached<Method extends keyof Api>(method: Method, request: ApiRequest<Method>) {
  return queryClient.fetchQuery(apiQuery(method, request));
}

/** Keeps the last reply until the next has come, so that a panel does not blink on each step. */
export function useApi<Method extends keyof Api>(method: Method, request: ApiRequest<Method>) {
  return useQuery({ ...apiQuery(method, request), placeholderData: keepPreviousData });
}

/** `known`, if it goes with the overview, or else a catalog that is at least as new as that. */
export async function catalogFor({ path, catalogEdition }: Overview, known: Catalog): Promise<Catalog> {
  // What has not changed keeps its identity, and so is not drawn again.
  return known.edition === catalogEdition ? known : replaceEqualDeep(known, await call('catalog', { trace: path }));
}

export const EVENTS_PER_PAGE = 200;

export function eventPage(trace: string, query: EventQuery, page: number) {
  return apiQuery('events', { trace, query, offset: page * EVENTS_PER_PAGE, limit: EVENTS_PER_PAGE });
}

/** The event at `index` among those that match, if there is one. */
export async function listedEvent(trace: string, query: EventQuery, index: number) {
  if (index < 0) return undefined;
  const page = await queryClient.fetchQuery(eventPage(trace, query, Math.floor(index / EVENTS_PER_PAGE)));
  return page.events[index % EVENTS_PER_PAGE];
}
