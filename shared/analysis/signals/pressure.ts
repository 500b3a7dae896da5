import { sum } from '../../text/numbers.ts';
import type { Millis } from '../../text/time.ts';
import { loopBottlenecks } from './cycles.ts';
import { type FlowGraph, isSource, isUp, type Link, type Node } from './graph.ts';
import { hasDrained, noteInFlight } from './in-flight.ts';
import { NOTICE_LAG } from './lags.ts';
import { queueFill } from './metric-reader.ts';
import type { Thresholds } from './thresholds.ts';
import { isTimed, shareOutWaitingTime, worstStep } from './timed-pressure.ts';

/** Once congested, a link stays so down to this share of the threshold, so that one hovering there does not flicker. */
const RELEASE_SHARE = 0.8;
/** A sender that is stuck in a write reads about this. */
const SATURATED_PERCENT = 95;
/** Links that wait less than this play no part in holding a sender up. */
const CONTRIBUTING_PERCENT = 8;

/** Works out who waits on whom: `congested`, `pressing` and `interrupted` of links, `pressured` and `blocked` of nodes. */
export function readPressure(graph: FlowGraph, thresholds: Thresholds): void {
  const nodes = [...graph.nodes.values()];
  for (const node of nodes) markInterruptions(node);
  for (const link of graph.links.values()) if (!isTimed(link.from)) readCongestion(link, thresholds);
  for (const node of nodes) {
    if (isTimed(node)) shareOutWaitingTime(node, thresholds);
    else if (node.outbound.some(waiting)) shareOutWaiting(node, thresholds);
  }
  for (const node of nodes) readWaits(node, graph.interval, thresholds);
  for (const node of loopBottlenecks(nodes)) node.blocked = node.outbound.some(stopsSender);
  for (const node of nodes) {
    node.blockedSince = node.blocked ? (node.blockedSince ?? graph.time) : null;
    noteInFlight(node);
  }
}

function readCongestion(link: Link, { congestedPercent }: Thresholds): void {
  if (link.from.steps[0]?.isParallel) link.congestion = undefined;
  link.congested = waiting(link) >= congestedPercent * (link.congested ? RELEASE_SHARE : 1);
  link.pressing = link.congested;
}

function readWaits(node: Node, interval: Millis, thresholds: Thresholds): void {
  node.unread = unreadBy(node, interval);
  const isWaitedOn = node.inbound.some(({ pressing }) => pressing) || node.unread >= thresholds.missedItems;
  node.pressured = isUp(node) && (isWaitedOn || isBackedUp(node, thresholds));
  node.blocked =
    node.outbound.some((link) => link.pressing || stopsSender(link)) ||
    awaitsInput(node) ||
    (isTimed(node) && isUp(node) && worstStep(node, 'waiting').percent >= thresholds.congestedPercent);
}

/** A thin stream may take hours to fill the buffers, so what was sent and not taken in shows a hang first. */
function unreadBy({ intake, inbound, unread }: Node, interval: Millis): number {
  if (intake.rate !== 0 || !intake.usual || inbound.some((link) => !isUp(link) || link.interrupted)) return 0;
  // Where a sender's count is not that of this link alone, it says nothing of this node.
  const isCounted = sum(inbound, ({ flow }) => flow.usual ?? Number.POSITIVE_INFINITY) <= 1.25 * intake.usual;
  // The two ends are collected at different times, so what was sent soon after may have been counted already.
  const since = (intake.movedAt ?? 0) + interval + NOTICE_LAG;
  return isCounted
    ? unread + sum(inbound, ({ flow, offered }) => ((offered.movedAt ?? 0) > since ? flow.delta : 0))
    : 0;
}

export function isDropping({ dropped, intake }: Node, thresholds: Thresholds): boolean {
  return !!dropped.rate && dropped.rate >= thresholds.droppingShare * (intake.rate ?? 0);
}

export function isBacklogged(node: Node, thresholds: Thresholds): boolean {
  return node.steps.some((step) => queueFill(step) >= thresholds.fullQueueShare);
}

/** Drops are counted over a whole interval. If the queues have emptied since, that was a pause and is over. */
function isBackedUp(node: Node, thresholds: Thresholds): boolean {
  return isBacklogged(node, thresholds) || (isDropping(node, thresholds) && !hasEmptied(node, thresholds));
}

function hasEmptied({ steps }: Node, { fullQueueShare }: Thresholds): boolean {
  const queued = steps.filter(({ queue }) => queue);
  return queued.length > 0 && queued.every((step) => queueFill(step) < fullQueueShare / 2);
}

/** A required link that is not connected halts its sender, whatever its congestion reads. */
export function stopsSender(link: Link): boolean {
  return link.required && (!isUp(link) || link.interrupted || (link.to !== null && !isUp(link.to)));
}

/** A process does nothing until all its required inputs have connected once. */
export function awaitsInput(node: Node): boolean {
  return !node.intake.count && node.inbound.some((link) => link.required && !isUp(link));
}

