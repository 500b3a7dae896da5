import type { Evidence } from '../../../model/incidents.ts';
import { INFERRED, kindWithRole } from '../../../model/vocabulary.ts';
import { counted } from '../../../text/numbers.ts';
import { type Millis, SECOND } from '../../../text/time.ts';
import { isUp, type Link, type Node } from '../../signals/graph.ts';
import { NOTICE_LAG } from '../../signals/lags.ts';
import {
  breakEvidence,
  corroboration,
  FACTORS,
  launchEvidence,
  narrowed,
  sinceLastCapture,
  stateEvidence,
} from '../evidence.ts';
import {
  type Detector,
  type Diagnosis,
  type Finding,
  forgetFinished,
  named,
  type Onset,
  placeOf,
  type Scan,
} from '../finding.ts';
import { hostNamed } from '../hosts/hosts.ts';

/** An end that dies may go on reading as running for this long, while its links already reconnect. */
const STATE_LAG = 15 * SECOND;

interface Break {
  finding: Finding;
  link: Link;
  start: Millis;
  onset: Onset;
  evidence: Evidence[];
  neverConnected: boolean;
  /** As seen in states, and as counted by the output. */
  seen: number;
  counted: number;
  /** The last capture in which its state was not connected. */
  downAt: Millis | null;
  /** The last capture after which both ends were known to live. */
  endsLivedAt: Millis | null;
}

/** Links that broke, or never came up, while both their ends lived. */
export class LinkDetector implements Detector {
  readonly needs: Detector['needs'] = ['link'];
  private readonly breaks = new Map<Link, Break>();
  /** When each node was last down, starting or being cancelled. */
  private readonly disturbedAt = new WeakMap<Node, Millis>();

  scan(scan: Scan): void {
    forgetFinished(this.breaks);
    for (const node of scan.graph.flowNodes) {
      if (!isUp(node) || !isUp(node.group) || node.replaced) this.disturbedAt.set(node, scan.time);
    }
    for (const link of scan.graph.links.values()) {
      if (this.breaks.has(link) || !isUp(link) || link.interrupted) this.follow(scan, link);
    }
    this.joinNetworkFaults(scan);
    for (const [finding, breaks] of Map.groupBy(this.breaks.values(), (broken) => broken.finding)) {
      finding.diagnosis = breaks.length > 1 ? diagnoseNetwork(scan, breaks) : diagnose(scan, breaks[0]!);
    }
  }

  private follow(scan: Scan, link: Link): void {
    const { time, graph, thresholds } = scan;
    const ends = link.to ? [link.from, link.to] : [link.from];
    const disturbedAt = Math.max(...ends.map((end) => this.disturbedAt.get(end) ?? Number.NEGATIVE_INFINITY));
    const receiverLeft = !link.to && (link.everResolved || !link.required);
    let broken = this.breaks.get(link);

    if (disturbedAt === time || receiverLeft || link.from.finished || link.status === 'unknown') {
      // The break was the first sign of what happened to one of its ends.
      if (broken && (broken.endsLivedAt ?? broken.start) < broken.start + STATE_LAG) this.retract(scan, broken, ends);
      return;
    }
    const comingUp = time - disturbedAt <= Math.max(thresholds.startupSeconds * SECOND, 2.5 * graph.interval);
    // After an end comes back, its links take a while to connect, and the count of their breaks may trail too.
    const stillComingUp = link.everUp && comingUp && (isUp(link) || !link.wasUp || disturbedAt === graph.previous);
    const trouble = !isUp(link) || link.interrupted;
    // A link that breaks again flaps. After any other trouble has ended, a break is news.
    if (broken?.finding.hasEnded && trouble && (broken.neverConnected || broken.finding.diagnosis.kind === 'network')) {
      for (const [each, { finding }] of this.breaks) if (finding === broken.finding) this.breaks.delete(each);
      broken = undefined;
    }
    if (!broken && (stillComingUp || shedsSlowReceiver(link))) return;
    broken ??= this.begin(scan, link);

    const { finding } = broken;
    if (!isUp(link)) {
      if (broken.downAt !== graph.previous || broken.seen === 0) broken.seen++;
      broken.downAt = time;
    }
    if (link.interrupted) broken.counted += link.breaks.delta;
    if (broken.counted > 1) finding.mayPredateTrace(graph);
    if (broken.evidence.every(({ field }) => field !== link.breaks.field)) broken.evidence.push(...breakEvidence(link));
    if (ends.every((end) => !end.stale && !end.isCarried)) broken.endsLivedAt = time;

    const lasted = (broken.endsLivedAt ?? broken.start) - (broken.neverConnected ? startOfWaiting(link) : broken.start);
    const isProven = broken.neverConnected
      ? !isUp(link) && time > broken.start && lasted >= thresholds.startupSeconds * SECOND
      : lasted > 0 && (broken.seen > 0 || broken.counted > 1);
    if (isProven) finding.confirm();
    finding.expected = broken.neverConnected && !finding.confirmed;
    if (!trouble) return;
    if (!broken.neverConnected || finding.confirmed) finding.keepUntil = time + thresholds.loopSeconds * SECOND;
    finding.renew(time, { type: 'cut', link });
  }

