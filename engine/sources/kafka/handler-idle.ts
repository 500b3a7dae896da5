import { HOUR } from '../../../shared/text/time.ts';
import type { Reading, Timed } from './observation.ts';

const NANOS_PER_MILLI = 1e6;
/** A broker that is a controller too counts up to 2. More means that the scrapes' times are wrong. */
const LARGEST_SHARE = 2.5;

/** Adds the most recent measure of the handlers' idle time. A mean since the start would hide an incident. */
export function withHandlerIdle(scrape: Timed<Reading>, before: Timed<Reading> | undefined): Timed<Reading> {
  const { requestHandlerIdleOneMinuteRate: recent, requestHandlerIdleMeanRate: mean } = scrape.metrics;
  const counted = before && sinceLast(scrape, before);
  // A count that stands still is more often a cached reply than a pool that never rests.
  const idle = counted || (recent ?? (counted === 0 && hasMoved(scrape, before!) ? 0 : mean));
  return idle === undefined ? scrape : { ...scrape, metrics: { ...scrape.metrics, requestHandlerIdle: idle } };
}

function sinceLast(scrape: Timed<Reading>, before: Timed<Reading>): number | undefined {
  const nanos = scrape.metrics.requestHandlerIdleCount! - before.metrics.requestHandlerIdleCount!;
  const elapsed = scrape.time - before.time;
  // A mean over so long is not recent, and the clock may have jumped.
  if (elapsed > HOUR) return undefined;
  const share = nanos / NANOS_PER_MILLI / elapsed;
  return share >= 0 && share <= LARGEST_SHARE && scrape.launched === before.launched ? share : undefined;
}

function hasMoved({ metrics }: Reading, before: Reading): boolean {
  return metrics.requestHandlerIdleMeanRate !== before.metrics.requestHandlerIdleMeanRate;
}
