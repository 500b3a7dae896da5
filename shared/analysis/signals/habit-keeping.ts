import { applicationOf } from '../../model/logical-names.ts';
import type { Vocabulary } from '../../model/vocabulary.ts';
import { median } from '../../text/numbers.ts';
import { DAY, HOUR, type Millis, SECOND } from '../../text/time.ts';
import type { Habits } from '../habits/habits.ts';
import { addToMean } from '../habits/long-mean.ts';
import type { Catalog } from './catalog.ts';
import type { FlowGraph, Node } from './graph.ts';
import { isDropping } from './pressure.ts';
import type { Thresholds } from './thresholds.ts';

/** A new run takes over the usual rate of one that ended this recently. Later, the tide may have turned. */
const HANDOVER = HOUR;
/** A rate that is held for less may only be buffers filling. */
const SUSTAINED = 15 * SECOND;
const PEAK_HALF_LIFE = DAY;
const RECENT_READINGS = 10;
/** The choppiness of what has stopped and started about twice of late. */
export const CHOPPY = 0.25;
/** A node that is waited on in this share of its first captures has been a bottleneck from the first. */
const MOSTLY = 0.7;
const CALM_READINGS_TO_BE_FREE = 3;
/** What runs this much faster, or slower, is no longer at the same limit. */
const STEADY_FACTOR = 1.5;

/** Gives each node the habit of its application and operator, which may be that of a run before. */
export function attachHabits(graph: FlowGraph, habits: Habits, catalog: Catalog, vocabulary: Vocabulary): void {
  const newcomers: Node[] = [];
  for (const node of graph.nodes.values()) {
    const { habit } = node;
    if (!habit) newcomers.push(node);
    // A job that is being cancelled hands its habits on to its successor.
    else if (node.group.status !== 'stopped') {
      habit.since += graph.hole;
      habit.seenAt = graph.time;
    }
  }
  for (const node of newcomers) {
    const application = applicationOf(vocabulary, node.group.state);
    const { habit, idleFor } = habits.claim(`${application}\0${catalog.entries.get(node.entity)!.label}`, graph.time);
    node.habit = habit;
    if (!habit.rate || idleFor > HANDOVER) continue;
    for (const meter of [node.work, node.intake]) meter.assume(habit.rate);
  }
  if (newcomers.length > 0) habits.forgetIdle(graph.time);
}

export function notePeak(node: Node): void {
  const { habit, work, collectedAt, rateBefore } = node;
  if (work.rate !== null && rateBefore !== null)
    node.choppiness += (Number(!work.rate !== !rateBefore) - node.choppiness) / RECENT_READINGS;
  if (work.rate) habit.restAtFirst ??= habit.peak || rateBefore === null ? 0 : node.seenAt - habit.since;
  node.rateBefore = work.rate;
  node.held ??= { rate: Number.POSITIVE_INFINITY, since: collectedAt! };
  const { held } = node;
  held.rate = Math.min(held.rate, work.rate ?? 0, rateBefore ?? 0);
  const span = collectedAt! - held.since;
  if (span < SUSTAINED) return;
  habit.peak = Math.max(held.rate, (habit.peak ?? 0) * 0.5 ** (span / PEAK_HALF_LIFE));
  node.held = undefined;
}

export function noteOverrun(node: Node, span: Millis, thresholds: Thresholds): void {
  const { habit, pressured, blocked } = node;
  const isOverrun = !blocked && (pressured || isDropping(node, thresholds));
  if (!isOverrun && !habit.overrun) return;
  const before = habit.overrun ?? { mean: 0, variance: 0, span: habit.seenAt - habit.since };
  habit.overrun = addToMean(before, Number(isOverrun), span);
}

/** From an untroubled `span`. */
export function learnHabit(node: Node, span: Millis): void {
  const { habit, work } = node;
  habit.rate = work.isIntermittent ? undefined : (work.rate ?? habit.rate);
  const cost = costOf(node);
  if (cost !== null) habit.cost = addToMean(habit.cost, cost, span);
  if (habit.limit && !node.habitual && (work.usual ?? 0) > STEADY_FACTOR * habit.limit.mean)
    [habit.limit, habit.isStanding] = [undefined, undefined];
}

/** Follows a node for as long as it may have been a bottleneck from the first, and until that has held steady. */
export function noteOpening(node: Node, interval: Millis, { standingSeconds }: Thresholds): void {
  const { opening, work, habit, pressured, inbound } = node;
  if (!opening || work.rate === null || (opening.length === 0 && work.rate === 0)) return;
  // The channels of a full region take turns at being the one that their sender waits on.
  const isChannel = node.steps.some(({ region }) => region);
  opening.push(pressured || (isChannel && inbound.some(({ from }) => from.blocked)) ? work.rate : null);
  const pressed = opening.filter((rate) => rate !== null);
  if (opening.length - pressed.length >= CALM_READINGS_TO_BE_FREE && pressed.length < (MOSTLY * opening.length) / 2)
    node.opening = undefined;
  if (opening.length * interval < standingSeconds * SECOND || opening.length < 2 * CALM_READINGS_TO_BE_FREE) return;
  const third = Math.ceil(pressed.length / 3);
  const [first, last] = [median(pressed.slice(0, third)) ?? 0, median(pressed.slice(-third)) ?? 0];
  const isPressed = pressed.length >= MOSTLY * opening.length;
  // One that is still getting faster is warming up.
  if (isPressed && last > STEADY_FACTOR * first) opening.shift();
  else node.opening = undefined;
  if (!node.opening && isPressed && STEADY_FACTOR * last > Math.max(first, work.usual ?? 0)) habit.isStanding = true;
}

/** Processor milliseconds for each item. Near idleness, they are mostly overhead. */
export function costOf({ cpu, work: { rate } }: Node): number | null {
  return cpu.rate && rate && rate >= 1 ? cpu.rate / rate : null;
}