  private begin(scan: Scan, link: Link): Break {
    const neverConnected =
      !link.everUp && !(scan.graph.previous === null && link.breaks.count !== 0 && link.status !== 'new');
    const previous = sinceLastCapture(scan, link).earliest;
    const stamp = link.breaks.delta === 1 || (link.preexisting && !link.everUp) ? link.breaks.movedAt : null;
    const onset = neverConnected
      ? {
          earliest: link.preexisting ? link.from.group.submitted : link.firstSeen - scan.graph.interval - NOTICE_LAG,
          latest: scan.time,
        }
      : narrowed({ earliest: previous && previous - NOTICE_LAG, latest: scan.time }, stamp, NOTICE_LAG);
    const evidence = isUp(link) ? [] : stateEvidence(scan, link);
    const draft = {
      link,
      start: scan.time,
      onset,
      evidence,
      neverConnected,
      seen: 0,
      counted: 0,
      downAt: null,
      endsLivedAt: null,
    };
    const broken = { ...draft, finding: scan.open(diagnose(scan, draft), onset) };
    this.breaks.set(link, broken);
    return broken;
  }

  private retract({ time, explained }: Scan, { link, finding }: Break, ends: Node[]): void {
    this.breaks.delete(link);
    if (this.breaks.values().some((other) => other.finding === finding)) return;
    const cause = ends.map((end) => explained.get(end)).find(Boolean);
    finding.supersede(time, 'It broke because one of its ends was going down.', cause);
  }

  /** Links that break together between two hosts, while few others between them hold, are one fault. */
  private joinNetworkFaults({ graph, time }: Scan): void {
    const down = [...this.breaks.values()].filter((b) => b.downAt === time && !b.neverConnected && hostPair(b.link));
    for (const [pair, breaks] of Map.groupBy(down, ({ link }) => hostPair(link))) {
      const first = breaks[0]!;
      const together = breaks.filter(({ start }) => start - first.start <= Math.max(NOTICE_LAG, 1.5 * graph.interval));
      if (together.every(({ finding }) => finding === first.finding)) continue;
      const holding = [...graph.links.values()].filter((link) => isUp(link) && hostPair(link) === pair);
      if (holding.length >= together.length) continue;
      for (const broken of together) {
        if (broken.finding === first.finding) continue;
        broken.finding.supersede(time, 'It is one of several that were cut between two hosts.', first.finding);
        broken.finding = first.finding;
        first.finding.renew(time, { type: 'cut', link: broken.link });
      }
    }
  }
}

/** An exporter may be set to cut off a receiver that cannot keep up. */
const shedsSlowReceiver = ({ required, to }: Link) => !required && !!to && to.conditions.includes('backlogged');

/** If both ends already ran in the first capture, they have presumably done so since their jobs were submitted. */
function startOfWaiting({ from, to, firstSeen, preexisting }: Link): Millis {
  const seen = Math.max(firstSeen, from.upSince ?? 0, to?.upSince ?? 0);
  const submitted = Math.max(from.group.submitted ?? seen, to?.group.submitted ?? seen);
  return preexisting && seen === firstSeen && from.intake.count ? Math.min(seen, submitted) : seen;
}

function hostPair({ from, to }: Link): string | undefined {
  return to && to.hostKey !== from.hostKey ? JSON.stringify([from.hostKey, to.hostKey].sort()) : undefined;
}

function diagnose(scan: Scan, broken: Omit<Break, 'finding'>): Diagnosis {
  const { link, seen, neverConnected } = broken;
  const noun = kindWithRole(scan.vocabulary, 'node').noun;
  const breaks = Math.max(seen, broken.counted);
  const place = { ...placeOf(link.from), hosts: [link.from.hostKey, ...(link.to ? [link.to.hostKey] : [])] };
  const common = { root: named(link), evidence: [...broken.evidence, ...livingEnds(scan, broken)], place };
  if (!link.to) {
    const notCaptured = [`${noun} ${link.targetKey} is in no capture; it may be down.`];
    return {
      ...common,
      kind: 'unseen-receiver',
      headline: 'lost its receiver',
      factors: [FACTORS.inferred],
      notCaptured,
    };
  }
  const verdict = neverConnected
    ? { kind: 'link-never-connected' as const, headline: 'never connected' }
    : breaks > 1
      ? { kind: 'link-flapping' as const, headline: 'began to flap', detail: `it broke at least ${breaks} times` }
      : { kind: 'link-broken' as const, headline: 'broke' };
  const isGuessed = seen > 0 && INFERRED in link.state.attributes;
  const siblings = link.from.outbound.filter(
    (other) => other !== link && (isGuessed || (seen === 0 && other.output === link.output)),
  );
  const reason = isGuessed
    ? 'Its sender was unhealthy, and no capture says which of its connections was down.'
    : 'No capture shows the break, and the output counts the breaks of all its connections together.';
  return {
    ...common,
    ...verdict,
    factors: [
      seen > 0 && !isGuessed ? FACTORS.reported : FACTORS.inferred,
      ...(broken.endsLivedAt ? [corroboration('Both ends kept running, as the same processes.')] : []),
    ],
    alternatives: siblings.map((other) => ({
      ...named(other),
      kind: verdict.kind,
      headline: verdict.headline,
      reason,
    })),
  };
}

function livingEnds(scan: Scan, { link, start }: Omit<Break, 'finding'>): Evidence[] {
  if (!link.to || (link.to.launchedAt ?? 0) > start) return [];
  const unchanged = launchEvidence(scan, link.to);
  return unchanged.map((sign) => ({ ...sign, before: null, time: start, note: 'unchanged: the receiver lived' }));
}

function diagnoseNetwork(scan: Scan, breaks: Break[]): Diagnosis {
  const first = diagnose(scan, breaks[0]!);
  const { noun } = kindWithRole(scan.vocabulary, 'link');
  return {
    ...first,
    kind: 'network',
    origins: [...breaks.map(({ link }) => named(link)), ...first.place.hosts.map((key) => hostNamed(scan, key))],
    headline: 'broke',
    detail: `it is one of ${counted(breaks.length, noun)} cut together between ${first.place.hosts.join(' and ')}`,
    evidence: breaks.flatMap(({ evidence }) => evidence.slice(0, 1)),
  };
}
