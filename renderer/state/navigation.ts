import type { EventQuery } from '../../shared/api/api.ts';
import type { Cursor } from '../../shared/api/breakpoints.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis, SECOND } from '../../shared/text/time.ts';
import { call } from '../api/client.ts';
import { cached, listedEvent } from '../api/queries.ts';
import { useLive } from '../live/store.ts';
import { showError, useApp } from './app.ts';
import { type DebuggerState, useDebugger } from './debugger.ts';
import { noteJump, takeViewpoint } from './history.ts';
import { type Place, placeAt, rangeOf } from './place.ts';

export type Direction = 1 | -1;

/** Finds the next place from the one that the previous move left. Null stays put. */
type Move = (state: DebuggerState) => Promise<Partial<DebuggerState> | null> | null;

/** Playing does not sit out a gap in the captures. */
const LONGEST_PAUSE = 10 * SECOND;

let waiting: { move: Move; kept: boolean }[] = [];
let running: Promise<void> | null = null;
let foreseen: { way: string; from: DebuggerState; place: Place | null } | undefined;

/** Moves run one at a time, so that a held key visits every event, in order. No jump drops a `kept` one. */
export function enqueue(move: Move, kept?: 'kept'): Promise<void> {
  waiting.push({ move, kept: kept !== undefined });
  running ??= Promise.resolve().then(runMoves);
  return running;
}

async function runMoves(): Promise<void> {
  try {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const state = useDebugger.getState();
      const place = await next.move(state);
      if (place && useDebugger.getState().trace === state.trace) useDebugger.setState(place);
    }
  } catch (error) {
    waiting = [];
    // A view that was live goes on when the server is back.
    useDebugger.setState({ playing: false });
    showError(error);
  }
  running = null;
}

/** Where a jump lands does not depend on the moves still waiting, so they are dropped. That keeps scrubbing prompt. */
function jump(move: Move): void {
  noteJump();
  pause();
  waiting = waiting.filter(({ kept }) => kept);
  void enqueue(move);
}

/** Resolves when the cursor has come to rest. */
export async function atRest(): Promise<void> {
  await running;
}

function snapshotAt({ trace, listed }: DebuggerState, time: Millis): Promise<Place> {
  const { times } = trace.overview;
  return placeAt(trace, listed, { time: times[Math.max(0, indexAtOrBefore(times, time))]!, seq: null });
}

export function goToTime(time: Millis): void {
  jump((state) => snapshotAt(state, time));
}

export function goToNearest(time: Millis): void {
  goToTime(useDebugger.getState().trace.nearestTime(time));
}

export function goToEnd(end: 'first' | 'last'): void {
  jump(async (state) => snapshotAt(state, (await rangeOf(state.trace, state.listed))[end]));
}

export function goToEvent({ time, seq }: Cursor): void {
  jump(({ trace, listed }) => placeAt(trace, listed, { time, seq }));
}

/** Follows the newest snapshot of a recording, until the next move. */
export function goLive(): void {
  if (useDebugger.getState().query.incident !== undefined) changeQuery({ incident: undefined });
  goToEnd('last');
  useDebugger.setState({ following: true });
}

/** Undoes a jump, or does it again. */
export function retrace(side: 'back' | 'forward'): Promise<void> {
  pause();
  return enqueue(async (state) => {
    const viewpoint = takeViewpoint(side);
    if (!viewpoint) return null;
    const { cursor, selection: entity } = viewpoint;
    const expired = cursor.time <= state.trace.overview.start;
    const place = await (expired ? snapshotAt(state, cursor.time) : placeAt(state.trace, state.listed, cursor));
    return { ...viewpoint, ...place, camera: entity === null ? null : { to: 'entity', entity } };
  });
}

export function step(by: 'event' | 'snapshot', direction: Direction): Promise<void> {
  if (direction > 0 && useDebugger.getState().following) return atRest();
  pause();
  const next = (state: DebuggerState) => (by === 'event' ? nextEvent : nextSnapshot)(state, direction);
  const way = `${by} ${direction}`;
  const isForeseen = (state: DebuggerState) => foreseen?.way === way && startsAlike(foreseen.from, state);
  return enqueue(async (state) => (isForeseen(state) ? foreseen!.place : next(state))).then(() => foresee(way, next));
}

function startsAlike(one: DebuggerState, other: DebuggerState): boolean {
  return (['trace', 'listed', 'cursor'] as const).every((key) => one[key] === other[key]);
}

