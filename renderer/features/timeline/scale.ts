import { type ScaleTime, scaleTime, scaleUtc } from 'd3';
import { useMemo } from 'react';
import { MINUTE } from '../../../shared/text/time.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { timelineZoom } from './view.ts';

export type Scale = ScaleTime<number, number>;

/** Room at both ends for the cursor's handle. */
const INSET = 10;
/** A young recording grows into this, where it would else be stretched anew with each capture. */
const SHORTEST_LIVE = 3 * MINUTE;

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
