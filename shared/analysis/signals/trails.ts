import { MINUTE, type Millis } from '../../text/time.ts';
import type { FlowGraph, Node, Tracked } from './graph.ts';
import type { Reading } from './meter.ts';

/** What evidence needs of a metric's past: its healthy value, and the capture in which it left that. */
export interface Trail {
  healthy: number | null;
  /** Null while it is at about its healthy value. */
  change: { time: Millis; value: number; isFirm?: boolean } | null;
}

/** A move by less than this share of the healthy value, or so many points of a percentage, is no change. */
const NOTABLE_SHARE = 0.2;
const NOTABLE_POINTS = 12;
/** The first reading may straddle the start. It gives way to one that has gone this many times as far. */
const FURTHER = 1.5;
/** Buffers fill for a while before any pressure shows, so a new level is not healthy until it has held this long. */
const PROVEN: Millis = 2 * MINUTE;

export const RATE_OF_INTAKE = 'rate of intake';

/** Follows the metrics that evidence cites. It wants the pressure of this capture to have been read. */
export function followTrails({ nodes, hosts, time }: FlowGraph): void {
  for (const node of nodes.values()) {
    if (node.replaced) node.trails = {};
    if (node.measured) followNode(node, node.state.measured?.time ?? time);
  }
  for (const host of hosts.values()) {
    const [at, isCalm] = [host.state.measured?.time ?? time, host.overloadedSince === null];
    follow(host, host.cpu, NOTABLE_POINTS, at, isCalm);
    follow(host, host.load, 100, at, isCalm);
  }
}

function followNode(node: Node, time: Millis): void {
  const { intake, dropped, trails } = node;
  const isCalm = !node.involved && !node.pressured && !node.blocked;
  if (intake.rate !== null) follow(node, { name: RATE_OF_INTAKE, value: intake.rate }, 0, time, isCalm);
  follow(node, node.turn?.time, 5, time, isCalm);
  for (const link of node.outbound) {
    const change = follow(link, link.congestion, NOTABLE_POINTS, time, isCalm);
    // From here on it is cited, and the same change must not be given two times.
    if (change && link.pressing) change.isFirm = true;
  }
  for (const step of node.steps) {
    if (node.steps.length > 1) follow(step, step.cost, NOTABLE_POINTS, time, isCalm);
    if (step.queue) follow(step, step.queue.queued, step.queue.capacity / 4, time, isCalm);
  }
  if (dropped.delta > 0)
    trails[dropped.field] ??= { healthy: dropped.count! - dropped.delta, change: { time, value: dropped.count! } };
  else if (trails[dropped.field]) trails[dropped.field] = undefined;
}

function follow(
  { trails }: Tracked,
  reading: Pick<Reading, 'name' | 'value'> | undefined,
  least: number,
  time: Millis,
  isCalm: boolean,
): Trail['change'] {
  if (!reading) return null;
  const { name, value } = reading;
  const trail = trails[name] ?? { healthy: null, change: null };
  if (trail.healthy === null) trails[name] = trail;
  const { healthy, change } = trail;
  const gone = value - (healthy ?? 0);
  const goneBefore = (change?.value ?? 0) - (healthy ?? 0);
  if (healthy === null ? isCalm : Math.abs(gone) <= Math.max(least, NOTABLE_SHARE * healthy)) trail.change = null;
  else if (!change || gone * goneBefore < 0 || (!change.isFirm && Math.abs(gone) > FURTHER * Math.abs(goneBefore)))
    trail.change = { time, value };
  else if ((value === 0) !== (change.value === 0)) trail.change = { time, value };
  if (isCalm && (!trail.change || time - trail.change.time >= PROVEN)) {
    trail.healthy = value;
    trail.change = null;
  }
  return trail.change;
}