/** Works out the likeliest next step once this one is painted, which leaves that step only its drawing. */
function foresee(way: string, next: (state: DebuggerState) => Promise<Place | null>): void {
  const work = async () => {
    const from = useDebugger.getState();
    foreseen = { way, from, place: await next(from) };
  };
  // If it fails, so will the real step, which then says so.
  requestAnimationFrame(() => setTimeout(() => running ?? work().catch(() => {})));
}

async function nextEvent(state: DebuggerState, direction: Direction): Promise<Place | null> {
  const { trace, listed, cursor, position, atListed } = state;
  const index = direction > 0 ? position : position - (atListed ? 2 : 1);
  const event = await listedEvent(trace.path, listed, index);
  if (event) return placeAt(trace, listed, { time: event.time, seq: event.seq }, index + 1);
  // Undoing the first event leaves the snapshot before it.
  return direction < 0 && cursor.seq !== null ? nextSnapshot(state, -1) : null;
}

async function nextSnapshot(state: DebuggerState, direction: Direction): Promise<Place | null> {
  const { trace, cursor } = state;
  if (direction > 0 && cursor.seq !== null) {
    const { events } = await cached('moment', { trace: trace.path, time: cursor.time });
    if (events.at(-1)?.seq !== cursor.seq) return snapshotAt(state, cursor.time);
  }
  const { times } = trace.overview;
  const { first, last } = state.range;
  const time = times[indexAtOrBefore(times, cursor.time) + direction] ?? cursor.time;
  return snapshotAt(state, Math.min(last, Math.max(first, time)));
}

export function changeQuery(change: EventQuery): void {
  useDebugger.setState(({ query }) => ({ query: { ...query, ...change } }));
  void enqueue(listQuery, 'kept');
}

async function listQuery({ trace, query, listed, cursor }: DebuggerState): Promise<Partial<DebuggerState> | null> {
  if (query === listed) return null;
  const needsSearch = query.filter !== undefined || query.within !== undefined;
  const searched = needsSearch ? await call('searchEvents', { trace: trace.path, query }) : 1;
  if (searched === 1) return { ...(await placeAt(trace, query, cursor)), searched: null };
  finishSearch(trace.path, query).catch(showError);
  return { searched };
}

/** Goes on beside the moves, which keep to the old list meanwhile. Another query calls it off. */
async function finishSearch(trace: string, query: EventQuery): Promise<void> {
  const isWanted = () => useDebugger.getState().query === query && useApp.getState().screen.name === 'debugger';
  try {
    while (isWanted()) {
      const searched = await call('searchEvents', { trace, query });
      if (searched === 1) return await enqueue(listQuery, 'kept');
      if (isWanted()) useDebugger.setState({ searched });
    }
  } finally {
    if (isWanted()) useDebugger.setState({ searched: null });
  }
}

/** Keeps stepping and the event list to one incident or to one entity, or with neither frees them. */
export function stepWithin(incident: number | undefined, within?: EntityId): void {
  if (incident !== undefined) pause();
  changeQuery({ incident, within });
  void enqueue((state) => {
    const { first, last } = state.range;
    return state.cursor.time < first || state.cursor.time > last ? snapshotAt(state, first) : null;
  });
}

/** Stops whatever moves the cursor by itself. A recording goes on. */
export function pause(): void {
  const { playing, following, seeking } = useDebugger.getState();
  if (playing || following || seeking) useDebugger.setState({ playing: false, following: false, seeking: null });
}

export function togglePlay(): void {
  const state = useDebugger.getState();
  if (state.playing || state.following) pause();
  else if (state.cursor.time < state.range.last) useDebugger.setState({ playing: true });
  else if (endsLive(state)) goLive();
  else {
    goToEnd('first');
    useDebugger.setState({ playing: true });
  }
}

/** Whether what is being stepped through ends at the live edge. */
export function endsLive({ query }: DebuggerState): boolean {
  return useLive.getState().recording !== null && query.incident === undefined;
}

/** Plays one snapshot on, after the time that lay between the captures. Returns a function that calls it off. */
export function playNext(time: Millis, speed: number): () => void {
  const { times } = useDebugger.getState().trace.overview;
  const interval = (times[indexAtOrBefore(times, time) + 1] ?? time) - time;
  const advance: Move = (state) => {
    if (state.playing && state.cursor.time >= state.range.last)
      useDebugger.setState({ playing: false, following: endsLive(state) });
    return useDebugger.getState().playing ? nextSnapshot(state, 1) : null;
  };
  const timer = setTimeout(() => enqueue(advance), Math.min(LONGEST_PAUSE, interval / speed));
  return () => clearTimeout(timer);
}
