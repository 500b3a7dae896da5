import { counted, maxBy, median } from '../../shared/text/numbers.ts';
import { DAY, dateAndTime, duration, HOUR, MINUTE, type Millis, SECOND } from '../../shared/text/time.ts';
import type { Placed } from './stamp.ts';

/** No drift comes to this, so a stamp that is this far from its neighbours is of another clock. */
export const FAR = HOUR;
/** How many captures show the pace. */
export const PACE_WINDOW = 10;
/** Near enough to 1 that durations stay about true. */
const CATCH_UP_SPEED = 0.9;

/** The usual time from one to the next. It takes the lower of two, since a jump must not pass for the pace. */
export function usualStep(line: readonly Placed[]): Millis | null {
  const steps = line.slice(1).map(({ stated }, index) => stated - line[index]!.stated);
  const negated = median(steps.filter((step) => step > 0).map((step) => -step));
  return negated === null ? null : -negated;
}

/** A longer step is a hole in the recording or a jump of the clock, which its stamps alone cannot tell apart. */
export const longestStep = (usual: Millis | null) => Math.max(MINUTE, 10 * (usual ?? 0));

/**
 * Adds a capture to those of its scope that were taken before it, and gives it a time after theirs. If they were stamped
 * too late, it is they that get other times, and are returned.
 */
export function placeNext(line: Placed[], next: Placed): Placed[] {
  const last = line.at(-1);
  next.time = next.stated;
  const moved = last && next.stated <= last.time ? makeRoom(line, next) : [];
  line.push(next);
  return moved;
}

function makeRoom(line: Placed[], next: Placed): Placed[] {
  const last = line.at(-1)!;
  const firstAhead = line.findLastIndex(({ time }) => time < next.stated) + 1;
  const [before, ahead] = [line[firstAhead - 1], line.slice(firstAhead)];
  const usual = usualStep(line.slice(Math.max(0, firstAhead - PACE_WINDOW), Math.max(firstAhead, 1)));
  const lead = ahead[0]!.time - next.stated;

  if (before) {
    // The clock was ahead for a while: they fit into the hole that they left.
    const room = next.stated - before.time - (last.time - ahead[0]!.time);
    const step = usual ?? room / 2;
    if (room >= Math.max(step, 2) && lead > 2 * Math.max(step, SECOND))
      return shift(ahead, next.stated - Math.min(step, Math.round(room / 2)) - last.time);
  } else if (lead > FAR) {
    // The trace began on another clock. The one that more captures agree with is right.
    const followers = ahead.splice(ahead.findLastIndex(({ time, stated }) => time - stated <= FAR) + 1);
    if (followers.length >= ahead.length && ahead.length > 0 && last.stated < next.stated) {
      for (const each of followers) each.time = each.stated;
      const step = usualStep([...followers, next]) ?? SECOND;
      return [...shift(ahead, followers[0]!.time - step - ahead.at(-1)!.time), ...followers];
    }
  }

  // The clock stepped back. The trace's time runs slow until it has caught up, if it ever can.
  const speed = last.time - next.stated > DAY ? 1 : CATCH_UP_SPEED;
  const elapsed =
    next.stated < last.stated ? (usualStep(line.slice(-PACE_WINDOW)) ?? SECOND) : next.stated - last.stated;
  next.time = last.time + Math.max(1, Math.round(Math.min(elapsed, FAR) * speed));
  return [];
}

function shift(all: Placed[], by: Millis): Placed[] {
  for (const each of all) each.time += Math.round(by);
  return all;
}

/** `moved` are captures whose time is not the one that they state. */
export function describeJump(moved: readonly Placed[]): string {
  const { stated, time } = maxBy(moved, (each) => Math.abs(each.time - each.stated))!;
  const others = moved.length > 1 ? `, and ${counted(moved.length - 1, 'other')} moved with it` : '';
  return (
    `The system's clock jumped by ${duration(Math.abs(time - stated))}. The capture stamped ${dateAndTime(stated)} UTC ` +
    `was put where it was taken, at ${dateAndTime(time)}${others}.`
  );
}
