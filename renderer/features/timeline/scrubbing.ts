import type { PointerEvent } from 'react';
import { continueJump } from '../../session/history.ts';

/** Props that report where an element is pressed or dragged, in pixels from its left edge. */
export function scrubbing(onScrub: (x: number) => void) {
  const report = ({ clientX, currentTarget }: PointerEvent) => {
    onScrub(clientX - currentTarget.getBoundingClientRect().left);
  };
  return {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      report(event);
    },
    onPointerMove(event: PointerEvent) {
      if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
      continueJump();
      report(event);
    },
  };
}
