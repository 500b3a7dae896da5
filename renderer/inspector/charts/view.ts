import { create } from 'zustand';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { useDebugger } from '../../state/debugger.ts';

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

export const useChartView = create<ChartView>(() => ({ zoomed: null, hovered: null, average: 0 }));

export function useStretch(): Stretch {
  const { start, end } = useDebugger(({ trace }) => trace.overview);
  return useChartView((view) => view.zoomed) ?? [start, Math.max(end, start + 1)];
}

/** The time whose values are printed: the pointer's, or else the cursor's. */
export function useShownTime(): Millis {
  const cursorTime = useDebugger(({ cursor }) => cursor.time);
  return useChartView((view) => view.hovered) ?? cursorTime;
}

export function hoverNear(time: Millis | null): void {
  useChartView.setState({ hovered: time === null ? null : useDebugger.getState().trace.nearestTime(time) });
}

export function zoomTo([from, to]: Stretch): void {
  const { start, end } = useDebugger.getState().trace.overview;
  const length = Math.max(SHORTEST_STRETCH, to - from);
  const first = Math.max(start, Math.min(end - length, (from + to - length) / 2));
  useChartView.setState({ zoomed: length >= end - start ? null : [first, first + length] });
}

/** `around` keeps its place on the screen. */
export function zoomBy(factor: number, around = useDebugger.getState().cursor.time): void {
  const { start, end } = useDebugger.getState().trace.overview;
  const [from, to] = useChartView.getState().zoomed ?? [start, end];
  zoomTo([around - (around - from) / factor, around + (to - around) / factor]);
}

/** Starts with the whole trace, and takes a zoomed chart along when the cursor leaves it. Returns how to end that. */
export function followCursor(): () => void {
  useChartView.setState({ zoomed: null, hovered: null });
  return useDebugger.subscribe(({ cursor: { time }, following }, before) => {
    if (time === before.cursor.time) return;
    const { zoomed, hovered } = useChartView.getState();
    // A pointer that was left lying on a chart must not hide the values being stepped through.
    if (hovered !== null && !following) useChartView.setState({ hovered: null });
    if (!zoomed || (zoomed[0] <= time && time <= zoomed[1])) return;
    const half = (zoomed[1] - zoomed[0]) / 2;
    zoomTo([time - half, time + half]);
  });
}
