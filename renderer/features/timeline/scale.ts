import { type ScaleTime, scaleTime, scaleUtc } from 'd3';
import { type PointerEvent, useMemo } from 'react';
import { MINUTE, SECOND } from '../../../shared/text/time.ts';
import type { Command } from '../../session/commands.ts';
import { continueJump } from '../../session/history.ts';
import { goToNearest } from '../../session/navigation.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { timeZoom } from '../../session/zoom.ts';

export type Scale = ScaleTime<number, number>;

/** Room at both ends for the cursor's handle. */
const INSET = 10;
/** A young recording grows into this, where it would else be stretched anew with each capture. */
const SHORTEST_LIVE = 3 * MINUTE;

export const timelineZoom = timeZoom('timeline', 20 * SECOND);

export const TIMELINE_COMMANDS = {
  timelineIn: { title: 'Zoom the timeline in', keys: ['T'], run: () => timelineZoom.zoomBy(2) },
  timelineOut: { title: 'Zoom the timeline out', keys: ['Shift+T'], run: () => timelineZoom.zoomBy(1 / 2) },
  timelineWhole: { title: 'Show the whole timeline', keys: ['0'], run: () => timelineZoom.showAll() },
} satisfies Record<string, Command>;

export function useScale(width: number): Scale {
  const { overview, zone } = useTrace();
  const { start, end } = overview;
  const recording = useSession(({ live }) => live.recording !== null);
  const { first, last } = timelineZoom.use() ?? {
    first: start,
    last: recording ? Math.max(end, start + SHORTEST_LIVE) : end,
  };
  return useMemo(
    () => (zone === 'UTC' ? scaleUtc : scaleTime)([first, last], [INSET, width - INSET]),
    [first, last, width, zone],
  );
}

/** Props that take the cursor to where an element is pressed or dragged. */
export function scrubbing(scale: Scale) {
  const follow = ({ clientX, currentTarget }: PointerEvent) =>
    goToNearest(scale.invert(clientX - currentTarget.getBoundingClientRect().left).getTime());
  return {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      follow(event);
    },
    onPointerMove(event: PointerEvent) {
      if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
      continueJump();
      follow(event);
    },
  };
}
