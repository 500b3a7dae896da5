import { replaceEqualDeep } from '@tanstack/react-query';
import type { Alert } from '../../shared/model/recording.ts';
import { call } from '../api/client.ts';
import { remark } from './app.ts';
import { reloadTrace } from './reloading.ts';
import { isOpen, type Session, type SessionState, useShallowSession } from './session.ts';

/** Brings the session up to its trace and its recording, and gives the trace's alerts. */
export async function refresh(session: Session): Promise<Alert[]> {
  const live = await call('live', { trace: session.getState().trace.path });
  // The revision is taken only once it is shown, so that a failed reload is tried again.
  const isShown = isOpen(session) && (live.revision === session.getState().live.revision || (await reloadTrace()));
  if (isShown && isOpen(session)) {
    const { live: known, following } = session.getState();
    if (known.recording && !live.recording && !live.cutOff) remark('The recording was stopped.');
    const fresh = replaceEqualDeep(known, live);
    if (fresh !== known) session.setState({ live: fresh, following: following && live.recording !== null });
  }
  return live.alerts;
}

/** At the newest snapshot they include those that fired after it, as when the recording went blind. */
export function useFiringAlerts(): Alert[] {
  return useShallowSession(({ cursor: { time }, trace, live }) =>
    live.alerts.filter(
      ({ start, end }) => (start <= time || time === trace.overview.end) && (end === null || time < end),
    ),
  );
}

export function hasAlerts({ live }: SessionState): boolean {
  return live.recording !== null || live.alerts.length > 0;
}
