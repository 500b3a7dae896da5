import { type Millis, SECOND } from '../../shared/text/time.ts';
import { type DebuggerState, useDebugger } from '../state/debugger.ts';
import type { Range } from '../state/place.ts';

const NARROWEST = 20 * SECOND;

/** A stretch of this length from about `first`, moved to lie in the trace. Null is all of the trace. */
function fitted({ trace }: DebuggerState, first: Millis, length: Millis): Range | null {
  const { start, end } = trace.overview;
  if (length >= end - start) return null;
  const from = Math.min(end - length, Math.max(start, first));
  return { first: from, last: from + length };
}

/** `about` stays where it is on the screen; by default the cursor does. */
export function zoomTimeline(factor: number, about?: Millis): void {
  const state = useDebugger.getState();
  const { start, end } = state.trace.overview;
  const { first, last } = state.timeView ?? { first: start, last: end };
  const length = Math.max(NARROWEST, (last - first) / factor);
  const fixed = about ?? Math.min(last, Math.max(first, state.cursor.time));
  useDebugger.setState({ timeView: fitted(state, fixed - ((fixed - first) * length) / (last - first), length) });
}

/** By a share of what is in view. */
export function panTimeline(share: number): void {
  const state = useDebugger.getState();
  if (!state.timeView) return;
  const { first, last } = state.timeView;
  useDebugger.setState({ timeView: fitted(state, first + share * (last - first), last - first) });
}

/** Brings the cursor back into view when it has left. */
export function keepCursorInView(): () => void {
  return useDebugger.subscribe((state, before) => {
    const { timeView, cursor } = state;
    if (!timeView || cursor.time === before.cursor.time) return;
    const { first, last } = timeView;
    if (cursor.time < first || cursor.time > last) panTimeline((cursor.time - (first + last) / 2) / (last - first));
  });
}
