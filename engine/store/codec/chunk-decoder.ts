import type { Snapshot } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { ByteReader, decompress, release } from './bytes.ts';
import {
  ABSENT,
  CONSTANT,
  DELTAS_OF_DELTAS,
  FLOATS,
  HAS_GAPS,
  IN_STEP,
  LIKE_ANOTHER,
  SERIES_PER_CHUNK,
  TEXT,
} from './chunk-codec.ts';
import { StampDecoder } from './stamp-codec.ts';

let scratch = new Float64Array(0);
/** By series, while a chunk is decoded: where in `scratch` the running totals of its steps start. */
const totalsAt = new Int32Array(SERIES_PER_CHUNK);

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

const ALL_SERIES = Array.from({ length: SERIES_PER_CHUNK }, (_, series) => series);

const isStepped = (mode: number) => mode !== ABSENT && mode !== CONSTANT && mode !== FLOATS && mode !== TEXT;

/** An unpacked chunk, of which any series can be decoded without the others, except those that it follows. */
export class ChunkContents {
  readonly stamps: Buffer;
  readonly #rows: number;
  readonly #modes: ByteReader;
  readonly #firsts: ByteReader;
  readonly #residuals: ByteReader;
  /** By series, as far as any has been asked for: where each of the three sections has it, and which it follows. */
  readonly #places = new Int32Array(4 * (SERIES_PER_CHUNK + 1));
  #placed = 0;
  /** The series that others may follow. */
  readonly #references: number[] = [];

  constructor(blob: Uint8Array, rows: number) {
    const all = new ByteReader(decompress(blob));
    this.#rows = rows;
    this.#modes = new ByteReader(all.blob());
    this.#firsts = new ByteReader(all.blob());
    this.#residuals = new ByteReader(all.blob());
    this.stamps = all.blob();
  }

  get bytes(): number {
    return this.stamps.buffer.byteLength + this.#places.byteLength;
  }

  /** The rows from `first` and before `end`. */
  values(wanted: number[], first = 0, end = this.#rows): number[][] {
    this.#place(Math.max(...wanted) + 1);
    const needed = new Set(wanted);
    for (const series of needed) if (this.#places[4 * series + 3]! >= 0) needed.add(this.#places[4 * series + 3]!);
    const list = [...needed].sort((a, b) => a - b);
    const { columns } = this.#decode(list, end);
    return wanted.map((series) => {
      const [place, values] = [list.indexOf(series), [] as number[]];
      for (let row = first; row < end; row++) values.push(columns.at(place, row));
      return values;
    });
  }

  /** The first `count` series. */
  all(count: number) {
    this.#place(count);
    return this.#decode(ALL_SERIES.slice(0, count), this.#rows);
  }

  #seek(series: number): void {
    this.#modes.position = this.#places[4 * series]!;
    this.#firsts.position = this.#places[4 * series + 1]!;
    this.#residuals.position = this.#places[4 * series + 2]!;
  }

