import { median } from '../../../text/numbers.ts';
import type { Millis } from '../../../text/time.ts';
import { isCatchingUp } from '../../signals/baseline.ts';
import { isUp, type Node, type Step, shareRegion } from '../../signals/graph.ts';
import { isTimed } from '../../signals/timed-pressure.ts';
import { COLLECTION_LAG, narrowed } from '../evidence.ts';
import { type Detector, type Finding, forgetFinished, type Hold, originOf, type Scan } from '../finding.ts';
import { hasLasted, onsetOfPressure, REJOIN_WINDOW } from '../persistence.ts';
import { diagnoseBottleneck, heat, slowedBy, surgeOrigin } from './bottleneck-diagnosis.ts';
import { diagnoseOverload, isHostToBlame } from './overload.ts';

const SAMPLES_KEPT = 15;

/** Unbroken pressure on a node that waits on nothing itself. */
export interface Episode {
  node: Node;
  finding: Finding;
  start: Millis;
  pressedAt: Millis;
  samples: number;
  /** Its latest rates and its steps' costs, leaving out the first sample, which straddles the start. */
  rates: number[];
  costs: Map<Step, number[]>;
  /** Its host is the cause, and it is a victim. */
  byHost: boolean;
}

/** Nodes that others wait on, and that wait on nobody. */
export class BottleneckDetector implements Detector {
  readonly #episodes = new Map<Node, Episode>();

