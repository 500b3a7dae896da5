import { COLLECTION_AGE } from '../../../model/counters.ts';
import type { Evidence } from '../../../model/incidents.ts';
import { MINUTE, type Millis, SECOND } from '../../../text/time.ts';
import { isSource, isUp, Link, type Node, Step, type Tracked } from '../../signals/graph.ts';
import { COLLECTION_LAG, NOTICE_LAG } from '../../signals/lags.ts';
import { rateEvidence, readingEvidence } from '../evidence.ts';
import { type Detector, type Finding, originOf, type Scan, type Seed } from '../finding.ts';
import { CUSTOM_METRIC, diagnoseSilence, type Emitter } from './silence-diagnosis.ts';

/**
 * A pause that comes again within this time is the source's rhythm. One that is silent for minutes, but sends for far
 * longer in between, has had two outages.
 */
const rhythmOf = (length: Millis) => Math.max(2 * length, Math.min(10 * length, 10 * MINUTE));
/** It must be at least this many times shorter to be a different sort of pause. */
const ALIKE_FACTOR = 3;

interface History {
  finding: Finding | undefined;
  /** Silence before this time has another explanation. */
  excusedUntil: Millis;
  silence: Millis;
  silentReadings: number;
  longestPause: Millis;
  /** When its last silence ended, and the longest that it has been seen to send without one. */
  sendingSince: Millis;
  longestSending: Millis;
  /** The last silence that was reported and then ended, which a repeat will show to have been a pause. */
  last: { finding: Finding; length: Millis; end: Millis } | undefined;
  /** Custom metrics that held one value while it was sending; null for those that varied. */
  steady: Map<string, number | null>;
}

/** Sources that fell silent, and filters that let nothing through, while all reads healthy. */
export class SilenceDetector implements Detector {
  readonly needs: Detector['needs'] = ['node'];
  private readonly histories = new WeakMap<Tracked, History>();

  scan(scan: Scan): void {
    for (const node of scan.graph.flowNodes) {
      for (const step of node.steps) {
        if (step.outputs > 0)
          this.follow(scan, { tracked: step, node, output: step.output, input: isSource(step) ? null : step.intake });
      }
      // To these captures, a node whose senders are all out of sight is a source.
      if (!node.everFed && !node.steps.some(isSource))
        this.follow(scan, { tracked: node, node, output: node.intake, input: null });
      for (const link of node.outbound) {
        if (link.flow.count !== link.offered.count)
          this.follow(scan, { tracked: link, node, output: link.flow, input: link.offered });
      }
    }
  }

  private follow(scan: Scan, emitter: Emitter): void {
    const { tracked, node, output } = emitter;
    const history = this.histories.get(tracked) ?? this.begin(scan, tracked);
    if (!history.finding?.isOpen) history.finding = undefined;

    const pause = emitter.input ? undefined : pauseForFailure(scan, emitter);
    pause?.finding.extend(scan.time, pause.seed);
    if (pause || isExcused(scan, emitter)) {
      history.excusedUntil = scan.time;
      history.silentReadings = 0;
      if (!history.finding?.confirmed) history.finding = undefined;
      return;
    }
    if (!node.measured) {
      if (history.finding?.activeAt === scan.graph.previous) renew(scan, emitter, history.finding);
      return;
    }
    if (output.movedAt === null || node.collectedAt === null) return;
    const silence = node.collectedAt - Math.max(output.movedAt, history.excusedUntil - lagOf(scan, node));
    if (output.delta > 0) endSilence(scan, history);
    if (output.rate !== 0 && silence <= NOTICE_LAG) {
      if (!emitter.input) noteSteadyMetrics(scan, emitter, history);
      return;
    }
    history.silence = silence;
    if (output.rate === 0) history.silentReadings++;
    if (history.finding || wasSending(emitter, silence)) judge(scan, emitter, history);
  }

  private begin({ time }: Scan, tracked: Tracked): History {
    const excusedUntil = tracked.preexisting ? 0 : time;
    const history = {
      finding: undefined,
      excusedUntil,
      silence: 0,
      silentReadings: 0,
      longestPause: 0,
      sendingSince: time,
      longestSending: 0,
      last: undefined,
      steady: new Map(),
    };
    this.histories.set(tracked, history);
    return history;
  }
}

/** Some sources pause while another node of their group is brought back. */
function pauseForFailure({ explained, time, vocabulary }: Scan, { node, output }: Emitter) {
  if (output.rate || node.blocked || explained.size === 0 || explained.has(node) || node.finished) return undefined;
  const { nodes } = node.group;
  const finding = nodes
    .map((other) => (isUp(other) && !other.replaced ? undefined : explained.get(other)))
    .find(Boolean);
  if (!finding || (output.movedAt ?? time) < (finding.onset.earliest ?? 0) - NOTICE_LAG) return undefined;
  const portless = nodes.flatMap(({ steps }) => steps).find(({ inputs, outputs }) => inputs + outputs === 0);
  const summary = portless && vocabulary.kinds[portless.state.kind]!.pauseIfPortless;
  if (!summary) return undefined;
  const [via, evidence] = [originOf(finding.diagnosis), rateEvidence(node, node.intake)];
  const seed: Seed = { type: 'silent', node, as: { effect: 'blocked', summary, via, link: null, depth: 1, evidence } };
  return { finding, seed };
}

