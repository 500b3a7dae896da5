import { formatRate, maxBy, median } from '../../../text/numbers.ts';
import { HOUR, MINUTE, type Millis, SECOND } from '../../../text/time.ts';
import { addToMean } from '../../habits/long-mean.ts';
import type { Occurrence } from '../../habits/schedules.ts';
import { downstreamOf, type Link, type Node } from '../../signals/graph.ts';
import { costOf } from '../../signals/habit-keeping.ts';
import { isDropping } from '../../signals/pressure.ts';
import { type Diagnosis, named, type Scan } from '../finding.ts';
import { REJOIN_WINDOW } from '../persistence.ts';
import { MORE_LIKE_IT, remember, type Surprise, weigh } from '../surprise.ts';
import type { Episode } from './episode.ts';

/** Input that comes and goes is read at full speed. Only when that never lets up has the job fallen behind. */
const LONGEST_BATCH = 2 * HOUR;
/** A standing limit that comes back within this time is listed once. */
export const STANDING_REJOIN = 6 * HOUR;
/** A new job warms up, and works off what has gathered, for up to this long. */
const STARTUP = 15 * MINUTE;
/** Buffers and backpressure are there to absorb a burst this long. */
const PASSING = 90 * SECOND;
/** A node that is overrun for this share of its untroubled time works at its limit by design. */
const OFTEN = 0.15;
const COST_GROWTH = 1.3;

/** It manages about as much as it did before, so what presses on it is its input and no fault of its own. */
export function isAtLimit({ thresholds }: Scan, { work, habit }: Node, rate: number | null): boolean {
  const { mean = 0, variance = 0 } = habit.limit ?? {};
  const lowest = Math.max(mean / 2, Math.min(thresholds.slowShare * mean, mean - 3 * Math.sqrt(variance)));
  const usual = habit.isStanding && habit.limit ? 0 : (work.level ?? 0);
  return !!rate && rate >= Math.max(lowest, thresholds.slowShare * usual);
}

/** Its processor time for each item, before and now, if that has grown. */
export function costGrowth(node: Node): [before: number, now: number] | undefined {
  const [before, now] = [node.habit.cost?.mean, costOf(node)];
  return before && now && now >= COST_GROWTH * before ? [before, now] : undefined;
}

/** The furthest sender that is sending more than it does on average. */
export function sourceOfLoad({ thresholds }: Scan, node: Node): Node {
  const path = new Set([node]);
  // Further up, what is usual may have followed the rise before the buffers were full.
  const extra = ({ flow, to }: Link) => {
    const usual = flow.usual ?? Number.POSITIVE_INFINITY;
    return (
      (flow.rate ?? 0) -
      thresholds.surgeFactor * (to === node || flow.usual === null ? usual : Math.min(usual, flow.mean))
    );
  };
  for (let at = node; ; ) {
    const link = maxBy(
      at.inbound.filter((each) => extra(each) > 0 && !path.has(each.from)),
      extra,
    );
    if (!link) return at;
    at = link.from;
    path.add(at);
  }
}

const comesAndGoes = ({ work }: Node) => work.isIntermittent || work.usual === 0;

/** A burst may press on several nodes in turn, and has lasted for as long as its source has been held up. */
function spanOf(
  { graph }: Scan,
  { start, resumedAt, pressedAt, isLoad, heldSince }: Episode,
): { start: Millis; length: Millis } {
  const since = resumedAt ?? (isLoad ? Math.min(start, heldSince ?? start) : start);
  return { start: since, length: pressedAt - since + graph.interval / 2 };
}

/** Its work is to set a pace. */
export function isThrottle({ vocabulary: { throttles, fields } }: Scan, { steps }: Node): boolean {
  const costliest = maxBy(steps, ({ cost }) => cost?.value ?? 0);
  return !!throttles?.includes(costliest?.state.attributes[fields.stepKind] ?? '');
}

/** The last notable burst, if what begins at `start` only goes on from it. */
function sameBurstAt({ habit }: Node, start: Millis): Occurrence | undefined {
  const last = habit.bursts?.notable.at(-1);
  return last && start <= last.start + last.length + REJOIN_WINDOW ? last : undefined;
}

export function isOftenOverrun({ thresholds }: Scan, { habit: { overrun } }: Node): boolean {
  return !!overrun && overrun.mean >= OFTEN && overrun.span >= thresholds.learningSeconds * SECOND;
}

export interface Weighed extends Surprise {
  habitual?: Node['habitual'];
  /** It is no incident yet, however long it has lasted. */
  isStartup?: boolean;
}

