import type { MetricNames } from '../../model/metrics.ts';
import { median } from '../../text/numbers.ts';
import { type Millis, SECOND } from '../../text/time.ts';
import type { Group, Node } from './graph.ts';
import type { Meter, Reading } from './meter.ts';
import type { Thresholds } from './thresholds.ts';

/** Batch times are means over about a minute, and so rise slowly. What is usual must reach back further. */
const BASELINE_FACTOR = 5;
const FEWEST_CALM = 2;

/** One node's part in its group's batches. */
export class Turn {
  readonly node: Node;
  readonly batches: Meter;
  /** Its mean time for a batch, and the items in one. Unknown unless it has completed one since the capture before. */
  time: Reading | undefined;
  size: number | undefined;
  holding: Reading | undefined;
  /** For how long it has had the present batch, if it has one. */
  held: Millis = 0;
  private seenHolding: Millis | null = null;
  private calm: { at: Millis; time: number; size: number }[] = [];

  constructor(node: Node) {
    this.node = node;
    this.batches = node.meterOf('batches');
  }

  /** It makes the batches, so its time includes waiting for input. */
  get isOrigin(): boolean {
    return !this.node.everFed;
  }

  get usual(): { time: number; size: number } | undefined {
    if (this.calm.length < FEWEST_CALM) return undefined;
    return { time: median(this.calm.map(({ time }) => time))!, size: median(this.calm.map(({ size }) => size))! };
  }

  read(names: MetricNames): void {
    const { state, intake, collectedAt } = this.node;
    // Metrics alone show no links, but only an origin counts no input.
    this.node.everFed ||= !!state.value(names('tuplesIn'));
    this.batches.read(state.metric(names('batches')), collectedAt!);
    const { delta } = this.batches;
    this.time = this.batches.rate === 0 ? undefined : state.metric(names('batchTime'));
    this.size = delta > 0 ? intake.delta / delta : this.batches.count ? intake.count! / this.batches.count : undefined;
    this.holding = state.metric(names('holdingTime'));
    this.seenHolding = this.holding ? (this.batches.rate === 0 && this.seenHolding) || collectedAt : null;
    this.held = Math.max(this.holding?.value ?? 0, collectedAt! - (this.seenHolding ?? collectedAt!));
  }

  learn(at: Millis, thresholds: Thresholds): void {
    if (!this.time || this.size === undefined) return;
    this.calm.push({ at, time: this.time.value, size: this.size });
    const oldest = at - BASELINE_FACTOR * thresholds.baselineSeconds * SECOND;
    while (this.calm.length > BASELINE_FACTOR && this.calm[0]!.at < oldest) this.calm.shift();
  }
}

/** For a group whose nodes take turns. */
export function readTurns({ nodes }: Group, names: MetricNames): void {
  for (const node of nodes) node.turn ??= new Turn(node);
  const turns = nodes.filter(({ measured }) => measured).map(({ turn }) => turn!);
  for (const turn of turns) turn.read(names);
  // An origin has not fallen silent while another node keeps the batch.
  if (turns.some(({ isOrigin, holding, batches }) => !isOrigin && holding && batches.rate === 0))
    for (const { node, isOrigin } of turns) node.blocked ||= isOrigin;
}
