import { shallow } from 'zustand/shallow';
import { currentSession, editSession, type SessionState, sessionState, type Viewpoint } from './session.ts';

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
  const here = viewpoint(sessionState());
  editSession(({ history }) => {
    if (!isSame(history.back.at(-1), here)) history.back.push(here);
    if (history.back.length > KEPT) history.back.shift();
    history.forward = [];
  });
}

/** Takes the nearest viewpoint on one side that differs from this one, which goes to the other side. */
export function takeViewpoint(side: 'back' | 'forward'): Viewpoint | undefined {
  const { history } = sessionState();
  const here = viewpoint(sessionState());
  const index = history[side].findLastIndex((each) => !isSame(each, here));
  if (index < 0) return undefined;
  editSession((draft) => {
    draft.history[side].length = index;
    draft.history[side === 'back' ? 'forward' : 'back'].push(here);
  });
  return history[side][index];
}