/** Holds pressure against what the node, or the source of its load, has done before. */
export function weighPressure(scan: Scan, episode: Episode): Weighed {
  const { node, isLoad } = episode;
  const { start, length } = spanOf(scan, episode);
  if (isLoad && episode.rates.length > 1 && isThrottle(scan, node)) node.habit.isStanding = true;
  if (isLoad && node.habit.isStanding && !node.work.isIntermittent)
    return { isHabit: true, doubt: undefined, habitual: 'always' };
  const source = episode.source ?? node;
  const mayBeBatch = length < LONGEST_BATCH || node.habit.isStanding;
  if (isLoad !== false && (comesAndGoes(source) || comesAndGoes(node)) && mayBeBatch)
    return { isHabit: true, doubt: undefined, habitual: 'in bursts' };
  if (isLoad && isOftenOverrun(scan, node)) return { isHabit: true, doubt: undefined, habitual: 'in bursts' };
  if (episode.isOriginal && isLoad !== false) {
    const isStartup = !node.preexisting && scan.time - node.firstSeen < STARTUP;
    return { isHabit: false, doubt: 'It has been so since it was first seen, and may be a standing limit.', isStartup };
  }
  if (!isLoad) {
    const { stalls } = node.habit;
    // A few brief ones are what any process has, and must not delay the news of a fault.
    const known = stalls && (stalls.notable.length > 0 || stalls.lengths!.count > 1) ? stalls : undefined;
    return weigh(scan, known, { node, start, length: episode.pressedAt - start, precedents: 2 });
  }
  // Neither where a burst comes in nor where it presses is the same each time.
  const both = [source, node].map((each) =>
    weigh(scan, sameBurstAt(each, start)?.isHabit === false ? undefined : each.habit.bursts, {
      node: each,
      start,
      length,
      precedents: 1,
    }),
  );
  const surprise = both.find(({ isHabit }) => isHabit) ?? both[0]!;
  const mayPass = length < PASSING && !isDropping(node, scan.thresholds);
  const doubt = surprise.doubt ?? (mayPass ? 'It works as fast as ever, so this may be a passing burst.' : undefined);
  return { isHabit: surprise.isHabit, doubt, habitual: surprise.isHabit ? 'in bursts' : undefined };
}

export function learnLimit(scan: Scan, { node, readings }: Episode): void {
  const { habit, work } = node;
  if (node.measured && readings > 1 && isAtLimit(scan, node, work.rate))
    habit.limit = addToMean(habit.limit, work.rate!, scan.graph.interval);
}

/** Takes pressure that has ended into the habits. */
export function rememberPressure(scan: Scan, episode: Episode): void {
  const { node, finding, isLoad, source = node } = episode;
  const { start, length } = spanOf(scan, episode);
  if (finding.habitual === 'always' || episode.byHost || length < (scan.thresholds.pressureSeconds * SECOND) / 2)
    return;
  if (!isLoad) node.habit.stalls = remember(scan, node.habit.stalls, { node, start, length, precedents: 2 }, finding);
  if (!isLoad || (!finding.confirmed && source.blocked && source.blockedSince === episode.heldSince)) return;
  for (const each of new Set([node, source])) {
    const last = sameBurstAt(each, start);
    if (last) last.length = Math.max(last.length, start + length - last.start);
    else each.habit.bursts = remember(scan, each.habit.bursts, { node: each, start, length, precedents: 1 }, finding);
  }
}

/** What was reported before much was known may turn out to be a habit, or else a fault. Says whether it is still open. */
export function reconsider(
  scan: Scan,
  { node, finding, rates, isLoad, source = node }: Episode,
  later: Episode | undefined,
): boolean {
  if (!finding.isOpen || !finding.diagnosis.doubt) return false;
  if (!finding.hasEnded) return true;
  const rate = median(rates) ?? 0;
  const rateLater =
    later?.finding.expected && later.start > finding.end! + REJOIN_WINDOW / 2 && later.rates.length > 0
      ? median(later.rates)!
      : Number.NaN;
  const isRepeated = Math.max(rate, rateLater) <= 1.5 * Math.min(rate, rateLater);
  if (isRepeated || (isLoad && (node.work.isIntermittent || source.work.isIntermittent || node.habit.isStanding)))
    finding.supersede(scan.time, MORE_LIKE_IT);
  // It runs faster now that the pressure is off, so that was no limit.
  else if (node.calmReadings > 1 && (node.work.usual ?? 0) > scan.thresholds.surgeFactor * rate)
    finding.diagnosis.severity = undefined;
  return true;
}

/** In front of a limit, a node that hardly keeps up with it is no second one. */
export function feedsLimit(node: Node): boolean {
  return downstreamOf(node, ({ required }) => required)
    .values()
    .some(
      (each) =>
        each !== node &&
        each.habit.isStanding &&
        each.pressured &&
        !each.blocked &&
        !each.outbound.some(({ to }) => to === node),
    );
}

export function asStandingLimit(diagnosis: Diagnosis, { node, rates }: Episode): Diagnosis {
  const { evidence, factors, place } = diagnosis;
  // That of a surge is the source, and that of an overload the host.
  const isElsewhere = diagnosis.kind === 'surge' || diagnosis.kind === 'host-overloaded';
  const [root, origins] = [isElsewhere ? named(node) : diagnosis.root, [named(node)]];
  const rate = median(rates) ?? node.work.rate ?? 0;
  return {
    kind: 'standing-limit',
    ...{ root, origins, evidence, factors, place },
    headline: 'is a standing limit',
    detail: `it holds its senders to a steady ${formatRate(rate)}`,
    routine: 'standing-limit',
  };
}
