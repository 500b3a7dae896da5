import { isMisread, UNREAD } from '../../model/counters.ts';
import { median } from '../../text/numbers.ts';
import { type Millis, SECOND } from '../../text/time.ts';

export interface Reading {
  name: string;
  value: number;
  /** NaN when the source does not say. */
  changedAt: Millis;
}

const MIN_BASELINE_SAMPLES = 5;

/** A counter over time: its rate now, and its usual rate. Whatever cannot be known is null, never zero. */
export class Meter {
  /** The metric's name, for evidence. */
  field = '';
  count: number | null = null;
  /** Since the collection before; 0 when nothing new was collected. */
  delta = 0;
  /** In the last collection it was lower than when it was last known. */
  hasFallen = false;
  /** Per second. */
  rate: number | null = null;
  /** The collection in which the counter last moved. */
  movedAt: Millis | null = null;
  #collectedAt: Millis | null = null;
  /** When the source last said that it changed, and how far the clock has jumped since. */
  #changedAt = Number.NaN;
  #jumped = 0;
  #countBefore = Number.NaN;
  /** The last that was known. */
  #lastCount = Number.NEGATIVE_INFINITY;
  readonly #calm: number[] = [];
  /** Undefined until asked for, since most meters are asked only in trouble. */
  #usual: number | null | undefined = null;

  /** Takes a new collection. */
  read(given: Reading | undefined, collectedAt: Millis): void {
    const reading = given?.value === UNREAD ? undefined : given;
    const since = this.#collectedAt;
    // A counter that fell was reset.
    const comparable = reading && this.count !== null && since !== null && reading.value >= this.count;
    const isBack = comparable && isMisread(this.#countBefore, this.count!, reading.value);
    this.delta = comparable ? reading.value - (isBack ? this.#countBefore : this.count!) : 0;
    this.rate = comparable && !isBack ? (this.delta * SECOND) / (collectedAt - since) : null;
    this.hasFallen = !!reading && this.#lastCount > reading.value;
    this.#lastCount = reading?.value ?? this.#lastCount;
    this.#countBefore = since === null ? Number.NaN : (this.count ?? Number.NaN);
    if (reading && !Number.isNaN(reading.changedAt)) {
      if (reading.changedAt !== this.#changedAt) this.#jumped = 0;
      this.#changedAt = reading.changedAt;
      this.movedAt = Math.min(reading.changedAt + this.#jumped, collectedAt);
    } else if (reading?.value !== this.count) this.movedAt = collectedAt;
    this.field = reading?.name ?? this.field;
    this.count = reading?.value ?? null;
    this.#collectedAt = collectedAt;
  }

  /** Nothing new was collected. Stale values leave the rate unknown; a capture that merely came early keeps it. */
  skip(stale: boolean): void {
    this.delta = 0;
    if (stale) this.rate = null;
  }

  /** The process is a new one, so the next count does not follow from the last. */
  restart(): void {
    this.#collectedAt = null;
    this.rate = null;
  }

  /** The clock of the collections has jumped. A counter that stood still has done so for no less time. */
  jump(by: Millis): void {
    this.restart();
    this.#jumped += by;
    if (this.movedAt !== null) this.movedAt += by;
  }

  /** Counts the present rate as untroubled, and keeps so many. */
  learn(samples: number): void {
    if (this.rate === null) return;
    this.#calm.push(this.rate);
    while (this.#calm.length > Math.max(MIN_BASELINE_SAMPLES, samples)) this.#calm.shift();
    this.#usual = undefined;
  }

  get usual(): number | null {
    if (this.#usual === undefined) this.#usual = median(this.#calm);
    return this.#usual;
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
