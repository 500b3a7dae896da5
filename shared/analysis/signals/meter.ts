import { Counter, orNull, UNREAD } from '../../model/counters.ts';
import { keepLatest } from '../../text/lists.ts';
import { median } from '../../text/numbers.ts';
import { HOUR, type Millis, SECOND } from '../../text/time.ts';
import { COLLECTION_LAG } from './lags.ts';

export interface Reading {
  name: string;
  value: number;
  /** NaN when the source does not say. */
  changedAt: Millis;
}

const FEWEST_CALM_RATES = 5;
const LONG_RUN = HOUR;
const ERRATIC = 0.2;
const HIGH_HALF_LIFE = 6 * HOUR;
/** A flow that moves in less of its untroubled captures than this comes and goes by nature, by how often it has resumed. */
const STEADY_DUTY = [0, 0.75, 0.9];

/** A counter over time: its rate now, and its usual rate. Whatever cannot be known is null, never zero. */
export class Meter extends Counter {
  /** The metric's name, for evidence. */
  field = '';
  /** Since the collection before; 0 when nothing new was collected, and across a reset. */
  delta = 0;
  /** How long before `movedAt` it may have stood still already. */
  moveLag: Millis = COLLECTION_LAG;
  private lastCount = Number.NaN;
  private lastMove = Number.NaN;
  private readAt = Number.NaN;
  /** When the source last said that it changed, and how far the clock has jumped since. */
  private changedAt = Number.NaN;
  private jumped = 0;
  private readonly calm: number[] = [];
  /** It is worked out when asked for, since most meters are asked only in trouble. */
  private median = Number.NaN;
  private isMedianDue = false;
  /** Over the long run of untroubled time: its mean rate, the share in which it moved, and how often it began again. */
  mean = 0;
  duty = 0;
  private resumptions = 0;
  private learnt: Millis = 0;
  /** The mean share by which one untroubled rate differs from the one before. */
  private jumpiness = 0;
  /** The highest untroubled rate that it has held lately. */
  high = 0;

  get count(): number | null {
    return orNull(this.lastCount);
  }

  /** The collection in which the counter last moved. */
  get movedAt(): Millis | null {
    return orNull(this.lastMove);
  }

  /** Takes a new collection. It does not keep the reading. */
  read(given: Reading | undefined, collectedAt: Millis): void {
    const reading = given?.value === UNREAD ? undefined : given;
    const value = reading ? reading.value : Number.NaN;
    // Whoever calls has held the clock of the collections against that of the captures.
    this.take(value, collectedAt, collectedAt);
    // A meter may read a sum of counters, and a fall does not tell how many of them began again.
    this.delta = Number.isNaN(this.perSecond) && this.misreadSince === null ? 0 : Math.max(0, this.rise);
    if (reading && !Number.isNaN(reading.changedAt)) {
      if (reading.changedAt !== this.changedAt) this.jumped = 0;
      this.changedAt = reading.changedAt;
      this.lastMove = Math.min(reading.changedAt + this.jumped, collectedAt);
    } else if (value !== this.lastCount) {
      this.lastMove = collectedAt;
      this.moveLag = Math.max(COLLECTION_LAG, collectedAt - this.readAt || 0);
    }
    this.readAt = collectedAt;
    if (reading) this.field = reading.name;
    this.lastCount = value;
  }

  /** Takes the rate of one meter, less that of another. */
  readDifference(whole: Meter, part: Meter): void {
    this.field = whole.field;
    this.perSecond = Math.max(0, whole.perSecond - (part.perSecond || 0));
  }

  /** Nothing new was collected. Stale values leave the rate unknown; a capture that merely came early keeps it. */
  skip(stale: boolean): void {
    this.delta = 0;
    if (stale) this.perSecond = Number.NaN;
  }

  /** The clock of the collections has jumped. A counter that stood still has done so for no less time. */
  jump(by: Millis): void {
    this.restart();
    this.jumped += by;
    this.lastMove += by;
  }

  /** Counts the present rate as untroubled for a `span`, and keeps so many. A rate that `passes` counts only in the long run. */
  learn(kept: number, span: Millis, passes = false): void {
    const { perSecond: rate, calm } = this;
    if (Number.isNaN(rate)) return;
    this.learnt = Math.min(this.learnt + span, Math.max(span, LONG_RUN));
    this.mean += ((rate - this.mean) * span) / this.learnt;
    this.duty += ((Math.sign(rate) - this.duty) * span) / this.learnt;
    const last = calm.length > 0 ? calm[calm.length - 1]! : Number.NaN;
    if (passes && !(last === 0 && rate > 0) && !this.isIntermittent) return;
    if (rate > 0 && last === 0) this.resumptions++;
    if (last) this.jumpiness += ((Math.abs(rate - last) / Math.max(rate, last) - this.jumpiness) * span) / this.learnt;
    this.high = Math.max(
      Number.isNaN(last) ? rate : Math.min(rate, last),
      this.high * (1 - (Math.LN2 * Math.min(span, HOUR)) / HIGH_HALF_LIFE),
    );
    keepLatest(calm, rate, Math.max(FEWEST_CALM_RATES, kept));
    this.isMedianDue = true;
  }

  /** Takes `rate` for its usual one, whatever it has been doing of late. */
  assume(rate: number): void {
    this.calm.splice(0, this.calm.length, ...Array<number>(FEWEST_CALM_RATES).fill(rate));
    this.isMedianDue = true;
  }

  get isIntermittent(): boolean {
    return this.duty > 0 && this.duty < STEADY_DUTY[Math.min(this.resumptions, 2)]!;
  }

  /** A low rate or two says little of it. */
  get isErratic(): boolean {
    return this.jumpiness > ERRATIC;
  }

  /** Of a flow that comes and goes, the mean over both. */
  get usual(): number | null {
    if (this.isIntermittent) return this.mean;
    if (this.isMedianDue) this.median = median(this.calm)!;
    this.isMedianDue = false;
    return orNull(this.median);
  }

  /** Its usual rate while it moves. */
  get level(): number | null {
    return this.isIntermittent ? this.mean / this.duty : this.usual;
  }

  /** The rate as a share of that. */
  get ratio(): number | null {
    const { level } = this;
    return this.rate !== null && level ? this.rate / level : null;
  }

  /** The mean rate from `since` until it last moved: a rough stand-in for a baseline that the trace lacks. */
  lifetimeRate(since: Millis | null): number | null {
    if (this.count === null || since === null || this.movedAt === null || this.movedAt <= since) return null;
    return (this.count * SECOND) / (this.movedAt - since);
  }
}
