import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { Attached, LiveState } from '../../shared/api/live.ts';
import type { Alert } from '../../shared/model/recording.ts';
import { useDebugger } from '../state/debugger.ts';

const NOT_LIVE: LiveState = {
  revision: '',
  end: 0,
  recording: null,
  cutOff: false,
  warnings: [],
  attached: null,
  alerts: [],
};

/** Of the open trace. */
export const useLive = create<LiveState>(() => NOT_LIVE);

/** Those that this server runs or ran. */
export const useRecordings = create<Attached[]>(() => []);

/** At the newest snapshot they include those that fired after it, as when the recording went blind. */
export function useFiringAlerts(): Alert[] {
  const alerts = useLive((live) => live.alerts);
  return useDebugger(
    useShallow(({ cursor: { time }, trace }) =>
      alerts.filter(({ start, end }) => (start <= time || time === trace.overview.end) && (end === null || time < end)),
    ),
  );
}

export function hasAlerts({ recording, alerts }: LiveState): boolean {
  return recording !== null || alerts.length > 0;
}