  scan(scan: Scan): void {
    forgetFinished(this.#episodes);
    const pressed: Episode[] = [];
    for (const node of scan.graph.nodes.values()) {
      if (isBottleneck(scan, node)) pressed.push(this.#follow(scan, node));
    }
    for (const { node, finding } of this.#episodes.values()) {
      // While another cause holds it up or starves it, nothing shows whether it has recovered.
      const masked = node.blocked || (node.involved && (node.work.ratio ?? 0) < scan.thresholds.slowShare);
      if (finding.confirmed && masked && node.seenAt === scan.time)
        finding.keepUntil = scan.time + REJOIN_WINDOW + scan.graph.interval;
    }
    for (const episode of pressed) this.#joinRelated(scan, episode, pressed);
    for (const [finding, episodes] of Map.groupBy(pressed, (episode) => episode.finding))
      report(scan, finding, episodes);
  }

  /** The confirmed trouble in which this node was a bottleneck until the capture before. */
  holdOf(node: Node): Hold | undefined {
    const episode = this.#episodes.get(node);
    if (!episode?.finding.confirmed || episode.finding.state !== 'open') return undefined;
    if (episode.pressedAt < (node.collectedAt ?? 0) - REJOIN_WINDOW / 2) return undefined;
    const { finding, start, pressedAt } = episode;
    return {
      finding,
      spell: { via: finding.diagnosis.root.entity, link: null, depth: 1 },
      since: start,
      until: pressedAt,
    };
  }

  /** Hands the node's finding over to another detector. */
  release(node: Node): void {
    this.#episodes.delete(node);
  }

  #follow(scan: Scan, node: Node): Episode {
    let episode = this.#episodes.get(node);
    // Separate pauses are not one long one.
    if (episode && episode.pressedAt !== scan.graph.previous && !episode.finding.confirmed) episode = undefined;
    if (!episode) {
      const draft = {
        node,
        start: scan.time,
        pressedAt: scan.time,
        samples: 0,
        rates: [],
        costs: new Map(),
        byHost: false,
      };
      episode = { ...draft, finding: scan.open(diagnoseBottleneck(scan, draft), onsetOfPressure(scan, node)) };
      this.#episodes.set(node, episode);
    }
    episode.pressedAt = scan.time;
    if (!node.measured || episode.samples++ === 0) return episode;
    if (node.work.rate !== null) episode.rates = [...episode.rates.slice(1 - SAMPLES_KEPT), node.work.rate];
    for (const step of node.steps) {
      if (step.cost)
        episode.costs.set(step, [...(episode.costs.get(step) ?? []).slice(1 - SAMPLES_KEPT), step.cost.value]);
    }
    return episode;
  }

  /** One overloaded host, one surge, or one parallel region that is too slow as a whole shows as several bottlenecks. */
  #joinRelated(scan: Scan, episode: Episode, pressed: Episode[]): void {
    const { node } = episode;
    episode.byHost ||= isHostToBlame(scan, episode, pressed);
    const sameHost = (other: Episode) => other.byHost && other.node.hostKey === node.hostKey;
    const origin = heat(scan, node) ? undefined : surgeOrigin(scan, episode);
    const sameSurge = (other: Episode) => other === episode || other.finding.diagnosis.root.entity === origin?.entity;
    const isRelated = (other: Episode) =>
      episode.byHost
        ? sameHost(other)
        : (other.pressedAt === scan.time && shareRegion(node, other.node)) || (origin && sameSurge(other));
    const related = [...this.#episodes.values()].filter(isRelated);
    const [oldest] = related
      .filter(({ finding }) => finding.state === 'open')
      .sort((a, b) => a.finding.id - b.finding.id);
    if (!oldest || oldest.finding === episode.finding) return;
    episode.finding.discard();
    episode.finding = oldest.finding;
  }
}

function isBottleneck(scan: Scan, node: Node): boolean {
  if (
    !(node.pressured || isThrottledSource(scan, node)) ||
    node.blocked ||
    !isUp(node.group) ||
    scan.explained.has(node)
  )
    return false;
  return !isCatchingUp(node) || heat(scan, node) !== undefined;
}

/** Nothing in the captures waits on a source, so only its host's metrics can show why it sends less. */
function isThrottledSource({ graph, thresholds }: Scan, { inbound, work, hostKey }: Node): boolean {
  const host = graph.hosts.get(hostKey);
  return (
    inbound.length === 0 && !!host?.overloadedSince && !!host.calm && !!work.ratio && work.ratio < thresholds.slowShare
  );
}

function report(scan: Scan, finding: Finding, episodes: Episode[]): void {
  const [first] = episodes as [Episode];
  const { time } = scan;
  const wasConfirmed = finding.confirmed;
  const diagnosis = first.byHost ? diagnoseOverload(scan, episodes) : diagnoseBottleneck(scan, first, episodes.length);
  // Once it is confirmed, the evidence stays near the start, where the user will look, unless the verdict changes.
  const mayChange = first.byHost || (first.rates.length < SAMPLES_KEPT && finding.diagnosis.kind !== 'hot-channel');
  if (!wasConfirmed || (mayChange && diagnosis.kind !== finding.diagnosis.kind)) finding.diagnosis = diagnosis;
  finding.confirmed ||= episodes.some(({ node, start, samples, rates }) => {
    const { work } = node;
    const ratio = work.usual ? (median(rates) ?? work.usual) / work.usual : null;
    const risen = ['surge', 'hot-channel'].includes(diagnosis.kind);
    return hasLasted(scan, start, samples, ratio, { risen, timed: isTimed(node) });
  });
  if (finding.confirmed) finding.keepUntil = time + REJOIN_WINDOW;
  if (diagnosis.kind === 'surge' && !wasConfirmed) {
    const { earliest } = onsetOfPressure(scan, scan.graph.nodes.get(diagnosis.root.entity)!);
    finding.onset.earliest &&= Math.min(finding.onset.earliest, earliest ?? finding.onset.earliest);
  }
  if (diagnosis.kind === 'hung' && !wasConfirmed) {
    finding.onset = narrowed({ earliest: null, latest: finding.start }, stoppedAt(first.node), COLLECTION_LAG);
  }
  for (const episode of episodes) {
    const { node } = episode;
    scan.explained.set(node, finding);
    const isRoot = originOf(finding.diagnosis) === node.entity;
    finding.renew(time, { type: 'slow', node, as: isRoot ? undefined : slowedBy(finding, episode) });
  }
  if (finding.diagnosis.kind !== 'hot-channel') return;
  // The other channels go short through the skew itself, even where a shedding port keeps their sender running.
  const siblings = first.node.group.nodes.filter((other) => other !== first.node && shareRegion(first.node, other));
  const feeding = siblings.flatMap(({ inbound }) => inbound).filter(({ from }) => !siblings.includes(from));
  finding.renew(time, ...feeding.map((link) => ({ type: 'cut' as const, link, via: first.node.entity })));
}

/** The step that hangs is the first to stop taking anything in. */
function stoppedAt(node: Node): Millis | null {
  const stamps = node.steps.flatMap(({ intake }) => (intake.count && !intake.rate ? (intake.movedAt ?? []) : []));
  return stamps.length > 0 ? Math.min(...stamps) : null;
}
