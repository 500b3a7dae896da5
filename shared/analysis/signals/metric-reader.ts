import { isNewCollection, keepsTime } from '../../model/counters.ts';
import type { EntityState } from '../../model/entity-state.ts';
import { collectionOf, type MetricNames, metricNames } from '../../model/metrics.ts';
import { isOver } from '../../model/runs.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { MetricRole, Vocabulary } from '../../model/vocabulary.ts';
import { HOUR, type Millis, SECOND } from '../../text/time.ts';
import { type Host, isSource, isUp, type Link, type Node, type Step } from './graph.ts';
import { noMemory, noteMemory } from './memory.ts';
import type { Reading } from './meter.ts';
import { allAboveZero, glanceAt, type Probes, probesOf, readingAt, valueAt } from './probes.ts';
import type { Thresholds } from './thresholds.ts';

/** Feeds a capture's metrics to the meters of the flow graph. */
export class MetricReader {
  readonly #vocabulary: Vocabulary;
  readonly #thresholds: Thresholds;
  readonly #names: MetricNames;
  readonly #idleShares: readonly string[];

  constructor(vocabulary: Vocabulary, thresholds: Thresholds) {
    this.#vocabulary = vocabulary;
    this.#thresholds = thresholds;
    this.#names = metricNames(vocabulary);
    this.#idleShares = this.#names('idleShare');
  }

  readHost(host: Host, time: Millis): void {
    if (collectionOf(this.#vocabulary, host.state, time).stale) return;
    host.cpu = this.#read(host.state, 'cpuPercent');
    host.load = this.#read(host.state, 'load');
    const processors = this.#read(host.state, 'processors')?.value;
    const overloaded =
      (host.cpu?.value ?? 0) >= this.#thresholds.hostCpuPercent ||
      (!!processors && (host.load?.value ?? 0) / 100 / processors >= this.#thresholds.hostLoadPerProcessor);
    if (overloaded && !host.overloadedSince) host.overloads++;
    host.overloadedSince = overloaded ? (host.overloadedSince ?? time) : null;
    if (!overloaded) host.calm = { cpu: host.cpu, load: host.load };
  }

  readNode(node: Node, interval: Millis): void {
    if (node.replaced || isOver(node.status)) {
      for (const meter of node.meters) meter.restart();
      for (const step of node.steps) step.time.restart();
    }
    if (node.replaced) node.memories = [noMemory(), node.memories[0]];
    if (this.#idleShares.length > 0)
      node.idle = this.#idleShares.flatMap((name) => node.state.metric([name]) ?? []).sort((a, b) => a.value - b.value);
    const snapshot = node.state.measured;
    const probes =
      !snapshot || node.probes?.layout === snapshot.layout
        ? node.probes
        : probesOf(this.#vocabulary, this.#names, node);
    node.stale = !!snapshot && node.saysStale;
    const at = snapshot ? valueAt(snapshot, probes!.clock) * SECOND || snapshot.time : Number.NaN;
    // Metrics that were carried forward from before it came up are those of its last run.
    const usable = !!snapshot && !node.stale && isUp(node) && snapshot.time >= (node.upSince ?? 0);
    node.measured = usable && isNewCollection(at, node.collectedAt);
    if (node.measured) followClock(node, at, snapshot!.time, interval);
    if (!snapshot || !probes || !node.measured) {
      for (const meter of node.meters) meter.skip(!usable);
      return;
    }
    // Only now, since which of two metrics stands for a role depends on which has a value.
    node.probes = probes;
    node.collectedBefore = node.collectedAt;
    node.collectedAt = at;

    for (let i = 0; i < node.steps.length; i++) {
      const step = node.steps[i]!;
      if (step.isParallel) this.#readWorker(step, snapshot, probes.steps[i]!, at);
      else readStep(step, snapshot, probes.steps[i]!, at);
    }
    for (let i = 0; i < node.outbound.length; i++) readLink(node.outbound[i]!, snapshot, probes.links[i]!, at);
    node.intake.read(glanceAt(snapshot, probes.intake), at);
    node.dropped.read(glanceAt(snapshot, probes.dropped), at);
    node.cpu.read(glanceAt(snapshot, probes.cpu), at);
    node.work.readDifference(node.intake, node.dropped);
    node.finished =
      (probes.finalIn ? allAboveZero(snapshot, probes.finalIn) : node.hasSource) &&
      node.steps.every((step) => step.finished || !isSource(step));

    const memory = glanceAt(snapshot, probes.memory);
    if (memory) noteMemory(node.memories[0], node.seenAt, memory);
  }

  #readWorker(step: Step, snapshot: Snapshot, probes: Probes['steps'][number], nodeTime: Millis): void {
    const { time } = collectionOf(this.#vocabulary, step.state, nodeTime);
    if (!isNewCollection(time, step.collectedAt)) return;
    step.collectedAt = time;
    readStep(step, snapshot, probes, time);
    const moving = (step.intake.rate ?? step.output.rate ?? 0) >= 1;
    step.time.read(readingAt(snapshot, probes.waiting), readingAt(snapshot, probes.idle), time, moving);
  }

  #read(state: EntityState, role: MetricRole): Reading | undefined {
    return state.metric(this.#names(role));
  }
}

/** No rate spans a jump of the clock, or a hole that may be one. The other stamps of such a capture may be of either clock. */
function followClock(node: Node, collectedAt: Millis, capturedAt: Millis, interval: Millis): void {
  node.clock ??= { collected: collectedAt, captured: capturedAt };
  const { clock } = node;
  if (clock.collected === collectedAt) return;
  const collected = collectedAt - clock.collected;
  const captured = capturedAt - clock.captured;
  clock.collected = collectedAt;
  clock.captured = capturedAt;
  if (keepsTime(collected, captured) && captured <= Math.max(HOUR, 20 * interval)) return;
  for (const meter of node.meters) meter.jump(collected - captured);
  for (const step of node.steps) step.time.restart();
  [node.collectedAt, node.measured] = [null, false];
}

function readStep(step: Step, snapshot: Snapshot, probes: Probes['steps'][number], at: Millis): void {
  step.intake.read(glanceAt(snapshot, probes.intake), at);
  step.output.read(glanceAt(snapshot, probes.output), at);
  step.finished = step.outputs > 0 && allAboveZero(snapshot, probes.finalOut);
  step.cost = readingAt(snapshot, probes.cost, step.cost);
  const before = step.queue;
  step.queue = undefined;
  for (const probe of probes.queues) {
    const capacity = valueAt(snapshot, probe.capacity);
    const queued = capacity > 0 ? readingAt(snapshot, probe.queued, before?.queued) : undefined;
    if (queued && queued.value / capacity >= queueFill(step))
      step.queue = queued === before?.queued && capacity === before.capacity ? before : { queued, capacity };
  }
}

function readLink(link: Link, snapshot: Snapshot, probes: Probes['links'][number], at: Millis): void {
  const offered = glanceAt(snapshot, probes.offered);
  const filteredOut = valueAt(snapshot, probes.filteredOut);
  link.offered.read(offered, at);
  link.flow.read(
    offered && filteredOut
      ? { name: offered.name, value: offered.value - filteredOut, changedAt: Number.NaN }
      : offered,
    at,
  );
  link.breaks.read(glanceAt(snapshot, probes.breaks), at);
  link.congestion = readingAt(snapshot, probes.congestion, link.congestion);
}

export function queueFill({ queue }: Step): number {
  return queue ? queue.queued.value / queue.capacity : 0;
}
