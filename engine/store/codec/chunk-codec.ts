import type { Millis } from '../../../shared/text/time.ts';
import { ByteWriter, compress } from './bytes.ts';
import { StampEncoder } from './stamp-codec.ts';

export const SERIES_PER_CHUNK = 1024;

/** One series over the snapshots of a segment. */
export interface Column {
  /** NaN where it is absent. */
  values: Float64Array;
  changedAt: Float64Array;
  /** By row. */
  exact?: Map<number, bigint>;
  /** Its values are the collection times, in seconds, of the series that follow it. */
  isClock: boolean;
}

export const [ABSENT, CONSTANT, DELTAS, DELTAS_OF_DELTAS, LIKE_ANOTHER, FLOATS, TEXT, IN_STEP] = [
  0, 1, 2, 3, 4, 5, 6, 7,
];
export const HAS_GAPS = 8;
/** Below this, the differences of differences stay exact and fit a varint. */
const MAX_INTEGER = 2 ** 49;
/** Enough to reach from a PE's ports back to its operators' and to the PE before it. */
const MAX_REFERENCES = 24;

/**
 * Most series are constant, and most others move in step with a neighbour: what one operator submits, the next
 * processes. So each is stored as what is left after the best of a few predictions. docs/trace-format.md has the layout.
 */
export function encodeChunk(columns: Iterable<Column>, times: readonly Millis[]): Buffer {
  const [values, stamps, all] = [new ValueEncoder(), new StampEncoder(times), new ByteWriter()];
  for (const column of columns) if (values.add(column)) stamps.add(column);
  for (const section of [values.modes, values.firsts, values.residuals, stamps]) all.blob(section.finish());
  return compress(all.finish());
}

class ValueEncoder {
  readonly modes = new ByteWriter();
  readonly firsts = new ByteWriter();
  readonly residuals = new ByteWriter();
  readonly references: Deltas[] = [];

  /** Returns whether it has any value. */
  add(column: Column): boolean {
    const { modes, firsts, residuals, references } = this;
    const { values } = column;
    const mode = classify(column);
    const gaps = mode !== ABSENT && values.includes(Number.NaN) ? HAS_GAPS : 0;
    const deltas = mode === DELTAS ? deltasOf(values) : undefined;
    const prediction = deltas && bestPrediction(deltas, references);
    modes.integer((prediction?.mode ?? mode) + gaps);
    if (mode === ABSENT) return false;
    if (gaps) modes.blob(Uint8Array.from(values, (value) => (Number.isNaN(value) ? 0 : 1)));

    if (mode === CONSTANT || mode === DELTAS) firsts.integer(values.find((value) => !Number.isNaN(value))!);
    if (deltas && prediction) {
      const { back, factor } = prediction;
      if (factor > 0) for (const number of [back, factor]) modes.integer(number);
      if (prediction.mode !== IN_STEP) {
        const like = references.at(-back)?.steps;
        for (let row = 1; row < values.length; row++)
          residuals.integer(residualOf(prediction.mode, deltas.steps, like, factor, row));
        references.push(deltas);
      }
    } else if (mode !== CONSTANT) {
      values.forEach((value, row) => {
        if (mode === FLOATS) residuals.float(value);
        else residuals.blob(Buffer.from(column.exact?.has(row) ? `${column.exact.get(row)}n` : String(value)));
      });
    }
    return true;
  }
}

function classify({ values, exact }: Column): number {
  if (exact?.size) return TEXT;
  let mode = ABSENT;
  let last = Number.NaN;
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    if (value === last || Number.isNaN(value)) continue;
    if (!Number.isInteger(value) || Math.abs(value) >= MAX_INTEGER) return FLOATS;
    mode = mode === ABSENT ? CONSTANT : DELTAS;
    last = value;
  }
  return mode;
}

interface Deltas {
  /** Zero at row 0 and across gaps. */
  steps: Float64Array;
  travel: number;
}

function deltasOf(values: Float64Array): Deltas {
  const steps = new Float64Array(values.length);
  let last = Number.NaN;
  let travel = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    if (Number.isNaN(value)) continue;
    if (!Number.isNaN(last)) steps[row] = value - last;
    travel += Math.abs(steps[row]!);
    last = value;
  }
  return { steps, travel };
}

/** What is left of a step after its prediction. `like` are the steps of the series that it follows. */
function residualOf(mode: number, steps: Float64Array, like: Float64Array | undefined, factor: number, row: number) {
  if (mode === DELTAS_OF_DELTAS) return steps[row]! - steps[row - 1]!;
  return mode === LIKE_ANOTHER ? steps[row]! - factor * like![row]! : steps[row]!;
}

function bestPrediction({ steps, travel }: Deltas, references: Deltas[]) {
  let best = { mode: DELTAS, back: 1, factor: 0 };
  let fewestBits = Number.POSITIVE_INFINITY;
  const consider = (mode: number, back: number, factor: number) => {
    const like = references.at(-back)?.steps;
    let bits = 0;
    for (let row = 1; row < steps.length && bits < fewestBits; row++) {
      const residual = Math.abs(residualOf(mode, steps, like, factor, row));
      bits += residual < 2 ** 31 ? 32 - Math.clz32(residual) : 48;
    }
    if (bits < fewestBits) [best, fewestBits] = [{ mode, back, factor }, bits];
  };
  consider(DELTAS, 1, 0);
  consider(DELTAS_OF_DELTAS, 1, 0);
  for (let back = 1; back <= Math.min(MAX_REFERENCES, references.length) && fewestBits > 0; back++) {
    const other = references.at(-back)!.travel;
    // A whole factor catches byte counts of tuples of one size.
    const factor = Math.round(travel / other);
    if (factor > 0 && factor * other < MAX_INTEGER) consider(LIKE_ANOTHER, back, factor);
  }
  return fewestBits === 0 && best.mode === LIKE_ANOTHER ? { ...best, mode: IN_STEP } : best;
}
