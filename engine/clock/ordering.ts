import type { Millis } from '../../shared/model/snapshot.ts';
import { DAY, dateAndTime, duration, MINUTE, SECOND } from '../../shared/time.ts';
import { describeJump, FAR, placeNext, usualStep } from './placing.ts';
import { type Placed, progressBetween, type Stamp } from './stamp.ts';

/** Two calls that overlap may be stamped in one order and answered in the other. */
const JITTER = 3 * SECOND;
/** Processes that gained no more than this many times what they ever did in a tick were seen a tick apart. */
const TICK_FACTOR = 5;

type Step = [before: Stamp, after: Stamp];

const stepsOf = (line: Stamp[]) => line.slice(1).map((after, index): Step => [line[index]!, after]);
const goesBack = ([before, after]: Step) => after.stated < before.stated;
const inOrderOfArrival = (stamps: Stamp[]) => stamps.toSorted((a, b) => a.arrival - b.arrival);
/** A clock seldom jumps. An order in which it often does is the wrong order. */
const areFew = (steps: Step[], line: Stamp[]) => steps.length > 0 && steps.length <= 2 + line.length / 20;

/**
 * Finds the captures, none of them a duplicate, that were not taken when they say, and sets their `time`. Stamps are
 * believed unless the captures themselves show otherwise. Returns what to tell the user.
 */
export function correctStamps(all: Stamp[]): string[] {
  const given = new Map(all.map((stamp) => [stamp, stamp.time]));
  const movedSoFar = () => all.filter((stamp) => stamp.time !== given.get(stamp));
  const inOrder = all.toSorted((a, b) => a.time - b.time || a.arrival - b.arrival);
  const lines = [...Map.groupBy(inOrder, ({ scope }) => scope).values()];
  const { witnessed = [], others = [] } = Object.groupBy(lines, (line) =>
    line.some(({ processes }) => processes.length > 0) ? 'witnessed' : 'others',
  );

  for (const line of witnessed) settle(orderByProgress(line), line, tickTest);
  const proven = movedSoFar();
  const isProven = (step: Step) =>
    step.some((each) => proven.some(({ stated }) => Math.abs(stated - each.stated) < MINUTE));
  for (const line of others) settle(orderByArrival(line, isProven, witnessed.length === 0), line, () => isProven);

  const moved = movedSoFar();
  return [...(moved.length > 0 ? [describeJump(moved)] : []), ...describeStrays(all)];
}

/** The first and the last have only one neighbour, so no order shows it when they are far off. */
function settle(order: Stamp[] | undefined, byTime: Stamp[], testFor: (line: Stamp[]) => (step: Step) => boolean) {
  const placed: Placed[] = [];
  for (const stamp of order ?? []) placeNext(placed, stamp);
  const line = order ?? byTime;
  const usual = usualStep(line);
  if (line.length < 4 || usual === null) return;
  const isStray = (step: Step) => step[1].time - step[0].time > Math.max(FAR, 20 * usual) && testFor(line)(step);
  const [head, tail] = [line.slice(0, 2) as Step, line.slice(-2) as Step];
  if (isStray(head)) head[0].time = head[1].time - usual;
  if (isStray(tail)) tail[1].time = tail[0].time + usual;
}

/** Tells whether two captures were taken about a tick apart. */
function tickTest(line: Stamp[]): (step: Step) => boolean {
  const usual = usualStep(line) ?? 0;
  const most = stepsOf(line)
    .filter((step) => !goesBack(step) && step[1].stated - step[0].stated <= 2 * usual)
    .reduce((greatest, step) => Math.max(greatest, progressBetween(...step).gain), 0);
  return (step) => {
    const { votes, gain } = progressBetween(...step);
    return votes > 0 && gain <= TICK_FACTOR * most;
  };
}

/** Undefined if the stamps' order is that of the processes' progress, or no other is. */
function orderByProgress(byTime: Stamp[]): Stamp[] | undefined {
  const regresses = (step: Step) =>
    Math.abs(step[1].time - step[0].time) >= JITTER && progressBetween(...step).votes < 0;
  // The processes of a stalled job stand still, and then only the order of arrival is left.
  const arrived = orderByArrival(byTime, () => false, true);
  if (arrived && !stepsOf(arrived).some(regresses)) return arrived;
  if (!stepsOf(byTime).some(regresses)) return undefined;
  const byProgress = byTime.toSorted((a, b) => progressBetween(b, a).votes || a.time - b.time);
  return [inOrderOfArrival(byTime), byProgress].find((line) => {
    const jumps = stepsOf(line).filter(goesBack);
    return areFew(jumps, line) && jumps.every(tickTest(line)) && !stepsOf(line).some(regresses);
  });
}

/** Where no process shows the order. `isAlone` says that no others vouch for the clock. */
function orderByArrival(byTime: Stamp[], isProven: (step: Step) => boolean, isAlone: boolean): Stamp[] | undefined {
  const line = inOrderOfArrival(byTime);
  const jumps = stepsOf(line).filter(goesBack);
  const usual = usualStep(line) ?? 0;
  const follows = (before?: Stamp, after?: Stamp, ticks = 3) =>
    !!before && !!after && after.stated > before.stated && after.stated - before.stated <= ticks * usual;
  const isJump = ([before, after]: Step) => {
    const at = line.indexOf(after);
    const back = before.stated - after.stated;
    if (back > FAR && (follows(line[at - 2], after) || follows(before, line[at + 1]))) return true;
    if (!isAlone || before.file !== after.file || back < JITTER) return isProven([before, after]);
    // Logs that were joined in the wrong order fill each other's holes. After a step back, a stretch is covered twice.
    const covered = stepsOf(line.slice(0, at)).filter((step) => follows(...step, 1.5));
    const isCovered = (time: Millis) => covered.some(([from, to]) => from.stated <= time && time <= to.stated);
    const again = line.slice(at).filter(({ stated }) => stated < before.stated && isCovered(stated));
    return stepsOf(again).filter((step) => follows(...step, 1.5)).length >= 2;
  };
  return areFew(jumps, line) && jumps.every(isJump) ? line : undefined;
}

/** Where nothing shows a better time for them, they stay. A history of changes has no pace to be far from. */
function describeStrays(all: Stamp[]): string[] {
  const sampled = all.filter(({ scope }) => !scope.includes(' '));
  const times = [...new Set(sampled.map(({ time }) => time))].sort((a, b) => a - b);
  if (times.length < 4) return [];
  const span = times.at(-2)! - times[1]!;
  const ends = [times.slice(0, 2), times.slice(-2).reverse()] as [Millis, Millis][];
  return ends
    .filter(([end, neighbour]) => Math.abs(end - neighbour) > Math.max(DAY, span))
    .map(
      ([end, neighbour]) =>
        `The capture stamped ${dateAndTime(end)} UTC lies ${duration(Math.abs(end - neighbour))} from all others. ` +
        'It was left there; if its clock was wrong, import the others without it.',
    );
}
