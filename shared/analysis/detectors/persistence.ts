import { type Millis, SECOND } from '../../text/time.ts';
import type { Node } from '../signals/graph.ts';
import { COLLECTION_LAG } from '../signals/lags.ts';
import type { Onset, Scan } from './finding.ts';

/** Pressure that comes back this soon is the same incident. */
export const REJOIN_WINDOW = 60 * SECOND;

/**
 * Pressure must outlast a pause. Captures far apart may each catch a different pause, so the less that the flow in
 * between changed (`ratio`, of the usual rate), the more of them it takes. Pressure that is `timed` does not
 * linger in its metrics, and needs half as long.
 */
export function hasLasted(
  { time, thresholds }: Scan,
  start: Millis,
  readings: number,
  ratio: number | null,
  { risen = false, timed = false } = {},
) {
  const unchanged = ratio !== null && ratio >= thresholds.slowShare && !risen;
  const collapsed = ratio !== null && ratio < thresholds.slowShare ** 2;
  const needed = thresholds.pressureSeconds * SECOND * (unchanged ? 3 : 1) * (timed ? 0.5 : 1);
  return time - start >= needed && readings >= (unchanged ? 5 : collapsed ? 2 : 3);
}

/** Buffers fill before pressure shows, so it began with the fall in its rate, or at the latest one capture earlier. */
export function onsetOfPressure({ graph }: Scan, node: Node): Onset {
  if (graph.previous === null) return { earliest: null, latest: graph.time };
  return {
    earliest: Math.min(node.lastAtUsualRate ?? graph.previous, graph.previous) - 2 * COLLECTION_LAG,
    latest: graph.time,
  };
}
