import { sum } from '../../text/numbers.ts';
import { SECOND } from '../../text/time.ts';
import { addToMean } from '../habits/long-mean.ts';
import { isUp, type Node } from './graph.ts';

/** A rate that changes by more than this share does not tell what was sent between two collections. */
const STEADY = 0.15;
const FEWEST_READINGS = 5;
/** Any buffer holds more than the items of this many seconds. */
const SMALLEST_BUFFER = 0.02;

/** What its senders have counted and it has not, as of its own collection. Counters begin apart, so only changes tell. */
function inFlightTo({ inbound, intake, collectedAt }: Node): number {
  const sent = sum(inbound, ({ flow, from }) => {
    const ahead = ((from.collectedAt ?? Number.NaN) - collectedAt!) / SECOND;
    return (flow.count ?? Number.NaN) - (flow.rate ?? Number.NaN) * ahead;
  });
  return sent - (intake.count ?? Number.NaN);
}

/** Learns how much is on its way to a node while its buffers are full. */
export function noteInFlight(node: Node): void {
  const { inbound, work, rateBefore } = node;
  const isFull = inbound.some(({ congested }) => congested);
  if (
    node.replaced ||
    inbound.some((link) => !isUp(link) || link.interrupted || link.from.replaced) ||
    (!isFull && work.rate)
  )
    node.inFlightWhenFull = undefined;
  else if (isFull && node.measured && work.rate && Math.abs(work.rate - (rateBefore ?? 0)) <= STEADY * work.rate) {
    const inFlight = inFlightTo(node);
    if (Number.isFinite(inFlight)) node.inFlightWhenFull = addToMean(node.inFlightWhenFull, inFlight, 1);
  }
}

/** It has stopped, but only after emptying its buffers. So it is its senders that stopped, however congested they read. */
export function hasDrained(node: Node): boolean {
  const { inFlightWhenFull: full, intake } = node;
  if (!full || full.span < FEWEST_READINGS || intake.rate !== 0) return false;
  const margin = 3 * Math.sqrt(full.variance) + SMALLEST_BUFFER * (node.habit.limit?.mean ?? intake.usual ?? 0);
  return inFlightTo(node) < full.mean - margin;
}
