import { sum } from '../../../text/numbers.ts';
import { MINUTE, type Millis, SECOND } from '../../../text/time.ts';
import type { FlowHabit } from '../../habits/habits.ts';
import { type Fall, fallTo, learnLevel, levelOnOtherDays, newLevels } from '../../habits/levels.ts';
import { isWeekendSomewhere } from '../../habits/schedules.ts';
import { isRacing } from '../../signals/baseline.ts';
import { downstreamOf, type Node } from '../../signals/graph.ts';
import { COLLECTION_LAG } from '../../signals/lags.ts';
import type { Finding, Scan } from '../finding.ts';
import { remember, weigh, withDoubt } from '../surprise.ts';
import { type Emitter, renew } from './emitters.ts';
import { diagnoseDip, isBusy } from './silence-diagnosis.ts';

/** Of what it was before, to count as back. */
const RECOVERED_SHARE = 0.7;
const READINGS_TO_RECOVER = 2;
const FEWEST_READINGS = 3;
/** What sends nothing for this long has paused, and not faded. */
const LONGEST_LULL = MINUTE;

/** A stretch in which an emitter sends far less than it did. */
export interface Dip extends Fall {
  finding: Finding | undefined;
  start: Millis;
  /** The readings in which it sent something, and the last of them. */
  readings: number;
  sentAt: Millis;
  /** Its level over the last few readings, and the lowest that this has been. */
  level: number;
  lowest: number;
  readingsBack: number;
  /** Of its processor time, before. */
  usualCpu: number | null;
}

/** Learns an emitter's levels, and returns the dip that it is in. */
export function followDip(scan: Scan, emitter: Emitter, habit: FlowHabit, known: Dip | undefined, excused: boolean) {
  const { node, output, input } = emitter;
  const isConfirmed = !!known?.finding?.confirmed && known.finding.isOpen;
  // What gathers its input and sends in lumps has no share of it to speak of.
  const gathers = (habit.inputPerPause?.count ?? 0) > 1 && output.duty < 0.9 * (input?.duty ?? 0);
  if (gathers && !known) return undefined;
  const level = !node.measured || output.rate === null || input?.rate === 0 ? null : output.rate / (input?.rate ?? 1);
  const isHeld = !input && (node.blocked || scan.holds.has(node));
  if (excused || (isHeld && known)) {
    if (!isConfirmed || node.finished || node.group.status === 'stopped') return undefined;
    if (known!.finding!.activeAt === scan.graph.previous && !isBack(scan, habit, known!, level ?? 0))
      renew(scan, emitter, known!.finding!);
    return known;
  }
  if (level === null) {
    if (known?.finding?.activeAt === scan.graph.previous) renew(scan, emitter, known.finding);
    return known;
  }
  const dip = known ?? (level > 0 && !isHeld ? begin(scan, emitter, habit, level) : undefined);
  const isHabit = dip && judge(scan, emitter, habit, dip, level);
  if (isHabit !== false && level > 0 && !isRacing(node, scan.thresholds) && !(isHeld && !node.habitual)) {
    habit.levels ??= newLevels(scan.time, !input);
    learnLevel(
      habit.levels,
      level,
      Math.min(node.collectedAt! - node.collectedBefore!, 2 * scan.graph.interval),
      scan.time,
    );
  }
  return isHabit === undefined ? undefined : dip;
}

function begin(scan: Scan, { node, output, input }: Emitter, { levels }: FlowHabit, level: number): Dip | undefined {
  if (!levels) return undefined;
  const cpu = node.cpu;
  // Less input never takes more work, so a smaller fall counts then.
  const share =
    !input && isBusy(cpu, 1.5 * (cpu.usual ?? Number.POSITIVE_INFINITY))
      ? scan.thresholds.slowShare
      : scan.thresholds.fadedShare;
  const fall = fallTo(levels, level, scan.time, share, scan.graph.interval);
  // A step may send as much as ever, of more input.
  if (!fall || (input && output.rate! > Math.max(output.high, output.level ?? 0) / 2)) return undefined;
  // Where nodes take turns, the origin also sends less when the others take longer.
  const timeOf = ({ turn }: Node) => turn?.time?.value ?? 0;
  if (node.group.takesTurns && 2 * timeOf(node) < sum(node.group.nodes, timeOf)) return undefined;
  const usualCpu = fall.within ? cpu.high : cpu.usual;
  const [start, sentAt] = [scan.time, scan.time];
  return { ...fall, finding: undefined, start, sentAt, readings: 0, level, lowest: level, readingsBack: 0, usualCpu };
}

