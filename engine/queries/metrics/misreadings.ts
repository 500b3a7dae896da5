import { isMisread, UNREAD } from '../../../shared/model/counters.ts';

/** How many readings in a row may be wrong. Any more, and the counter really was reset. */
const LONGEST_DIP = 3;
/** No counter that has kept its pace gains this many times as much in one step. */
const IMPLAUSIBLE = 1000;
const STEPS_TO_SHOW_A_PACE = 4;

/** The indexes of a counter's readings that its other readings in the same launch show to be wrong. */
export function misreadingsIn(values: number[], launches: unknown[]): Set<number> {
  const wrong = new Set(values.keys().filter((index) => values[index] === UNREAD));
  const read = values.keys().filter((index) => !wrong.has(index) && !Number.isNaN(values[index]));
  for (const indexes of Map.groupBy(read, (index) => launches[index]).values()) {
    const readings = indexes.map((index) => values[index]!);
    for (const at of [...outliersIn(readings), ...wildEndsOf(readings)]) wrong.add(indexes[at]!);
  }
  return wrong;
}

function* outliersIn(readings: number[]): Generator<number> {
  for (let first = 1; first < readings.length - 1; first++) {
    const before = readings[first - 1]!;
    for (let next = first + 1; next <= first + LONGEST_DIP && next < readings.length; next++) {
      if (!readings.slice(first, next).every((reading) => isMisread(before, reading, readings[next]!))) continue;
      while (first < next) yield first++;
      break;
    }
  }
}

/** The first and the last have one neighbour, so only the pace of the others shows them up. */
function wildEndsOf(readings: number[]): number[] {
  const steps = readings.slice(1).map((reading, index) => reading - readings[index]!);
  const inner = steps.slice(1, -1);
  if (inner.length < STEPS_TO_SHOW_A_PACE || inner.some((step) => step <= 0)) return [];
  const most = IMPLAUSIBLE * inner.reduce((a, b) => Math.max(a, b));
  return [...(steps[0]! > most ? [0] : []), ...(steps.at(-1)! > most ? [steps.length] : [])];
}
