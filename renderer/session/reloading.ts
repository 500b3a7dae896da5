import { replaceEqualDeep } from '@tanstack/react-query';
import type { EventQuery } from '../../shared/api/api.ts';
import type { Cursor } from '../../shared/api/breakpoints.ts';
import { indexAtOrBefore, type Millis } from '../../shared/text/time.ts';
import { call } from '../api/client.ts';
import { afterOpening } from '../api/drawing.ts';
import { apiQuery, cached, catalogFor, forgetReplies, queryClient } from '../api/queries.ts';
import { remark } from './app.ts';
import { enqueue } from './navigation.ts';
import { placeAt } from './place.ts';
import { type SessionState, whileOpen } from './session.ts';
import { zone } from './times.ts';
import { Trace } from './trace.ts';

/** Reads the open trace again, after it or the time zone has changed. It leaves the selection and the view alone. */
export function reloadTrace(): Promise<boolean> {
  let reloaded = false;
  const moved = enqueue(async (state, session) => {
    const { path, overview, catalog } = state.trace;
    const read = { trace: path, zone: zone() };
    // What has not changed keeps its identity, and so is not drawn again.
    const fresh = replaceEqualDeep(overview, await call('overview', read));
    const trace = new Trace(fresh, await catalogFor(fresh, catalog), read.zone);
    await forgetReplies();
    const listed = sameQuery(state, trace);
    const place = await placeAt(trace, listed, await sameCursor(session.getState(), trace));
    void queryClient.refetchQueries({ type: 'active', stale: true }, { cancelRefetch: false });
    reloaded = true;
    const awaitsAnother = session.getState().query !== state.listed;
    return { ...place, ...(!awaitsAnother && { query: listed }) };
  }, 'kept');
  return moved.then(() => reloaded);
}

/** Incidents are numbered afresh, so the one being stepped through is known by its root and start. */
function sameQuery({ trace: before, listed: query }: SessionState, { overview }: Trace): EventQuery {
  const was = before.overview.incidents.find(({ id }) => id === query.incident);
  if (!was) return query;
  const now = overview.incidents.find(({ root, start }) => root.entity === was.root.entity && start === was.start);
  return now?.id === was.id ? query : { ...query, incident: now?.id };
}

/** So are events. */
async function sameCursor({ cursor, event, following }: SessionState, { path, overview }: Trace): Promise<Cursor> {
  const { start, end, times } = overview;
  if (following) return { time: end, seq: null };
  if (cursor.time < start) remark('The time at the cursor has expired from the recording.');
  const time = times[Math.max(0, indexAtOrBefore(times, cursor.time))]!;
  if (!event || time === start) return time === cursor.time && !event ? cursor : { time, seq: null };
  const { events } = await cached('moment', { trace: path, time });
  const same = events.find(({ entity, summary }) => entity === event.entity && summary === event.summary);
  return { time, seq: same?.seq ?? null };
}

/** The whole catalog holds the page up, which is left to the user for so long first. */
const FIRST_LOOK: Millis = 1000;

/** Fetches what a large trace opens without, once its graph is drawn. */
export async function completeOpening({ path, catalog }: Trace, time: Millis): Promise<void> {
  const first = apiQuery('moment', { trace: path, time });
  const { hasAllFlows } = await whileOpen(queryClient.fetchQuery(first));
  if (!hasAllFlows) {
    await onceDrawn(0);
    await whileOpen(queryClient.fetchQuery({ ...first, staleTime: 0 }));
    await placeAgain(({ trace }) => trace);
  }
  if (catalog.edition) return;
  await onceDrawn(FIRST_LOOK);
  const whole = await whileOpen(call('catalog', { trace: path }));
  // A live view may have read a newer one meanwhile.
  await placeAgain(({ trace }) => (trace.catalog.edition ? trace : new Trace(trace.overview, whole, trace.zone)));
}

/** After any pause, the graph has begun to draw. */
const onceDrawn = (pause: Millis) => whileOpen(new Promise((resolve) => setTimeout(resolve, pause)).then(afterOpening));

function placeAgain(traceOf: (state: SessionState) => Trace): Promise<void> {
  return whileOpen(enqueue((state) => placeAt(traceOf(state), state.listed, state.cursor, state.position), 'kept'));
}
