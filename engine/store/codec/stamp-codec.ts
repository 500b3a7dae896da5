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
  resting: Millis;

  constructor(times: readonly Millis[]) {
    this.#clock = Float64Array.from(times, (time) => Math.floor(time / SECOND) * SECOND);
    this.resting = this.#clock[0]!;
  }

  /** `previous` is the last row before in which the series is present, or -1. Its stamp must be known. */
  at({ values, changedAt }: Column, row: number, previous: number): Millis {
    if (previous < 0) return beginsAtRest(values, row) ? this.resting : this.#clock[row]!;
    return values[row] === values[previous] ? changedAt[previous]! : this.#clock[row]!;
  }

  noteFirst({ values, changedAt }: Column, row: number): void {
    if (beginsAtRest(values, row)) this.resting = changedAt[row]!;
  }

  noteClock({ values, isClock }: Column): void {
    if (!isClock) return;
    values.forEach((value, row) => {
      if (isStorable(value * SECOND)) this.#clock[row] = value * SECOND;
    });
  }
}

const beginsAtRest = (values: Float64Array, row: number) =>
  values[row] === 0 || (row + 1 < values.length && values[row + 1] === values[row]);

function isStorable(stamp: Millis): boolean {
  return Number.isInteger(stamp / SECOND) && Math.abs(stamp) < 2 ** 50;
}

export class StampEncoder {
  readonly #expectation: Expectation;
  readonly #out = new ByteWriter();
  readonly #surprises: Float64Array;

  constructor(times: readonly Millis[]) {
    this.#surprises = new Float64Array(times.length);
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
    const { values, changedAt } = column;
    let count = 0;
    let corrected = false;
    for (let row = 0, previous = -1; row < values.length; row++) {
      if (Number.isNaN(values[row])) continue;
      const surprise = changedAt[row]! - this.#expectation.at(column, row, previous);
      if (previous < 0) this.#expectation.noteFirst(column, row);
      else corrected ||= surprise !== 0;
      this.#surprises[count++] = surprise;
      previous = row;
    }
    this.#out.integer(corrected ? CORRECTED : AS_EXPECTED);
    for (let at = 0; at < (corrected ? count : 1); at++) this.#out.integer(this.#surprises[at]! / SECOND);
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
    const { values, changedAt } = column;
    const mode = this.#in.integer();
    // The common case, and the same as going through the rows.
    const rests = mode === AS_EXPECTED && isConstant && changedAt.length > 1;
    if (rests) this.#expectation.resting += this.#in.integer() * SECOND;
    changedAt.fill(rests ? this.#expectation.resting : Number.NaN);
    for (let row = 0, previous = -1; !rests && mode !== NONE && row < values.length; row++) {
      if (mode === RAW) changedAt[row] = this.#in.float();
      if (mode === RAW || Number.isNaN(values[row])) continue;
      const surprise = previous < 0 || mode === CORRECTED ? this.#in.integer() * SECOND : 0;
      changedAt[row] = this.#expectation.at(column, row, previous) + surprise;
      if (previous < 0) this.#expectation.noteFirst(column, row);
      previous = row;
    }
    this.#expectation.noteClock(column);
    return rests || mode === NONE;
  }
}
