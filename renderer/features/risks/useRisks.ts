import { QueryObserver } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Risks } from '../../../shared/risks/risk.ts';
import { SECOND } from '../../../shared/text/time.ts';
import { apiQuery, queryClient } from '../../api/queries.ts';
import { currentSession, isOpen, slice } from '../../session/session.ts';

/** Longer than between the steps of someone who presses a key again and again, so that no step waits for risks. */
const PAUSE = 400;
/** In playback, and at the live edge, the cursor never rests. */
const LONGEST_WAIT = 3 * SECOND;

/** The last answer, for what shows it now and then. */
export const knownRisks = slice('risks', () => ({ data: undefined as Risks | undefined, error: null as Error | null }));

/** Asks for the risks at the cursor, once that has come to rest. Something that is always on screen calls it. */
export function useRisks() {
  useEffect(followCursor, []);
  return { data: knownRisks.use(({ data }) => data) };
}

/** Outside React, so that only an answer draws anything again. */
function followCursor(): () => void {
  const session = currentSession();
  let [movingSince, stopAsking]: [number?, (() => void)?] = [];
  const ask = () => {
    const { trace, cursor } = session.getState();
    const observer = new QueryObserver(queryClient, apiQuery('risks', { trace: trace.path, time: cursor.time }));
    const hear = () => {
      const { data, error, isPending } = observer.getCurrentResult();
      if (!isPending && isOpen(session)) knownRisks.set({ data, error });
    };
    stopAsking?.();
    [movingSince, stopAsking] = [undefined, observer.subscribe(hear)];
    hear();
  };
  let timer = setTimeout(ask, PAUSE);
  const stopFollowing = session.subscribe(({ cursor, jumps, tab, playing, following }, before) => {
    // A jump is counted as it sets out, long before the cursor lands.
    if (cursor === before.cursor && jumps === before.jumps && tab === before.tab) return;
    const movesByItself = playing || following;
    // This calls off a second's work, which would slow each of the user's next moves and questions.
    if (!movesByItself) stopAsking?.();
    movingSince = movesByItself ? (movingSince ?? performance.now()) : undefined;
    clearTimeout(timer);
    timer = setTimeout(ask, Math.min(PAUSE, (movingSince ?? Infinity) + LONGEST_WAIT - performance.now()));
  });
  return () => {
    stopFollowing();
    stopAsking?.();
    clearTimeout(timer);
  };
}
