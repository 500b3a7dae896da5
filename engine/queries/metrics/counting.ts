import type { Launch } from '../../../shared/api/review.ts';
import { riseByOverflow } from '../../../shared/model/counters.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { indexAtOrBefore, type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { seriesOf } from './series.ts';

/** A counter is read at every capture of a trace up to this long. In a longer one, only around its node's marks. */
const READ_WHOLE = 256;
const AROUND_A_CHANGE = 8;
/** No new process is taken to run this many times faster than the old one ever did. */
const FASTEST_CATCH_UP = 50;

interface Past {
  launches: Launch[];
  /** When the node arrived, left or changed its state, or a counter of it fell. */
  marks: Millis[];
  /** The captures of the trace. */
  times: Millis[];
}

interface Sample {
  time: Millis;
  value: bigint;
  rate: number | null;
}

/** How far a counter advanced in each launch of its node, across resets. Null where it had no fresh value. */
export function countByLaunch(trace: Trace, entity: EntityId, metric: string, past: Past): (number | null)[] {
  const { launches } = past;
  const samples = samplesOf(trace, entity, metric, past);
  const starts = launches.map(({ start }) => start);
  const launchAt = (time: Millis) => Math.max(0, indexAtOrBefore(starts, time));
  const peak = samples.reduce((most, { rate }) => Math.max(most, rate ?? 0), 0) || Number.POSITIVE_INFINITY;
  const counts = launches.map((): number | null => null);
  let previous: Sample | undefined;
  for (const sample of samples) {
    const { time, value } = sample;
    const launch = launchAt(time);
    const count = !previous
      ? launches[launch]!.beganEarlier
        ? 0n
        : value
      : riseTo(
          value,
          previous.value,
          launch !== launchAt(previous.time),
          (FASTEST_CATCH_UP * peak * (time - previous.time)) / SECOND,
        );
    // No counter starts again from below zero, so that was no reading.
    if (count < 0) continue;
    counts[launch] = (counts[launch] ?? 0) + Number(count);
    previous = sample;
  }
  return counts;
}

/** `most` is what could have been counted since the earlier value. */
function riseTo(value: bigint, earlier: bigint, isNewLaunch: boolean, most: number): bigint {
  // After a launch, a value that did not fall is either the new process's own, or a last word from the old one.
  if (isNewLaunch) return value < earlier || (value !== earlier && value <= most) ? value : value - earlier;
  if (value >= earlier) return value - earlier;
  const overflow = riseByOverflow(earlier, value);
  // A reset looks the same, unless the counter was near its limit.
  return overflow <= Math.min(most, Math.abs(Number(earlier))) ? overflow : value;
}

function samplesOf(trace: Trace, entity: EntityId, metric: string, { marks, times }: Past): Sample[] {
  const exact = (value: number, time: Millis) => {
    const isRounded = Math.abs(value) > Number.MAX_SAFE_INTEGER;
    const held = isRounded ? trace.reader.worldAt(time).get(entity)?.metrics() : [];
    const given = held?.find(({ series }) => series.name === metric)?.value ?? value;
    return typeof given === 'bigint' ? given : BigInt(Math.round(given));
  };
  const read = (from?: Millis, to?: Millis): Sample[] => {
    const series = seriesOf(trace, { trace: trace.path, entity, metric, from, to });
    return series.values.flatMap((value, index) =>
      value === null
        ? []
        : {
            time: series.times[index]!,
            value: exact(value, series.times[index]!),
            rate: series.rates?.[index] ?? null,
          },
    );
  };
  if (times.length <= READ_WHOLE) return read();
  const samples: Sample[] = [];
  for (const [first, last] of windowsAround([...marks, times.at(-1)!], times)) {
    const [window, previous] = [read(times[first], times[last]), samples.at(-1)];
    // It was reset, or lost from sight, somewhere in the stretch that was passed over.
    const isBroken = previous && !(previous.value <= (window[0]?.value ?? Number.NaN));
    for (const sample of isBroken ? read(previous.time + 1, times[last]) : window) samples.push(sample);
  }
  return samples;
}

/** Indexes into `times`, ascending and apart. */
function windowsAround(marks: Millis[], times: Millis[]): [number, number][] {
  const windows: [number, number][] = [];
  for (const mark of marks) {
    const [at, open] = [indexAtOrBefore(times, mark), windows.at(-1)];
    if (open && at - AROUND_A_CHANGE <= open[1]) open[1] = at + AROUND_A_CHANGE;
    else windows.push([at - AROUND_A_CHANGE, at + AROUND_A_CHANGE]);
  }
  return windows;
}