/** Whether the dip is one of a habit, or undefined if it is over. */
function judge(scan: Scan, emitter: Emitter, habit: FlowHabit, dip: Dip, level: number): boolean | undefined {
  const { time, thresholds, graph } = scan;
  const { node, input } = emitter;
  if (!dip.finding?.isOpen) dip.finding = undefined;
  if (level > 0) [dip.readings, dip.sentAt] = [dip.readings + 1, time];
  dip.level += (level - dip.level) / Math.min(Math.max(1, dip.readings - 1), 4);
  dip.lowest = Math.min(dip.lowest, dip.level);
  const happening = { node, start: dip.start, length: time - dip.start + graph.interval / 2, precedents: 1 as const };
  const isConfirmed = dip.finding?.confirmed;
  dip.readingsBack = isBack(scan, habit, dip, level) ? dip.readingsBack + 1 : 0;
  if (level === 0 && !input && dip.finding && !isConfirmed) dip.finding = undefined;
  if (!isConfirmed && (time - dip.sentAt >= LONGEST_LULL || (level === 0 && !input && dip.readings < 2)))
    return undefined;
  if (isConfirmed ? dip.readingsBack >= READINGS_TO_RECOVER : dip.readingsBack > 0 || dip.level > 1.25 * dip.limit) {
    habit.dips = remember(scan, habit.dips, happening, dip.finding);
    return undefined;
  }
  const { isHabit, doubt } = weigh(scan, habit.dips, happening);
  if (!isConfirmed && (isHabit || dip.readings < 2 || (level === 0 && !dip.finding)))
    return isHabit && dip.readings > 1;

  if (!dip.finding && dip.within > 0) recallUsualRates(node);
  const latest = diagnoseDip(emitter, dip);
  const earliest = dip.start - Math.max(dip.within, 2 * graph.interval + COLLECTION_LAG);
  dip.finding ??= scan.open(latest, { earliest, latest: dip.start });
  const { finding } = dip;
  const unknownDay =
    dip.knowsWeekday === false && isWeekendSomewhere(dip.start)
      ? 'This day of the week has not been seen before.'
      : undefined;
  finding.diagnosis = withDoubt(finding, isConfirmed ? finding.diagnosis : latest, doubt ?? unknownDay);
  const missed = ((dip.usual - dip.level) * (input?.rate ?? 1) * happening.length) / SECOND;
  const hasLasted = dip.readings >= FEWEST_READINGS && happening.length >= thresholds.fadedSeconds * SECOND;
  if (hasLasted && missed >= 2 * thresholds.missedItems && dip.level < dip.limit) finding.confirm();
  renew(scan, emitter, finding);
  return false;
}

/** To what it was, or to what it is at this hour on other days. */
function isBack({ time }: Scan, { levels }: FlowHabit, { usual, limit, lowest }: Dip, level: number): boolean {
  const atThisHour = levelOnOtherDays(levels!, time)?.level ?? usual;
  // The tide may have gone out meanwhile, so a long way up from the bottom of the dip counts too.
  return level >= RECOVERED_SHARE * Math.min(usual, atThisHour) || level >= Math.max(1.5 * limit, 4 * lowest);
}

/** What is usual has followed a slow fall, here and downstream, and must go back to what it was. */
function recallUsualRates(source: Node): void {
  for (const node of downstreamOf(source))
    for (const meter of node.meters) if (meter.high > (meter.usual ?? 0)) meter.assume(meter.high);
}