/** The congestion of a link, unless it is only the value that an idle or broken link was left with. */
function waiting(link: Link): number {
  const percent = link.congestion?.value ?? 0;
  return percent < CONTRIBUTING_PERCENT ? 0 : unlessLeftOver(link, percent);
}

function unlessLeftOver(link: Link, percent: number): number {
  const { from, to } = link;
  if (!isUp(link) || !isUp(from) || from.finished) return 0;
  // One stale capture is no reason to believe a reading that was left over until then.
  if (link.offered.rate === null && from.rateBefore === 0 && !link.congested) return 0;
  if (link.offered.rate !== 0) return percent;
  if (to && hasDrained(to)) return 0;
  // A full link stays so while its receiver is held up and takes nothing, whatever has become of the sender's input.
  if (link.congested && to?.intake.rate === 0 && to.blocked && isUp(to)) return percent;
  // One whose every step is at work is not stuck in a write.
  if (
    !from.dropped.rate &&
    from.steps.length > 0 &&
    from.steps.every((step) => (isSource(step) ? step.output : step.intake).rate)
  )
    return 0;
  // A sender is stuck on one link at a time.
  const others = from.outbound.filter((other) => other !== link);
  if (others.some(stopsSender) && !(to && hasWorkWaiting(to))) return 0;
  const stuckElsewhere = others.some(({ congestion }) => (congestion?.value ?? 0) >= SATURATED_PERCENT);
  if (percent < SATURATED_PERCENT && (stuckElsewhere || !hasWorkWaiting(from))) return 0;
  // An empty queue at the far end would take whatever came.
  const heads = to?.steps.filter(({ isHead, inputs }) => isHead && inputs > 0) ?? [];
  const hasRoom = to?.intake.count && heads.length > 0 && heads.every(({ queue }) => queue?.queued.value === 0);
  const couldSend = from.hasSource || from.inbound.length === 0 || hasWorkWaiting(from) || isFed(from);
  return couldSend && !hasRoom ? percent : 0;
}

function hasWorkWaiting(node: Node): boolean {
  return node.steps.some(({ queue }) => !!queue && queue.queued.value >= queue.capacity / 2);
}

/** Some sender is still writing to it, or trying to. */
function isFed({ inbound, intake }: Node): boolean {
  const writes = (link: Link) => link.offered.rate !== 0 || (link.congestion?.value ?? 0) >= CONTRIBUTING_PERCENT;
  return intake.rate !== 0 || inbound.some((link) => isUp(link) && writes(link));
}

/**
 * A sender writes to its links in turn, so its waiting is split among them, and each may read low. Mild congestion
 * on several healthy links also adds up; the two differ in whether the receivers, or the sender, are backed up.
 */
function shareOutWaiting(node: Node, thresholds: Thresholds): void {
  const waited = node.outbound.filter((link) => waiting(link) > 0);
  if (waited.length < 2 && !waited.some(({ to }) => to && isBackedUp(to, thresholds))) return;
  const totalWaiting = (links: Link[]) => sum(links, waiting);
  const isStuck = (to: Node | null) =>
    !!to &&
    (isBacklogged(to, thresholds) ||
      totalWaiting(to.outbound) >= thresholds.congestedPercent ||
      to.outbound.some(stopsSender));
  const toStuck = waited.filter((link) => link.congested || isStuck(link.to));
  const isPressed = isBackedUp(node, thresholds) || node.inbound.some(({ congested }) => congested);
  // A sender that is itself backed up needs less proof, since otherwise it would be blamed.
  const enough = thresholds.congestedPercent * (isPressed ? 0.5 : 1);
  if (totalWaiting(toStuck) >= enough) for (const link of toStuck) link.pressing = true;
  else if (isPressed && totalWaiting(waited) >= thresholds.congestedPercent / RELEASE_SHARE) {
    for (const link of waited) link.pressing = true;
  }
}

/** Breaks are counted per output, so a rise is put down to the links that have a reason, or else to the likeliest. */
function markInterruptions(node: Node): void {
  for (const link of node.outbound) link.interrupted = !!link.to?.replaced;
  if (!node.outbound.some(({ breaks }) => breaks.delta > 0)) return;
  for (const links of Map.groupBy(node.outbound, ({ output }) => output).values()) {
    if (links[0]!.breaks.delta === 0) continue;
    const explained = links.filter((link) => link.interrupted || !isUp(link) || (link.to && !isUp(link.to)));
    const suspects = explained.length > 0 ? explained : [likeliestBroken(links)];
    for (const link of suspects) link.interrupted = true;
  }
}

/** The one that was down most lately, or whose receiver got least of what was sent. */
function likeliestBroken(links: Link[]): Link {
  const lateness = (link: Link) =>
    Math.max(link.upSince === link.firstSeen ? 0 : (link.upSince ?? 0), link.to?.launchedAt ?? 0);
  const received = ({ to }: Link) => to?.intake.ratio ?? 1;
  return links.toSorted((a, b) => lateness(b) - lateness(a) || received(a) - received(b))[0]!;
}

export function isSaturated({ idle }: Node, { idleShare }: Thresholds): boolean {
  return (idle[0]?.value ?? 1) < idleShare;
}
