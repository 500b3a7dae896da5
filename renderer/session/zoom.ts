import type { Millis } from '../../shared/text/time.ts';
import type { Range } from './place.ts';
import { currentSession, sessionState, slice } from './session.ts';

/** The stretch of time that a view shows. It stays within the trace, and follows the cursor out. */
export function timeZoom(name: string, shortest: Millis) {
  const view = slice(name, () => ({ zoomed: null as Range | null }));

  const shown = (): Range => {
    const { start, end } = sessionState().trace.overview;
    return view.get().zoomed ?? { first: start, last: end };
  };
  const show = (first: Millis, last: Millis) => {
    const { start, end } = sessionState().trace.overview;
    const length = Math.max(shortest, last - first);
    const from = Math.max(start, Math.min(end - length, (first + last - length) / 2));
    view.set({ zoomed: length >= end - start ? null : { first: from, last: from + length } });
  };
  /** By a share of what is in view. */
  const pan = (share: number) => {
    const { first, last } = shown();
    show(first + share * (last - first), last + share * (last - first));
  };

  return {
    /** Null for the whole trace. */
    use: () => view.use(({ zoomed }) => zoomed),
    show,
    pan,
    showAll: () => view.set({ zoomed: null }),
    /** `about` stays where it is on the screen; by default the cursor does. */
    zoomBy(factor: number, about?: Millis): void {
      const { first, last } = shown();
      const fixed = about ?? Math.min(last, Math.max(first, sessionState().cursor.time));
      const scale = Math.max(1 / factor, shortest / (last - first || 1));
      show(fixed - (fixed - first) * scale, fixed + (last - fixed) * scale);
    },
    /** Returns how to end that. */
    followCursor: () =>
      currentSession().subscribe(({ cursor: { time } }, before) => {
        if (time === before.cursor.time) return;
        const { first, last } = shown();
        if (time < first || time > last) pan((time - (first + last) / 2) / (last - first));
      }),
  };
}
