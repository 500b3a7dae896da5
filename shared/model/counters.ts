import { type Millis, SECOND } from '../text/time.ts';

/** A counter as one capture shows it. */
export interface CounterSample {
  value: number;
  collectedAt: Millis;
  /** The time of the first capture that shows this collection. */
  capturedAt: Millis;
  stale: boolean;
  /** Of the process that holds it. */
  launch: string | undefined;
}

/** What systems give for a counter that they could not read. */
export const UNREAD = -1;

/** A collection may be this old when it is captured. */
export const COLLECTION_AGE = 30 * SECOND;

/** Whether the time between two collections is about that between their captures, and not a clock's jump. */
export function keepsTime(betweenCollections: Millis, betweenCaptures: Millis): boolean {
  // Twice, since a trace's time runs slow after the clock has stepped back.
  return betweenCollections > 0 && betweenCollections <= 2 * betweenCaptures + COLLECTION_AGE;
}

/** Whether the middle one of three readings was wrong: the counter went on from the first as if it had not been. */
export function isMisread(before: number, reading: number, after: number): boolean {
  // A short run between two resets is a peak too, but never such a one.
  const error = reading - after > 2 ** 31 ? reading - after : before - reading;
  return after >= before && error > 10 * (after - before + 1);
}

/** Per second. Null when it cannot be known: stale values, no new collection, another process, or a reset. */
export function rateBetween(before: CounterSample | undefined, after: CounterSample | undefined): number | null {
  if (!before || !after || after.stale || after.launch !== before.launch) return null;
  const elapsed = after.collectedAt - before.collectedAt;
  if (!keepsTime(elapsed, after.capturedAt - before.capturedAt)) return null;
  if (after.value < before.value || before.value === UNREAD) return null;
  return ((after.value - before.value) * SECOND) / elapsed;
}

/** How far a counter that fell has advanced if it overflowed, as one of 32 or 64 bits, signed or not. */
export function riseByOverflow(before: bigint, after: bigint): bigint {
  const bits = before < 2n ** 32n && after >= -(2n ** 31n) ? 32 : 64;
  return BigInt.asUintN(bits, after - before);
}
