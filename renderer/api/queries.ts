import { keepPreviousData, QueryClient, queryOptions, replaceEqualDeep, useQuery } from '@tanstack/react-query';
import type { Api, ApiReply, ApiRequest, Catalog, EventQuery, Overview } from '../../shared/api/api.ts';
import { Flows } from '../../shared/model/flows.ts';
import { overlaid } from '../../shared/model/replay.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type Millis, SECOND } from '../../shared/text/time.ts';
import { call } from './client.ts';
import { afterDrawing, afterOpening } from './drawing.ts';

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

export type Moment = Omit<ApiReply<'moment'>, 'flows' | 'gone'> & { flows: Flows };
type Reply<Method extends keyof Api> = Method extends 'moment' ? Moment : ApiReply<Method>;

let last: Moment | undefined;

/** Asks only for what differs from the scene that came last. All else keeps its identity, and so is not drawn again. */
async function fetchMoment(request: ApiRequest<'moment'>): Promise<Moment> {
  const base = last;
  const { gone, ...moment } = await call('moment', { ...request, base: base?.sceneId });
  const absent = gone && Object.fromEntries(gone.map((entity) => [entity, undefined]));
  const scene = base && absent ? overlaid(base.scene, { ...moment.scene, ...absent }) : moment.scene;
  last = { ...moment, scene, flows: new Flows(moment.flows, base?.flows) };
  return last;
}

/** Stands in for the whole moment until `completeOpening`. */
export function prefetchFirstMoment(trace: string, time: Millis, flowsIn: EntityId[]): Promise<void> {
  const queryFn = () => fetchMoment({ trace, time, flowsIn });
  return queryClient.prefetchQuery({ ...apiQuery('moment', { trace, time }), queryFn });
}

/** The user waits for these. */
const URGENT: (keyof Api)[] = ['events', 'countEvents', 'why', 'impact'];
/** These only add to what is shown, and most take longer the larger a trace is. */
const UNHURRIED: (keyof Api)[] = [
  'changes',
  'rootCauses',
  'pastIncidents',
  'risks',
  'lags',
  'marks',
  'notes',
  'otherRecordings',
];

let lastInLine: Promise<unknown> = Promise.resolve();

/**
 * Each job in view asks for its traffic. All at once, they would keep the user's next question waiting. One that has
 * left the view by its turn is not asked for.
 */
export function sparklineQuery(request: ApiRequest<'traffic'>) {
  return queryOptions({
    queryKey: ['traffic', request, 'in line'],
    queryFn({ signal }) {
      const asked = lastInLine.then(afterDrawing).then(() => {
        signal.throwIfAborted();
        return call('traffic', request);
      });
      lastInLine = asked.catch(() => {});
      return asked;
    },
  });
}

export function apiQuery<Method extends keyof Api>(method: Method, request: ApiRequest<Method>) {
  async function ask(context: { signal: AbortSignal }): Promise<unknown> {
    if (method === 'moment') return fetchMoment(request as ApiRequest<'moment'>);
    if (UNHURRIED.includes(method)) await afterOpening();
    if (!URGENT.includes(method)) await afterDrawing();
    // Risks are a second's work, which is given up once the cursor has left their time.
    return method === 'risks' ? call(method, request, context.signal) : call(method, request);
  }
  return queryOptions<Reply<Method>>({
    queryKey: [method, request],
    queryFn: (context) => ask(context) as Promise<Reply<Method>>,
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
