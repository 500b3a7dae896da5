import type { EventQuery } from '../../shared/api/api.ts';
import type { Cursor } from '../../shared/api/breakpoints.ts';
import type { TraceEvent } from '../../shared/model/events.ts';
import type { Flows } from '../../shared/model/flows.ts';
import type { Level } from '../../shared/model/health.ts';
import { type Replay, replayTo, startReplay } from '../../shared/model/replay.ts';
import type { Scene } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis } from '../../shared/text/time.ts';
import { cached, eventPage, listedEvent, queryClient } from '../api/queries.ts';
import type { Trace } from './trace.ts';
import { troubleUnder } from './trouble.ts';

export interface Range {
  first: Millis;
  last: Millis;
}

/** All that follows from the cursor. It changes as one, so that no two panels ever disagree. */
export interface Place {
  /** With the names that its ids had at the cursor. */
  trace: Trace;
  cursor: Cursor;
  event: TraceEvent | null;
  scene: Scene;
  /** The scene once all events of the cursor's snapshot are applied. */
  settled: Scene;
  flows: Flows;
  /** The worst level among what lies under each entity, where that is not `ok`. */
  troubleUnder: Map<EntityId, Level>;
  /** The snapshots to step through. */
  range: Range;
  /** The query that `total` events match, `position` of them at or before the cursor. */
  listed: EventQuery;
  position: number;
  total: number;
  /** How many of them lie before the cursor's snapshot. */
  earlier: number;
  /** Whether the cursor is at one of them. */
  atListed: boolean;
}

/** Pass `position` where it is known, to spare the server a count. */
export async function placeAt(atAnyTime: Trace, query: EventQuery, cursor: Cursor, position?: number): Promise<Place> {
  const trace = atAnyTime.at(cursor.time);
  // The count goes first, so that the page of events that it leads to is asked for while the moment is being read.
  const counting = Promise.resolve(position ?? cached('countEvents', { trace: trace.path, query, ...cursor }));
  const [moment, firstPage, counted, lastListed, earlier, range] = await Promise.all([
    cached('moment', { trace: trace.path, time: cursor.time }),
    queryClient.fetchQuery(eventPage(trace.path, query, 0)),
    counting,
    counting.then((count) => listedEvent(trace.path, query, count - 1)),
    cached('countEvents', { trace: trace.path, query, time: cursor.time - 1, seq: null }),
    rangeOf(trace, query),
  ]);
  const index = moment.events.findIndex(({ seq }) => seq === cursor.seq);
  const scene = index < 0 ? moment.scene : await sceneAfter(trace, moment, index + 1);
  return {
    trace,
    cursor,
    event: moment.events[index] ?? null,
    scene,
    settled: moment.scene,
    flows: moment.flows,
    troubleUnder: troubleUnder(trace, scene),
    range,
    listed: query,
    position: counted,
    earlier,
    total: firstPage.total,
    atListed: lastListed?.seq === cursor.seq,
  };
}

/** The whole trace, or an incident with all its events and the snapshot before them. */
export async function rangeOf({ path, overview }: Trace, { incident: id }: EventQuery): Promise<Range> {
  const { times, start, end, incidents } = overview;
  const incident = incidents.find((each) => each.id === id);
  if (!incident) return { first: start, last: end };
  const query = { incident: id, blips: true };
  const { total, events } = await queryClient.fetchQuery(eventPage(path, query, 0));
  const earliest = Math.min(incident.start, events[0]?.time ?? end);
  const latest = Math.max(incident.end ?? end, (await listedEvent(path, query, total - 1))?.time ?? start);
  return { first: times[indexAtOrBefore(times, earliest) - 1] ?? start, last: latest };
}

/** Keyed by a snapshot's events, so that each lasts as long as the cached reply that it came from. */
const replays = new WeakMap<TraceEvent[], Replay>();

async function sceneAfter(trace: Trace, { time, events }: { time: Millis; events: TraceEvent[] }, count: number) {
  const { times } = trace.overview;
  const previous = { trace: trace.path, time: times[indexAtOrBefore(times, time) - 1]! };
  const replay = replayTo(replays.get(events) ?? startReplay((await cached('moment', previous)).scene, events), count);
  replays.set(events, replay);
  return replay.scene;
}