/** How far a node's clock is behind the trace's, as after it has stepped back. */
function lagOf({ time }: Scan, { collectedAt }: Node): Millis {
  return time - collectedAt! > COLLECTION_AGE ? time - collectedAt! : 0;
}

function isExcused({ explained }: Scan, { tracked, node, input }: Emitter): boolean {
  const finished = tracked instanceof Step ? tracked.finished : node.finished;
  const starved =
    input !== null &&
    (input.rate === 0 || (input.rate === null && node.measured && input.movedAt !== node.collectedAt));
  const waits = node.blocked || node.outbound.some(({ to, required }) => required && to && explained.has(to));
  return finished || starved || waits || !isUp(node) || !isUp(node.group) || !isUp(tracked) || explained.has(node);
}

/** Without a baseline, the counter's own history must show a sender that was busy for longer than it has been quiet. */
function wasSending({ output, node }: Emitter, silence: Millis): boolean {
  const { submitted } = node.group;
  if (output.usual !== null) return output.usual > 0;
  return !!output.count && (submitted === null || output.movedAt! - submitted > silence);
}

function judge(scan: Scan, emitter: Emitter, history: History): void {
  const { output, input, node } = emitter;
  const { thresholds, time } = scan;
  const { silence, last } = history;
  if (
    last &&
    history.silentReadings > 0 &&
    silence >= last.length / ALIKE_FACTOR &&
    time - last.end <= rhythmOf(last.length) &&
    history.longestSending <= ALIKE_FACTOR * (time - last.end)
  ) {
    last.finding.supersede(time, 'A like pause followed, so pausing is its habit.');
    history.longestPause = Math.max(history.longestPause, last.length);
    history.last = undefined;
  }
  const signs = input ? [] : changedCustomMetrics(scan, emitter, history);
  const diagnosis = diagnoseSilence(emitter, signs);
  const stoppedAt = Math.max(output.movedAt! + lagOf(scan, node), history.excusedUntil);
  history.finding ??= scan.open(diagnosis, { earliest: stoppedAt - COLLECTION_LAG, latest: stoppedAt });
  const { finding } = history;
  if (!finding.confirmed || diagnosis.evidence.length > finding.diagnosis.evidence.length)
    finding.diagnosis = diagnosis;

  // A step whose input has dwindled is expected to send that much less.
  const usual = (output.usual ?? output.lifetimeRate(node.group.submitted) ?? 0) * Math.min(1, input?.ratio ?? 1);
  const unusual = signs.length > 0 || silence > 2 * history.longestPause;
  finding.expected = !unusual && !finding.confirmed;
  if (
    unusual &&
    history.silentReadings > 0 &&
    silence >= thresholds.silentSeconds * SECOND &&
    (usual * silence) / SECOND >= thresholds.missedItems
  )
    finding.confirm();
  renew(scan, emitter, finding);
}

function renew({ time }: Scan, { tracked, node }: Emitter, finding: Finding): void {
  finding.renew(time, tracked instanceof Link ? { type: 'cut', link: tracked } : { type: 'silent', node });
}

function endSilence({ time, graph }: Scan, history: History): void {
  const { finding, silence } = history;
  if (silence > 0) history.sendingSince = time;
  history.longestSending = Math.max(history.longestSending, time - history.sendingSince);
  // It went on for some of the time since it was last seen.
  const length = silence > 0 ? silence + graph.interval / 2 : 0;
  if (!finding?.confirmed) history.longestPause = Math.max(history.longestPause, length);
  else if (finding.diagnosis.factors.every(({ reason }) => reason !== CUSTOM_METRIC.reason)) {
    history.last = { finding, length, end: time };
    finding.keepUntil = time + rhythmOf(length);
  }
  Object.assign(history, { finding: undefined, silence: 0, silentReadings: 0 });
}

function customMetrics({ vocabulary }: Scan, { tracked }: Emitter) {
  return tracked.state
    .metrics()
    .filter(({ series }) => series.details?.[vocabulary.customDetail] === 'true')
    .map(({ series, value, changedAt }) => ({ name: series.name, value: Number(value), changedAt }));
}

function noteSteadyMetrics(scan: Scan, emitter: Emitter, { steady }: History): void {
  for (const { name, value, changedAt } of customMetrics(scan, emitter)) {
    const justChanged = emitter.node.collectedAt! - changedAt <= NOTICE_LAG;
    if (!justChanged) steady.set(name, value);
    else if (!steady.has(name)) steady.set(name, null);
  }
}

/** Those that were steady and changed when it fell silent; without a baseline, those that then fell to zero. */
function changedCustomMetrics(scan: Scan, emitter: Emitter, { steady }: History): Evidence[] {
  const stoppedAt = emitter.output.movedAt!;
  return customMetrics(scan, emitter).flatMap((reading) => {
    const before = steady.get(reading.name);
    const changed = before === undefined ? reading.value === 0 : before !== null && before !== reading.value;
    const together = !(reading.changedAt < stoppedAt - NOTICE_LAG);
    return changed && together ? readingEvidence(emitter.tracked, before ?? null, reading, 'a custom metric') : [];
  });
}
