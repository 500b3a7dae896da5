import type { Millis } from '../../../shared/text/time.ts';
import { ByteReader, decompress } from './bytes.ts';
import { ABSENT, CONSTANT, DELTAS_OF_DELTAS, FLOATS, HAS_GAPS, IN_STEP, LIKE_ANOTHER, TEXT } from './chunk-codec.ts';
import { StampDecoder } from './stamp-codec.ts';

let scratch = new Float64Array(0);

/**
 * Series in memory, each as `base + factor * numbers[start + row]`. A constant series thus takes no numbers, and one
 * that moves in step with another shares the other's.
 */
class Columns {
  readonly #bases: Float64Array;
  readonly #factors: Float64Array;
  readonly #starts: Int32Array;
  readonly #rows: number;
  /** Until `seal`, a buffer that the next to be built will use again. */
  numbers: Float64Array;
  #used: number;

  constructor(count: number, rows: number) {
    this.#bases = new Float64Array(count);
    this.#factors = new Float64Array(count);
    this.#starts = new Int32Array(count);
    if (scratch.length < (2 * count + 1) * rows) scratch = new Float64Array((2 * count + 1) * rows);
    this.numbers = scratch.fill(0, 0, rows);
    [this.#rows, this.#used] = [rows, rows];
  }

  /** Returns where the numbers of a new column start. */
  allocate(): number {
    this.#used += this.#rows;
    return this.#used - this.#rows;
  }

  set(series: number, base: number, factor = 0, start = 0): void {
    this.#bases[series] = base;
    this.#factors[series] = factor;
    this.#starts[series] = start;
  }

  at(series: number, row: number): number {
    return this.#bases[series]! + this.#factors[series]! * this.numbers[this.#starts[series]! + row]!;
  }

  seal(): this {
    this.numbers = this.numbers.slice(0, this.#used);
    return this;
  }
}

/** Reads the first `count` series of a chunk. */
function readValues(unpacked: Buffer, count: number, rows: number) {
  const all = new ByteReader(unpacked);
  const modes = new ByteReader(all.blob());
  const firsts = new ByteReader(all.blob());
  const residuals = new ByteReader(all.blob());
  const columns = new Columns(count, rows);
  const { numbers } = columns;
  const exact = new Map<number, bigint>();
  const codes = new Uint8Array(count);
  /** Where the running totals of the steps of each series that others may follow start. */
  const references: number[] = [];

  for (let series = 0; series < count; series++) {
    const code = modes.integer();
    const mode = code % HAS_GAPS;
    const present = code >= HAS_GAPS ? modes.blob() : undefined;
    codes[series] = code;
    if (mode === ABSENT) columns.set(series, Number.NaN);
    else if (mode === CONSTANT) columns.set(series, firsts.integer());
    else if (mode === FLOATS || mode === TEXT) {
      const start = columns.allocate();
      for (let row = 0; row < rows; row++) {
        const text = mode === TEXT ? residuals.blob().toString() : undefined;
        if (text?.endsWith('n')) exact.set(series * rows + row, BigInt(text.slice(0, -1)));
        numbers[start + row] = text === undefined ? residuals.float() : Number.parseFloat(text);
      }
      columns.set(series, 0, 1, start);
    } else {
      const follows = mode === LIKE_ANOTHER || mode === IN_STEP;
      const like = follows ? references.at(-modes.integer())! : 0;
      const factor = follows ? modes.integer() : 0;
      if (mode === IN_STEP) columns.set(series, firsts.integer(), factor, like);
      else {
        const start = columns.allocate();
        residuals.integers(numbers, start + 1, start + rows);
        numbers[start] = 0;
        // Adds back what the encoder predicted: the step before, or a multiple of another series' step.
        if (mode === DELTAS_OF_DELTAS) accumulate(numbers, start, rows);
        else if (mode === LIKE_ANOTHER)
          for (let row = 1; row < rows; row++)
            numbers[start + row]! += factor * (numbers[like + row]! - numbers[like + row - 1]!);
        accumulate(numbers, start, rows);
        references.push(start);
        columns.set(series, firsts.integer(), 1, start);
      }
    }
    if (!present) continue;
    const start = columns.allocate();
    for (let row = 0; row < rows; row++) numbers[start + row] = present[row] ? columns.at(series, row) : Number.NaN;
    columns.set(series, 0, 1, start);
  }
  return { columns, exact, codes, stamps: all.blob() };
}

function accumulate(numbers: Float64Array, start: number, rows: number): void {
  for (let at = start + 1, total = 0; at < start + rows; at++) {
    total += numbers[at]!;
    numbers[at] = total;
  }
}

/** Only the values of a few series, reading no further than the last of them. */
export function decodeValues(unpacked: Buffer, wanted: number[], rows: number): Float64Array[] {
  const { columns } = readValues(unpacked, Math.max(...wanted) + 1, rows);
  return wanted.map((series) => new Float64Array(rows).map((_, row) => columns.at(series, row)));
}

/** A chunk in memory. Times of last change are decoded on demand. */
export class DecodedChunk {
  /** By `series * rows + row`. */
  readonly exact: Map<number, bigint>;
  /** Roughly, with the times of last change. */
  readonly bytes: number;
  readonly #count: number;
  readonly #values: Columns;
  readonly #decodeStamps: () => Columns;
  #stamps: Columns | undefined;

  constructor(blob: Uint8Array, isClock: readonly boolean[], times: readonly Millis[]) {
    const rows = times.length;
    const { columns, exact, codes, stamps } = readValues(decompress(blob), isClock.length, rows);
    this.#count = isClock.length;
    this.#values = columns.seal();
    this.exact = exact;
    this.bytes = 4 * columns.numbers.byteLength + 48 * isClock.length + 1024;
    const encoded = Uint8Array.prototype.slice.call(stamps) as Buffer;
    this.#decodeStamps = () => {
      const [decoder, decoded] = [new StampDecoder(encoded, times), new Columns(isClock.length, rows)];
      const [values, changedAt] = [new Float64Array(rows), new Float64Array(rows)];
      isClock.forEach((clock, series) => {
        for (let row = 0; row < rows; row++) values[row] = columns.at(series, row);
        if (codes[series] === ABSENT) decoded.set(series, Number.NaN);
        else if (decoder.fill({ values, changedAt, isClock: clock }, codes[series] === CONSTANT))
          decoded.set(series, changedAt[0]!);
        else {
          const start = decoded.allocate();
          decoded.numbers.set(changedAt, start);
          decoded.set(series, 0, 1, start);
        }
      });
      return decoded.seal();
    };
  }

  /** Writes one row of all its series, from `first` on. */
  copyRow(row: number, into: Float64Array, first: number): void {
    for (let series = 0; series < this.#count; series++) into[first + series] = this.#values.at(series, row);
  }

  changedAt(series: number, row: number): Millis {
    this.#stamps ??= this.#decodeStamps();
    return this.#stamps.at(series, row);
  }
}
