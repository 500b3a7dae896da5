import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Command } from '../../session/commands.ts';
import type { Range } from '../../session/place.ts';
import type { SessionState } from '../../session/session.ts';
import { currentSession, sessionState, slice } from '../../session/session.ts';

const NARROWEST = 20 * SECOND;

/** The stretch that the timeline is zoomed to. */
export const timelineView = slice('timeline', () => ({ zoomed: null as Range | null }));

/** A stretch of this length from about `first`, moved to lie in the trace. Null is all of the trace. */
function fitted({ trace }: SessionState, first: Millis, length: Millis): Range | null {
  const { start, end } = trace.overview;
  if (length >= end - start) return null;
  const from = Math.min(end - length, Math.max(start, first));
  return { first: from, last: from + length };
}

/** `about` stays where it is on the screen; by default the cursor does. */
export function zoomTimeline(factor: number, about?: Millis): void {
  const state = sessionState();
  const { start, end } = state.trace.overview;
  const { first, last } = timelineView.get().zoomed ?? { first: start, last: end };
  const length = Math.max(NARROWEST, (last - first) / factor);
  const fixed = about ?? Math.min(last, Math.max(first, state.cursor.time));
  timelineView.set({ zoomed: fitted(state, fixed - ((fixed - first) * length) / (last - first), length) });
}

/** By a share of what is in view. */
export function panTimeline(share: number): void {
  const state = sessionState();
  const { zoomed } = timelineView.get();
  if (!zoomed) return;
  const { first, last } = zoomed;
  timelineView.set({ zoomed: fitted(state, first + share * (last - first), last - first) });
}

/** Brings the cursor back into view when it has left. */
export function keepCursorInView(): () => void {
  return currentSession().subscribe(({ cursor }, before) => {
    const { zoomed } = timelineView.get();
    if (!zoomed || cursor.time === before.cursor.time) return;
    const { first, last } = zoomed;
    if (cursor.time < first || cursor.time > last) panTimeline((cursor.time - (first + last) / 2) / (last - first));
  });
}

export const TIMELINE_COMMANDS = {
  timelineIn: { title: 'Zoom the timeline in', keys: ['T'], run: () => zoomTimeline(2) },
  timelineOut: { title: 'Zoom the timeline out', keys: ['Shift+T'], run: () => zoomTimeline(1 / 2) },
  timelineWhole: { title: 'Show the whole timeline', keys: ['0'], run: () => timelineView.set({ zoomed: null }) },
} satisfies Record<string, Command>;
