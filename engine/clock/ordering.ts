import { inNaturalOrder } from '../../shared/text/strings.ts';
import { DAY, MINUTE, type Millis, SECOND } from '../../shared/text/time.ts';
import { FAR, PACE_WINDOW, placeNext, usualStep } from './placing.ts';
import { type Placed, progressBetween, type Stamp } from './stamp.ts';

/** Two calls that overlap may be stamped in one order and answered in the other. */
const JITTER = 3 * SECOND;
/** Processes that gained no more than this many times what they ever did in a tick were seen a tick apart. */
const TICK_FACTOR = 5;
const LONGEST_TICK = 10 * MINUTE;

type Step = [before: Stamp, after: Stamp];

export const stepsOf = (line: Stamp[]) => line.slice(1).map((after, index): Step => [line[index]!, after]);
const goesBack = ([before, after]: Step) => after.time < before.time;
const standsStill = ([before, after]: Step) =>
  after.counters.length > 0 && after.counters.every((value, index) => value === before.counters[index]);
const isMoved = ({ time, stated }: Stamp) => time !== stated;
const inOrderOfArrival = (stamps: Stamp[]) =>
  stamps.toSorted((a, b) => (a.file !== b.file && inNaturalOrder(a.file, b.file)) || a.arrival - b.arrival);
/** A clock seldom jumps. An order in which it often does is the wrong order. */
const areFew = (steps: Step[], line: Stamp[]) => steps.length > 0 && steps.length <= 2 + line.length / 20;

/**
 * Finds the captures, none of them a duplicate, that were not taken when they say, sets their `time`, and returns
 * them. Stamps are believed unless the captures themselves show otherwise.
 */
export function moveMisstamped(all: Stamp[]): Stamp[] {
  const given = new Map(all.map((stamp) => [stamp, stamp.time]));
  const movedSoFar = () => all.filter((stamp) => stamp.time !== given.get(stamp));
  const { witnessed = [], others = [] } = linesOf(all);

  for (const line of witnessed) settle(orderByProgress(line), line, tickTest);
  const proven = movedSoFar();
  const isProven = (step: Step) =>
    step.some((each) => proven.some(({ stated }) => Math.abs(stated - each.stated) < MINUTE));
  const guide = witnessed.find((line) => line.some(isMoved))?.toSorted((a, b) => a.time - b.time);
  for (const line of others) {
    const order = orderByArrival(line, isProven, witnessed.length === 0);
    settle(order, line, () => isProven);
    if (guide && !order) for (const stamp of line.filter((each) => !isMoved(each))) follow(stamp, guide);
  }
  return movedSoFar();
}

/** Those of each scope, in order of time. */
export function linesOf(all: Stamp[]) {
  const inOrder = all.toSorted((a, b) => a.time - b.time || a.arrival - b.arrival);
  return Object.groupBy(Map.groupBy(inOrder, ({ scope }) => scope).values(), (line) =>
    line.some(({ processes }) => processes.length > 0) ? 'witnessed' : 'others',
  );
}

/** One that is too seldom taken to show the jump itself moves with the capture that it came after. */
function follow(stamp: Stamp, guide: Stamp[]): void {
  const since = (other?: Stamp) => stamp.stated - (other?.stated ?? Number.POSITIVE_INFINITY);
  const fits = guide.filter((each, at) => since(each) >= 0 && since(each) < FAR && since(guide[at + 1]) < 0);
  const last = fits.at(-1);
  // In a stretch that the clock went through twice, only what ends the captures is known to be of the second time.
  if (last && (fits.length === 1 || (last === guide.at(-1) && since(last) < MINUTE)))
    stamp.time += last.time - last.stated;
}

/** The first and the last have only one neighbour, so no order shows it when they are far off. */
function settle(order: Stamp[] | undefined, byTime: Stamp[], testFor: (line: Stamp[]) => (step: Step) => boolean) {
  const placed: Placed[] = [];
  for (const stamp of order ?? []) {
    if (isMoved(stamp) && stamp.time > (placed.at(-1)?.time ?? 0)) placed.push(stamp);
    else placeNext(placed, stamp);
  }
  const line = order ?? byTime;
  const usual = usualStep(line);
  if (line.length < 4 || usual === null) return;
  // Judged by its neighbours: a job that hangs gains as little in a night as it did in a busy tick.
  const isStray = (step: Step, near: Stamp[]) =>
    step[1].time - step[0].time > Math.max(DAY, 20 * usual) && testFor(near)(step);
  const [head, tail] = [line.slice(0, 2) as Step, line.slice(-2) as Step];
  if (isStray(head, line.slice(1, 4))) head[0].time = head[1].time - usual;
  if (isStray(tail, line.slice(-4, -1))) tail[1].time = tail[0].time + usual;
}

/** Tells whether two captures were taken about a tick apart. */
export function tickTest(line: Stamp[]): (step: Step) => boolean {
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
  const regressionsIn = (line: Stamp[]) =>
    stepsOf(line).filter(
      (step) => Math.abs(step[1].time - step[0].time) >= JITTER && progressBetween(...step).votes < 0,
    ).length;
  const regressions = regressionsIn(byTime);
  // A reset is a regression in the true order too.
  const mayReset = byTime.some((stamp) => stamp.mayReset);
  const isBetter = (line: Stamp[]) => regressionsIn(line) <= (mayReset ? Math.max(0, regressions - 1) : 0);
  // The processes of a stalled job stand still, and then only the order of arrival is left.
  const arrived = orderByArrival(byTime, () => false, true);
  if (arrived && isBetter(arrived)) return arrived;
  // A few readings, or those of nightly runs, may rise in another order by chance.
  const isSampled = byTime.length >= PACE_WINDOW && usualStep(byTime)! <= LONGEST_TICK;
  if (regressions === 0 || (mayReset && !isSampled)) return undefined;
  const byProgress = byTime.toSorted((a, b) => progressBetween(b, a).votes || a.time - b.time);
  return [inOrderOfArrival(byTime), byProgress].find((line) => {
    const jumps = stepsOf(line).filter(goesBack);
    if (mayReset && line === byProgress && regressions <= 2 * jumps.length) return false;
    const isTick = tickTest(line);
    return areFew(jumps, line) && jumps.every((step) => isTick(step) || standsStill(step)) && isBetter(line);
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
    const hasNeighbour = line.length >= 4 && (follows(line[at - 2], after) || follows(before, line[at + 1]));
    if (hasNeighbour && back > Math.max(FAR, 20 * usual)) return true;
    if (isMoved(before) && follows(before, after)) return true;
    if (!isAlone || !areInSequence(before.file, after.file) || back < JITTER) return isProven([before, after]);
    // Logs that were joined in the wrong order fill each other's holes. After a step back, a stretch is covered twice.
    const covered = stepsOf(line.slice(0, at)).filter((step) => follows(...step, 1.5));
    const isCovered = (time: Millis) => covered.some(([from, to]) => from.stated <= time && time <= to.stated);
    const again = line.slice(at).filter(({ stated }) => stated < before.stated && isCovered(stated));
    return stepsOf(again).filter((step) => follows(...step, 1.5)).length >= 2;
  };
  return areFew(jumps, line) && jumps.every(isJump) ? line : undefined;
}

/** The same log, or files that a counter numbers. */
function areInSequence(one: string, next: string): boolean {
  const [before, after] = [one.split(/(\d+)/), next.split(/(\d+)/)];
  const rises = after.flatMap((part, index) => (part === before[index] ? [] : Number(part) - Number(before[index])));
  return one === next || (before.length === after.length && rises.length === 1 && [1, 2].includes(rises[0]!));
}
