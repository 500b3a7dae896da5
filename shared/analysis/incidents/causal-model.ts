import type { Vocabulary } from '../../model/vocabulary.ts';
import { type Millis, SECOND } from '../../text/time.ts';
import { BottleneckDetector } from '../detectors/backpressure/bottlenecks.ts';
import { UnseenReceiverDetector } from '../detectors/backpressure/unseen-receivers.ts';
import { RejectionDetector } from '../detectors/batches/rejections.ts';
import { TurnDetector } from '../detectors/batches/turns.ts';
import { FailoverDetector } from '../detectors/failures/failovers.ts';
import { FailureDetector } from '../detectors/failures/failures.ts';
import { PastRunDetector } from '../detectors/failures/past-runs.ts';
import { type Detector, Finding, type Hold, type Scan } from '../detectors/finding.ts';
import { HostDetector } from '../detectors/hosts/hosts.ts';
import { LinkDetector } from '../detectors/links/links.ts';
import { CoordinatorDetector } from '../detectors/replicas/coordinators.ts';
import { ReplicaDetector } from '../detectors/replicas/replicas.ts';
import { CancelDetector } from '../detectors/silence/cancels.ts';
import { SilenceDetector } from '../detectors/silence/silences.ts';
import type { FlowGraph, Node } from '../signals/graph.ts';
import type { Thresholds } from '../signals/thresholds.ts';
import { enter } from './ledger.ts';
import { Spread } from './spread.ts';

/** Links reconnect and buffers refill for up to this long after a root has recovered. */
const SETTLING = 30 * SECOND;

/** Finds causes first, and then attaches symptoms to them. It sees each capture once, so live and replay share it. */
export class CausalModel {
  open: Finding[] = [];
  /** Findings that ended at the last capture: closed, or discarded. */
  ended: Finding[] = [];
  /** What each finding reached at the last capture. */
  spreads: Spread[] = [];
  readonly #context: Pick<Scan, 'graph' | 'vocabulary' | 'thresholds'>;
  readonly #detectors: Detector[];
  #holds = new Map<Node, Hold>();
  #lastId = 0;

  constructor(graph: FlowGraph, vocabulary: Vocabulary, thresholds: Thresholds) {
    this.#context = { graph, vocabulary, thresholds };
    const { replication } = vocabulary;
    this.#detectors = replication
      ? [new ReplicaDetector(replication), new CoordinatorDetector(replication)]
      : flowDetectors();
  }

  advance(time: Millis): void {
    const scan: Scan = {
      ...this.#context,
      time,
      explained: new Map(),
      holds: this.#holds,
      open: (diagnosis, onset) => {
        const finding = new Finding(++this.#lastId, diagnosis, onset, time);
        this.open.push(finding);
        return finding;
      },
    };
    for (const detector of this.#detectors) detector.scan(scan);
    const alive = this.open.filter(({ state }) => state === 'open');
    this.spreads = spreadAll(scan, alive);
    const spreadOf = new Map(this.spreads.map((spread) => [spread.finding, spread]));
    for (const finding of alive) {
      enter(scan, finding, spreadOf.get(finding));
      const isOver = finding.activeAt !== time && time >= finding.keepUntil;
      if (isOver && !finding.confirmed) finding.discard();
      else if (isOver && finding.end !== null) finding.state = 'closed';
    }
    this.#noteHolds(time);
    this.ended = this.open.filter(({ state }) => state !== 'open');
    this.open = this.open.filter(({ state }) => state === 'open');
  }

  #noteHolds(time: Millis): void {
    // A node that is failing may already have stopped pushing back in the capture before its state shows it.
    const holds = new Map([...this.#holds].filter(([, { until }]) => until === this.#context.graph.previous));
    for (const { finding, reached } of this.spreads) {
      for (const { node, effect, via, link, depth } of reached.values()) {
        if (effect !== 'blocked' && effect !== 'backpressured' && effect !== 'dropping') continue;
        const earlier = this.#holds.get(node);
        const since = earlier?.finding === finding ? earlier.since : time;
        const spell = { via, link: link?.entity ?? null, depth };
        const rival = holds.get(node);
        if (!rival || rival.until < time || since <= rival.since)
          holds.set(node, { finding, spell, since, until: time });
      }
    }
    this.#holds = holds;
  }
}

function flowDetectors(): Detector[] {
  const bottlenecks = new BottleneckDetector();
  return [
    new PastRunDetector(),
    new FailoverDetector(),
    new TurnDetector(),
    new RejectionDetector('rejected'),
    new RejectionDetector('faults'),
    new HostDetector(),
    new FailureDetector(bottlenecks),
    new LinkDetector(),
    bottlenecks,
    new UnseenReceiverDetector(),
    new CancelDetector(),
    new SilenceDetector(),
  ];
}

function spreadAll(scan: Scan, findings: Finding[]): Spread[] {
  const { time, graph, explained } = scan;
  const active = findings.filter(({ activeAt }) => activeAt === time).map((finding) => new Spread(scan, finding));
  const isAnothersRoot = (node: Node, { finding }: Spread) => (explained.get(node) ?? finding) !== finding;
  for (const spread of active) spread.climb((node) => isAnothersRoot(node, spread));

  // A node that one cause holds up gets less input too, but that is not why it is slow.
  const held = new Set(active.flatMap(({ finding, reached }) => (finding.expected ? [] : [...reached.keys()])));
  for (const spread of active) spread.descend((node) => held.has(node));

  const taken = new Set(active.flatMap(({ finding, reached }) => (finding.confirmed ? [...reached.keys()] : [])));
  const isSettling = (finding: Finding) =>
    finding.confirmed &&
    finding.end === null &&
    finding.activeAt !== time &&
    finding.activeAt >= Math.min(time - SETTLING, graph.previous ?? time);
  const settling = findings.filter(isSettling).map((finding) => {
    const spread = new Spread(scan, finding);
    spread.climb((node) => taken.has(node));
    spread.descend((node) => taken.has(node));
    spread.keepOnly(({ node, effect }) => {
      // Rates trail states, so a victim may first show in the capture after.
      const isKnown = finding.activeAt === graph.previous || finding.victims.has(node.entity);
      const suffers = effect === 'blocked' || (node.work.ratio ?? 1) < scan.thresholds.slowShare;
      return isKnown && suffers && effect !== 'down' && effect !== 'failed';
    });
    return spread;
  });
  return [...active, ...settling];
}
