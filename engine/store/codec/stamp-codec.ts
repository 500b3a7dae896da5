import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { ByteReader, ByteWriter } from './bytes.ts';
import type { Column } from './chunk-codec.ts';

const [NONE, AS_EXPECTED, CORRECTED, RAW] = [0, 1, 2, 3];

/**
 * A metric's time of last change nearly always follows from its values: it stays while the value does, and moves to
 * the collection time when the value moves. Both sides of the codec keep this expectation, and only surprises are stored.
 */
class Expectation {
  /** By row, in whole seconds: the latest clock series, or the capture times before there is one. */
  readonly #clock: Float64Array;
  /** The first stamp of the last series that began unchanged. Such series mostly date from the same launch. */
  #resting: Millis;

  constructor(times: readonly Millis[]) {
    this.#clock = Float64Array.from(times, (time) => Math.floor(time / SECOND) * SECOND);
    this.#resting = this.#clock[0]!;
  }

  /** Calls `settle` with the expected stamp of each present row, which returns the true one. */
  walk({ values }: Column, settle: (row: number, expected: Millis, isFirst: boolean) => Millis): void {
    let value = Number.NaN;
    let stamp = 0;
    for (let row = 0; row < values.length; row++) {
      if (Number.isNaN(values[row])) continue;
      if (!Number.isNaN(value)) stamp = settle(row, values[row] === value ? stamp : this.#clock[row]!, false);
      else if (values[row + 1] === values[row] || values[row] === 0)
        stamp = this.settleResting((at) => settle(row, at, true));
      else stamp = settle(row, this.#clock[row]!, true);
      value = values[row]!;
    }
  }

  settleResting(settle: (expected: Millis) => Millis): Millis {
    this.#resting = settle(this.#resting);
    return this.#resting;
  }

  noteClock({ values, isClock }: Column): void {
    if (!isClock) return;
    values.forEach((value, row) => {
      if (isStorable(value * SECOND)) this.#clock[row] = value * SECOND;
    });
  }
}

function isStorable(stamp: Millis): boolean {
  return Number.isInteger(stamp / SECOND) && Math.abs(stamp) < 2 ** 50;
}

export class StampEncoder {
  readonly #expectation: Expectation;
  readonly #out = new ByteWriter();

  constructor(times: readonly Millis[]) {
    this.#expectation = new Expectation(times);
  }

  add(column: Column): void {
    const { values, changedAt } = column;
    let [none, storable, last] = [true, true, 0];
    for (let row = 0; row < values.length; row++) {
      const stamp = changedAt[row]!;
      if (stamp === last) none = false;
      else if (!Number.isNaN(values[row])) {
        none &&= Number.isNaN(stamp);
        storable &&= isStorable(stamp);
        last = stamp;
      }
    }
    if (none) this.#out.integer(NONE);
    else if (storable) this.#addSurprises(column);
    else {
      this.#out.integer(RAW);
      for (const stamp of changedAt) this.#out.float(stamp);
    }
    this.#expectation.noteClock(column);
  }

  finish(): Buffer {
    return this.#out.finish();
  }

  #addSurprises(column: Column): void {
    const surprises: number[] = [];
    this.#expectation.walk(column, (row, expected) => {
      surprises.push((column.changedAt[row]! - expected) / SECOND);
      return column.changedAt[row]!;
    });
    const corrected = surprises.some((surprise, position) => position > 0 && surprise !== 0);
    this.#out.integer(corrected ? CORRECTED : AS_EXPECTED);
    for (const surprise of corrected ? surprises : surprises.slice(0, 1)) this.#out.integer(surprise);
  }
}

export class StampDecoder {
  readonly #expectation: Expectation;
  readonly #in: ByteReader;

  constructor(bytes: Buffer, times: readonly Millis[]) {
    this.#expectation = new Expectation(times);
    this.#in = new ByteReader(bytes);
  }

  /** Fills in `changedAt` from the column's values. Returns true if it is the same in every row. */
  fill(column: Column, isConstant: boolean): boolean {
    const { changedAt } = column;
    const mode = this.#in.integer();
    // The common case, and the same as walking.
    const rests = mode === AS_EXPECTED && isConstant && changedAt.length > 1;
    if (mode === RAW) for (let row = 0; row < changedAt.length; row++) changedAt[row] = this.#in.float();
    else
      changedAt.fill(
        rests ? this.#expectation.settleResting((expected) => expected + this.#in.integer() * SECOND) : Number.NaN,
      );
    if (!rests && (mode === AS_EXPECTED || mode === CORRECTED)) {
      this.#expectation.walk(column, (row, expected, isFirst) => {
        changedAt[row] = isFirst || mode === CORRECTED ? expected + this.#in.integer() * SECOND : expected;
        return changedAt[row];
      });
    }
    this.#expectation.noteClock(column);
    return rests || mode === NONE;
  }
}
