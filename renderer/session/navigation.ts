import type { EventQuery } from '../../shared/api/api.ts';
import type { Cursor } from '../../shared/api/breakpoints.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis, SECOND } from '../../shared/text/time.ts';
import { call } from '../api/client.ts';
import { afterDrawing, drawFirst } from '../api/drawing.ts';
import { cached, listedEvent } from '../api/queries.ts';
import { remark, showError } from './app.ts';
import { noteJump } from './history.ts';
import { type Place, placeAt, rangeOf } from './place.ts';
import {
  currentSession,
  editSession,
  isOpen,
  type Move,
  type Session,
  type SessionState,
  sessionState,
  setPanels,
  updateSession,
  whileOpen,
} from './session.ts';

export type Direction = 1 | -1;

/** Playing does not sit out a gap in the captures. */
const LONGEST_PAUSE = 10 * SECOND;

/** Scrubbing jumps again sooner, and would be slowed by work on a step that never comes. */
const AFTER_JUMP: Millis = 150;

/** Moves run one at a time, so that a held key visits every event, in order. No jump drops a `kept` one. */
export function enqueue(move: Move, kept?: 'kept'): Promise<void> {
  const session = currentSession();
  session.waiting.push({ move, kept: kept !== undefined });
  session.running ??= Promise.resolve(session).then(runMoves);
  return session.running;
}

async function runMoves(session: Session): Promise<void> {
  try {
    while (session.waiting.length > 0 && isOpen(session)) {
      const place = await session.waiting.shift()!.move(session.getState(), session);
      if (place?.cursor) drawFirst();
      if (place) session.setState(place);
    }
  } catch (error) {
    session.waiting = [];
    // A view that was live goes on when the server is back.
    session.setState({ playing: false });
    if (isOpen(session)) showError(error);
  }
  session.running = null;
}

/** Where a jump lands does not depend on the moves still waiting, so they are dropped. That keeps scrubbing prompt. */
function jump(move: Move): void {
  noteJump();
  pause();
  const session = currentSession();
  session.waiting = session.waiting.filter(({ kept }) => kept);
  void enqueue(move).then(() => {
    const { cursor } = session.getState();
    setTimeout(() => session.getState().cursor === cursor && prefetch(session, 'event', 1), AFTER_JUMP);
  });
}

/** Resolves when the cursor has come to rest. */
export async function atRest(): Promise<void> {
  await whileOpen(currentSession().running);
}

function snapshotAt({ trace, listed }: SessionState, time: Millis): Promise<Place> {
  const { times } = trace.overview;
  return placeAt(trace, listed, { time: times[Math.max(0, indexAtOrBefore(times, time))]!, seq: null });
}

export function goToTime(time: Millis): void {
  jump((state) => snapshotAt(state, time));
}

export function goToNearest(time: Millis): void {
  goToTime(sessionState().trace.nearestTime(time));
}

export function goToEnd(end: 'first' | 'last'): void {
  jump(async (state) => snapshotAt(state, (await rangeOf(state.trace, state.listed))[end]));
}

export function goToEvent({ time, seq }: Cursor): void {
  jump(({ trace, listed }) => placeAt(trace, listed, { time, seq }));
}

/** Follows the newest snapshot of a recording, until the next move. */
export function goLive(): void {
  if (sessionState().query.incident !== undefined) changeQuery({ incident: undefined });
  goToEnd('last');
  updateSession({ following: true });
}

/** Events are stepped through in their list. */
export function unfoldEvents(): void {
  if (sessionState().panels.dock === 'events') setPanels({ folded: false });
}

const NEXT = { event: nextEvent, snapshot: nextSnapshot };

export async function step(by: keyof typeof NEXT, direction: Direction): Promise<void> {
  if (direction > 0 && sessionState().following) return atRest();
  pause();
  if (by === 'event') unfoldEvents();
  void enqueue(async (state, { prefetched }) =>
    prefetched?.way === `${by} ${direction}` && startsAlike(prefetched.from, state)
      ? prefetched.place
      : NEXT[by](state, direction),
  );
  await atRest();
  prefetch(currentSession(), by, direction);
}

function startsAlike(one: SessionState, other: SessionState): boolean {
  return (['trace', 'listed', 'cursor', 'flows'] as const).every((key) => one[key] === other[key]);
}

