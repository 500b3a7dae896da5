import { type Millis, SECOND } from '../text/time.ts';

/** What systems give for a counter that they could not read. */
export const UNREAD = -1;

/** A collection may be this old when it is captured. */
export const COLLECTION_AGE = 30 * SECOND;

/** Items travel in buffers, and some clocks are inferred, so a shorter window shows a standstill or a burst by chance. */
const SHORTEST_WINDOW = SECOND / 2;

/** How many readings in a row may be wrong. Any more, and the counter really was reset. */
export const LONGEST_DIP = 3;

/** Per second. It is beyond even the nanoseconds of a hundred processors. */
const IMPOSSIBLE_RATE = 1e12;

/** No counter is taken to run this many times faster than it ever has. */
const FASTEST_CATCH_UP = 50;

export const isNewCollection = (time: Millis, last: Millis | null) =>
  last === null || !(Math.abs(time - last) < SHORTEST_WINDOW);

/** Whether the time between two collections is about that between their captures, and not a clock's jump. */
export function keepsTime(betweenCollections: Millis, betweenCaptures: Millis): boolean {
  // Twice, since a trace's time runs slow after the clock has stepped back.
  return betweenCollections > 0 && betweenCollections <= 2 * betweenCaptures + COLLECTION_AGE;
}

/** A field that may be null costs a new object for each number that it is given, so hot ones hold NaN instead. */
export const orNull = (value: number) => (Number.isNaN(value) ? null : value);

/** The one rule that turns the readings of a counter into rises and rates. It allocates nothing. */
export class Counter {
  /** What the last reading added. It is negative where that takes back what a wrong reading had added. */
  rise = 0;
  /** If the last reading showed those before it to be wrong: when the first of them was captured. */
  misreadSince: Millis | null = null;
  /** The last reading came after a restart, but was the final count of the run before. */
  isLate = false;

  protected perSecond = Number.NaN;
  private value = Number.NaN;
  private collectedAt = Number.NaN;
  private capturedAt = Number.NaN;
  private restarted: 'no' | 'seen' | 'from zero' = 'no';
  private peakRate = 0;
  /** Where the next rate's window begins. */
  private base = Number.NaN;
  private baseCollectedAt = 0;
  private baseCapturedAt = 0;
  /** The value before the last reading, or before a fall that may yet prove to be a dip, and what came since. */
  private trusted = Number.NaN;
  private addedSince = 0;
  private doubtedSince = 0;
  private dip = 0;

  /** Per second, over the last two collections. Null across anything but a plain rise, and while it is stale. */
  get rate(): number | null {
    return orNull(this.perSecond);
  }

  /** Another run has begun. Unless it surely counts `fromZero`, the next reading may still be the old run's. */
  restart(fromZero = false): void {
    if (this.restarted !== 'from zero') this.restarted = fromZero ? 'from zero' : 'seen';
    this.interrupt();
  }

  /** Takes every capture in turn, with NaN where it lacks the counter. */
  take(value: number, collectedAt: Millis, capturedAt: Millis, stale = false): void {
    this.rise = 0;
    this.misreadSince = null;
    this.isLate = false;
    if (Number.isNaN(value) || value === UNREAD) {
      this.interrupt();
      return;
    }
    // A stale capture may still bring a count that no earlier one had: the last of a dying process.
    if (value !== this.value || isNewCollection(collectedAt, this.collectedAt)) {
      this.add(value, capturedAt, stale);
      this.value = value;
      this.collectedAt = collectedAt;
      this.capturedAt = capturedAt;
    }
    if (stale) this.perSecond = Number.NaN;
    if (stale || this.restarted !== 'no') return;
    if (!Number.isNaN(this.base)) {
      if (!isNewCollection(collectedAt, this.baseCollectedAt)) return;
      const window = collectedAt - this.baseCollectedAt;
      const isSound = keepsTime(window, capturedAt - this.baseCapturedAt);
      this.perSecond = isSound ? ((value - this.base) * SECOND) / window : Number.NaN;
      if (this.perSecond > this.peakRate) this.peakRate = this.perSecond;
    }
    this.base = value;
    this.baseCollectedAt = collectedAt;
    this.baseCapturedAt = capturedAt;
  }

  private interrupt(): void {
    this.base = Number.NaN;
    this.perSecond = Number.NaN;
  }

  private add(value: number, capturedAt: Millis, stale: boolean): void {
    const before = this.value;
    const seconds = Math.max(capturedAt - this.capturedAt, SECOND) / SECOND;
    const most = FASTEST_CATCH_UP * (this.peakRate || Number.POSITIVE_INFINITY) * seconds;
    if (this.restarted !== 'no') {
      this.isLate =
        this.restarted === 'seen' && before > 0 && value >= before && (stale || value === before || value > most);
      this.rise = this.isLate ? value - before : Math.max(0, value);
      this.restarted = this.isLate && stale ? 'seen' : 'no';
      this.trusted = Number.NaN;
      this.dip = 0;
    } else if (isMisread(this.trusted, before, value)) {
      this.rise = value - this.trusted - this.addedSince;
      this.misreadSince = this.doubtedSince;
      this.trusted = Number.NaN;
      this.dip = 0;
      this.interrupt();
    } else {
      if (value >= before && value - before < IMPOSSIBLE_RATE * seconds) this.rise = value - before;
      else {
        this.rise = value < before ? riseAcrossFall(before, value, most) : 0;
        this.interrupt();
      }
      if (this.dip > 0 && this.dip < LONGEST_DIP && value >= before && value < this.trusted) {
        this.dip++;
        this.addedSince += this.rise;
        return;
      }
      this.dip = value < before ? 1 : 0;
      this.trusted = before;
      this.addedSince = this.rise;
      this.doubtedSince = capturedAt;
    }
  }
}

/** Whether the middle one of three readings was wrong: the counter went on from the first as if it had not been. */
function isMisread(before: number, reading: number, after: number): boolean {
  // A short run between two resets is a peak too, but never such a one.
  const error = reading - after > 2 ** 31 ? reading - after : before - reading;
  return after >= before && error > 10 * (after - before + 1);
}

/** It overflowed 32 or 64 bits, signed or not, or else it was reset. `most` is what it could have counted since. */
function riseAcrossFall(before: number, after: number, most: number): number {
  const limit = before < 2 ** 32 && after >= -(2 ** 31) ? 2 ** 32 : 2 ** 64;
  // In this order, since doubles are coarse near the limit.
  const overflow = after < 0 ? limit / 2 - before + (limit / 2 + after) : limit - before + after;
  if (overflow <= Math.min(most, Math.abs(before))) return overflow;
  return after > 0 && after <= most ? after : 0;
}

/** The first reading has nothing before it, so only the steady pace of the next shows it to be wrong. */
export function startsWildly(readings: number[]): boolean {
  // Many of the series that are asked about are absent, and this spares them the rest.
  if (!(readings[1]! > readings[0]!)) return false;
  const [first = 0, ...steps] = readings.slice(1, 6).map((reading, index) => reading - readings[index]!);
  return steps.length === 4 && steps.every((step) => step > 0 && first > 1000 * step);
}