  #place(count: number): void {
    const [modes, firsts, residuals, places, rows] = [
      this.#modes,
      this.#firsts,
      this.#residuals,
      this.#places,
      this.#rows,
    ];
    this.#seek(this.#placed);
    for (let series = this.#placed; series < count; this.#placed = ++series) {
      const code = modes.integer();
      const mode = code % HAS_GAPS;
      if (code >= HAS_GAPS) modes.skipBlob();
      const follows = mode === LIKE_ANOTHER || mode === IN_STEP;
      places[4 * series + 3] = follows ? this.#references.at(-modes.integer())! : -1;
      if (follows) modes.skipIntegers(1);
      if (mode === CONSTANT || isStepped(mode)) firsts.skipIntegers(1);
      if (mode === FLOATS) residuals.position += 8 * rows;
      else if (mode === TEXT) for (let row = 0; row < rows; row++) residuals.skipBlob();
      else if (isStepped(mode) && mode !== IN_STEP) {
        residuals.skipIntegers(rows - 1);
        this.#references.push(series);
      }
      places[4 * series + 4] = modes.position;
      places[4 * series + 5] = firsts.position;
      places[4 * series + 6] = residuals.position;
    }
  }

  /** Their first `rows`. `list` is ascending, and has all that its series follow. The results are by place in it. */
  #decode(list: number[], rows: number) {
    const [modes, firsts, residuals] = [this.#modes, this.#firsts, this.#residuals];
    const columns = new Columns(list.length, rows);
    const { numbers } = columns;
    const exact = new Map<number, bigint>();
    const codes: number[] = [];

    for (let place = 0; place < list.length; place++) {
      const series = list[place]!;
      this.#seek(series);
      const code = modes.integer();
      const mode = code % HAS_GAPS;
      const present = code >= HAS_GAPS ? modes.blob() : undefined;
      codes.push(code);
      if (mode === ABSENT) columns.set(place, Number.NaN);
      else if (mode === CONSTANT) columns.set(place, firsts.integer());
      else if (!isStepped(mode)) {
        const start = columns.allocate();
        for (let row = 0; row < rows; row++) {
          const text = mode === TEXT ? residuals.blob().toString() : undefined;
          if (text?.endsWith('n')) exact.set(place * rows + row, BigInt(text.slice(0, -1)));
          numbers[start + row] = text === undefined ? residuals.float() : Number.parseFloat(text);
        }
        columns.set(place, 0, 1, start);
      } else {
        const followed = this.#places[4 * series + 3]!;
        if (followed >= 0) modes.skipIntegers(1);
        const like = followed >= 0 ? totalsAt[followed]! : 0;
        const factor = followed >= 0 ? modes.integer() : 0;
        if (mode === IN_STEP) columns.set(place, firsts.integer(), factor, like);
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
          totalsAt[series] = start;
          columns.set(place, firsts.integer(), 1, start);
        }
      }
      if (!present) continue;
      const start = columns.allocate();
      for (let row = 0; row < rows; row++) numbers[start + row] = present[row] ? columns.at(place, row) : Number.NaN;
      columns.set(place, 0, 1, start);
    }
    return { columns, exact, codes };
  }
}

function accumulate(numbers: Float64Array, start: number, rows: number): void {
  for (let at = start + 1, total = 0; at < start + rows; at++) {
    total += numbers[at]!;
    numbers[at] = total;
  }
}

/** When each series of a chunk last changed. It is seldom asked, so until then this holds only the packed chunk. */
export type Stamps = (series: number, row: number) => Millis;

function stampsOf(blob: Uint8Array, isClock: readonly boolean[], times: readonly Millis[]): Stamps {
  let stamps: Columns | undefined;
  return (series, row) => {
    stamps ??= decodeStamps(blob, isClock, times);
    return stamps.at(series, row);
  };
}

function decodeStamps(blob: Uint8Array, isClock: readonly boolean[], times: readonly Millis[]): Columns {
  const rows = times.length;
  const contents = new ChunkContents(blob, rows);
  const { columns, codes } = contents.all(isClock.length);
  columns.seal();
  const [decoder, decoded] = [new StampDecoder(contents.stamps, times), new Columns(isClock.length, rows)];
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
  release(contents.stamps);
  return decoded.seal();
}

/** A chunk's values in memory. */
export class DecodedChunk {
  /** Roughly, with the times of last change. */
  readonly bytes: number;
  /** It outlasts `release`. */
  readonly changedAt: Stamps;
  /** By `series * rows + row`. */
  readonly #exact: Map<number, bigint>;
  readonly #count: number;
  readonly #rows: number;
  readonly #values: Columns;

  constructor(blob: Uint8Array, isClock: readonly boolean[], times: readonly Millis[]) {
    const contents = new ChunkContents(blob, times.length);
    const { columns, exact } = contents.all(isClock.length);
    this.#rows = times.length;
    this.#count = isClock.length;
    this.#values = columns.seal();
    this.#exact = exact;
    this.bytes = 4 * columns.numbers.byteLength + 48 * isClock.length + 1024;
    this.changedAt = stampsOf(blob, isClock, times);
    release(contents.stamps);
  }

  /** Writes one row of its series from `first` and before `end` into a snapshot, from `at` on. */
  copyRow(row: number, first: number, end: number, into: Pick<Snapshot, 'values' | 'exact'>, at: number): void {
    const [{ values }, last] = [into, Math.min(end, this.#count)];
    for (let series = first; series < last; series++) values[at + series - first] = this.#values.at(series, row);
    for (let series = first; this.#exact.size > 0 && series < last; series++) {
      const exact = this.#exact.get(series * this.#rows + row);
      if (exact !== undefined) into.exact.set(at + series - first, exact);
    }
  }

  release(): void {
    release(this.#values.numbers);
  }
}
