import { shallow } from 'zustand/shallow';
import { currentSession, type SessionState, sessionState, updateSession, type Viewpoint } from './session.ts';

const KEPT = 200;

function viewpoint({ cursor, selection, tab, askedAt, causeIndex }: SessionState): Viewpoint {
  return { cursor, selection, tab, askedAt, causeIndex };
}

function isSame(one: Viewpoint | undefined, other: Viewpoint): boolean {
  return !!one && shallow({ ...one, cursor: null }, { ...other, cursor: null }) && shallow(one.cursor, other.cursor);
}

/** What the running handler does from here on belongs to the last jump, as the rest of a drag does. */
export function continueJump(): void {
  const session = currentSession();
  session.jumping = true;
  queueMicrotask(() => {
    session.jumping = false;
  });
}

/** Call before a jump. All that one click or key does counts as one. */
export function noteJump(): void {
  if (currentSession().jumping) return;
  continueJump();
  const { back } = sessionState().history;
  const here = viewpoint(sessionState());
  updateSession({ history: { back: isSame(back.at(-1), here) ? back : [...back.slice(-KEPT), here], forward: [] } });
}

/** Takes the nearest viewpoint on one side that differs from this one, which goes to the other side. */
export function takeViewpoint(side: 'back' | 'forward'): Viewpoint | undefined {
  const { history } = sessionState();
  const here = viewpoint(sessionState());
  const index = history[side].findLastIndex((each) => !isSame(each, here));
  if (index < 0) return undefined;
  const other = side === 'back' ? 'forward' : 'back';
  updateSession({ history: { ...history, [side]: history[side].slice(0, index), [other]: [...history[other], here] } });
  return history[side][index];
}