/** Works out the likeliest next step once this one is painted, which leaves that step only its drawing. */
function prefetch(session: Session, by: keyof typeof NEXT, direction: Direction): void {
  const work = async () => {
    const from = session.getState();
    if (!session.running && !from.following && isOpen(session))
      session.prefetched = { way: `${by} ${direction}`, from, place: await NEXT[by](from, direction) };
  };
  // If it fails, so will the real step, which then says so.
  afterDrawing()
    .then(work)
    .catch(() => {});
}

async function nextEvent(state: SessionState, direction: Direction): Promise<Place | null> {
  const { trace, listed, cursor, position, atListed } = state;
  const index = direction > 0 ? position : position - (atListed ? 2 : 1);
  const event = await listedEvent(trace.path, listed, index);
  if (event) return placeAt(trace, listed, { time: event.time, seq: event.seq }, index + 1);
  // Undoing the first event leaves the snapshot before it.
  return direction < 0 && cursor.seq !== null ? nextSnapshot(state, -1) : null;
}

async function nextSnapshot(state: SessionState, direction: Direction): Promise<Place | null> {
  const { trace, cursor } = state;
  if (direction > 0 && cursor.seq !== null) {
    const { events } = await cached('moment', { trace: trace.path, time: cursor.time });
    if (events.at(-1)?.seq !== cursor.seq) return snapshotAt(state, cursor.time);
  }
  const { times } = trace.overview;
  const { first, last } = state.range;
  const time = times[indexAtOrBefore(times, cursor.time) + direction] ?? cursor.time;
  const kept = Math.min(last, Math.max(first, time));
  if ((kept - cursor.time) * direction >= 0) return snapshotAt(state, kept);
  // A jump has left the incident that is being stepped through.
  remark(
    `The incident being stepped through lies ${direction > 0 ? 'before' : 'after'} the cursor. Choose “The whole trace” in Events.`,
  );
  return null;
}

export function changeQuery(change: EventQuery): void {
  editSession(({ query }) => {
    // Clearing what was never set is no change, and must not list the events again.
    if (Object.entries(change).some(([part, value]) => query[part as keyof EventQuery] !== value))
      Object.assign(query, change);
  });
  void enqueue(listQuery, 'kept');
}

async function listQuery({ trace, query, listed, cursor }: SessionState, session: Session) {
  if (query === listed) return null;
  const needsSearch = query.filter !== undefined || query.within !== undefined;
  const searched = needsSearch ? await call('searchEvents', { trace: trace.path, query }) : 1;
  if (searched === 1) return { ...(await placeAt(trace, query, cursor)), searched: null };
  finishSearch(session, trace.path, query).catch(showError);
  return { searched };
}

/** Goes on beside the moves, which keep to the old list meanwhile. Another query calls it off. */
async function finishSearch(session: Session, trace: string, query: EventQuery): Promise<void> {
  const isWanted = () => isOpen(session) && session.getState().query === query;
  try {
    while (isWanted()) {
      const searched = await call('searchEvents', { trace, query });
      if (!isWanted()) return;
      if (searched === 1) return await enqueue(listQuery, 'kept');
      updateSession({ searched });
    }
  } finally {
    if (isWanted()) updateSession({ searched: null });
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
  const { playing, following, seeking } = sessionState();
  if (playing || following || seeking) updateSession({ playing: false, following: false, seeking: null });
}

export function togglePlay(): void {
  const state = sessionState();
  if (state.playing || state.following) pause();
  else if (state.cursor.time < state.range.last) updateSession({ playing: true });
  else if (endsLive(state)) goLive();
  else {
    goToEnd('first');
    updateSession({ playing: true });
  }
}

/** Whether what is being stepped through ends at the live edge. */
export function endsLive({ query, live }: SessionState): boolean {
  return live.recording !== null && query.incident === undefined;
}

/** While the session plays, steps one snapshot on after the time that lay between the captures. */
export function keepPlaying(session: Session): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const advance: Move = async (state) => {
    if (!state.playing) return null;
    if (state.cursor.time < state.range.last) return nextSnapshot(state, 1);
    return { playing: false, following: endsLive(state) };
  };
  session.subscribe(({ playing, cursor, speed, trace }, before) => {
    if (playing === before.playing && cursor === before.cursor && speed === before.speed) return;
    clearTimeout(timer);
    if (!playing) return;
    const { times } = trace.overview;
    const interval = (times[indexAtOrBefore(times, cursor.time) + 1] ?? cursor.time) - cursor.time;
    timer = setTimeout(() => isOpen(session) && enqueue(advance), Math.min(LONGEST_PAUSE, interval / speed));
  });
}
