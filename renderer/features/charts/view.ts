import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { currentSession, sessionState, slice, useSession } from '../../session/session.ts';

export type Stretch = [from: Millis, to: Millis];

const SHORTEST_STRETCH = 30 * SECOND;

/** All charts share these, so that they can be read against each other. */
interface ChartView {
  /** Null for the whole trace. */
  zoomed: Stretch | null;
  /** The snapshot under the pointer. */
  hovered: Millis | null;
  /** The span of the moving average; 0 for none. */
  average: Millis;
}

export const chartView = slice('charts', (): ChartView => ({ zoomed: null, hovered: null, average: 0 }));

export function useStretch(): Stretch {
  const { start, end } = useSession(({ trace }) => trace.overview);
  return chartView.use((view) => view.zoomed) ?? [start, Math.max(end, start + 1)];
}

/** The time whose values are printed: the pointer's, or else the cursor's. */
export function useShownTime(): Millis {
  const cursorTime = useSession(({ cursor }) => cursor.time);
  return chartView.use((view) => view.hovered) ?? cursorTime;
}

export function hoverNear(time: Millis | null): void {
  chartView.set({ hovered: time === null ? null : sessionState().trace.nearestTime(time) });
}

export function zoomTo([from, to]: Stretch): void {
  const { start, end } = sessionState().trace.overview;
  const length = Math.max(SHORTEST_STRETCH, to - from);
  const first = Math.max(start, Math.min(end - length, (from + to - length) / 2));
  chartView.set({ zoomed: length >= end - start ? null : [first, first + length] });
}

/** `around` keeps its place on the screen. */
export function zoomBy(factor: number, around = sessionState().cursor.time): void {
  const { start, end } = sessionState().trace.overview;
  const [from, to] = chartView.get().zoomed ?? [start, end];
  zoomTo([around - (around - from) / factor, around + (to - around) / factor]);
}

/** Takes a zoomed chart along when the cursor leaves it. Returns how to end that. */
export function followCursor(): () => void {
  return currentSession().subscribe(({ cursor: { time }, following }, before) => {
    if (time === before.cursor.time) return;
    const { zoomed, hovered } = chartView.get();
    // A pointer that was left lying on a chart must not hide the values being stepped through.
    if (hovered !== null && !following) chartView.set({ hovered: null });
    if (!zoomed || (zoomed[0] <= time && time <= zoomed[1])) return;
    const half = (zoomed[1] - zoomed[0]) / 2;
    zoomTo([time - half, time + half]);
  });
}
