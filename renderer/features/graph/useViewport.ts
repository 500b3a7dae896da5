import { startTransition, useLayoutEffect, useState } from 'react';
import type { Camera, Viewport } from './camera.ts';
import { type Box, contains, widened } from './geometry.ts';

/** Drawn beyond each edge of the view, as a share of it, so that a pan finds it ready. */
const MARGIN = 0.35;
/** The area moves on while this much of the margin is still left. */
const RESERVE = 0.1;

/** What was in view when the camera last came to rest. */
export function useViewport(camera: Camera): Viewport | null {
  const [viewport, setViewport] = useState<Viewport | null>(null);
  useLayoutEffect(() => camera.watch((now, resting) => resting && setViewport(now)), [camera]);
  return viewport;
}

type Drawn = { area: Box } & Pick<Viewport, 'detail' | 'titled'>;

/** What is worth drawing, and in what detail. It changes seldom, and gives way to the frames of a move. */
export function useDrawnArea(camera: Camera): Drawn | null {
  const [drawn, setDrawn] = useState<Drawn | null>(null);
  useLayoutEffect(() => {
    let last: typeof drawn = null;
    return camera.watch(({ visible, detail, titled }, resting) => {
      // Titles go only at rest, so that a zoom to and fro does not draw them all again and again.
      if (last?.detail === detail && (last.titled === titled || (last.titled && !resting))) {
        const covers = contains(last.area, widened(visible, RESERVE));
        const wasteful = resting && last.area.width > 2 * (1 + MARGIN) * visible.width;
        if (detail === 'far' || (covers && !wasteful)) return;
      }
      const next = { area: widened(visible, MARGIN), detail, titled };
      last = next;
      if (resting) setDrawn(next);
      else startTransition(() => setDrawn(next));
    });
  }, [camera]);
  return drawn;
}
