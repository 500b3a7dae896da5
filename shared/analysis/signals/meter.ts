import { Counter, UNREAD } from '../../model/counters.ts';
import { median } from '../../text/numbers.ts';
import { type Millis, SECOND } from '../../text/time.ts';

export interface Reading {
  name: string;
  value: number;
  /** NaN when the source does not say. */
  changedAt: Millis;
}

const FEWEST_CALM_RATES = 5;

/** A counter over time: its rate now, and its usual rate. Whatever cannot be known is null, never zero. */
export class Meter extends Counter {
  /** The metric's name, for evidence. */
  field = '';
  count: number | null = null;
  /** Since the collection before; 0 when nothing new was collected, and across a reset. */
  delta = 0;
  /** The collection in which the counter last moved. */
  movedAt: Millis | null = null;
  /** When the source last said that it changed, and how far the clock has jumped since. */
  private changedAt = Number.NaN;
  private jumped = 0;
  private readonly calm: number[] = [];
  /** Undefined until asked for, since most meters are asked only in trouble. */
  private median: number | null | undefined = null;

  /** Takes a new collection. */
  read(given: Reading | undefined, collectedAt: Millis): void {
    const reading = given?.value === UNREAD ? undefined : given;
    // Whoever calls has held the clock of the collections against that of the captures.
    this.take(reading?.value ?? Number.NaN, collectedAt, collectedAt);
    // A meter may read a sum of counters, and a fall does not tell how many of them began again.
    this.delta = this.rate === null && this.misreadSince === null ? 0 : Math.max(0, this.rise);
    if (reading && !Number.isNaN(reading.changedAt)) {
      if (reading.changedAt !== this.changedAt) this.jumped = 0;
      this.changedAt = reading.changedAt;
      this.movedAt = Math.min(reading.changedAt + this.jumped, collectedAt);
    } else if (reading?.value !== this.count) this.movedAt = collectedAt;
    this.field = reading?.name ?? this.field;
    this.count = reading?.value ?? null;
  }

  /** Nothing new was collected. Stale values leave the rate unknown; a capture that merely came early keeps it. */
  skip(stale: boolean): void {
    this.delta = 0;
    if (stale) this.rate = null;
  }

  /** The clock of the collections has jumped. A counter that stood still has done so for no less time. */
  jump(by: Millis): void {
    this.restart();
    this.jumped += by;
    if (this.movedAt !== null) this.movedAt += by;
  }

  /** Counts the present rate as untroubled, and keeps so many. */
  learn(kept: number): void {
    if (this.rate === null) return;
    this.calm.push(this.rate);
    while (this.calm.length > Math.max(FEWEST_CALM_RATES, kept)) this.calm.shift();
    this.median = undefined;
  }

  get usual(): number | null {
    if (this.median === undefined) this.median = median(this.calm);
    return this.median;
  }

  /** The rate as a share of the usual one. */
  get ratio(): number | null {
    return this.rate !== null && this.usual ? this.rate / this.usual : null;
  }

  /** The mean rate from `since` until it last moved: a rough stand-in for a baseline that the trace lacks. */
  lifetimeRate(since: Millis | null): number | null {
    if (this.count === null || since === null || this.movedAt === null || this.movedAt <= since) return null;
    return (this.count * SECOND) / (this.movedAt - since);
  }
}
