import { metricNames } from '../../../model/metrics.ts';
import { counted, formatCount, sum } from '../../../text/numbers.ts';
import { SECOND } from '../../../text/time.ts';
import type { Node, Reported } from '../../signals/graph.ts';
import type { Meter } from '../../signals/meter.ts';
import { FACTORS, reportEvidence, riseEvidence, sinceLastCapture } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, named, placeOf, type Scan } from '../finding.ts';
import { REJOIN_WINDOW } from '../persistence.ts';

/** How many times the usual share it takes, and how many standard deviations of chance on top. */
const RISE_FACTOR = 2;
const DEVIATIONS = 3;
/** Fewer than this are stray bad items, however long they go on. */
const FEWEST = 5;
const NEARLY_ALL = 0.9;
const READINGS_KEPT = 60;
/** A report is dated by the system's clock, and a capture may be by another. */
const CLOCK_SLACK = 30 * SECOND;

interface Tally {
  errors: number;
  items: number;
}

interface History {
  meter: Meter;
  calm: Tally[];
  report?: Reported;
  episode?: Tally & { finding: Finding; readings: number; usual: number; first: Diagnosis['evidence'] };
}

/** Nodes that begin to set items aside as faulty, or to have errors of their own, far more often than they used to. */
export class RejectionDetector implements Detector {
  readonly needs: Detector['needs'];
  private readonly role: 'rejected' | 'faults';
  private readonly histories = new WeakMap<Node, History>();

  constructor(role: 'rejected' | 'faults') {
    [this.role, this.needs] = [role, [role]];
  }

  scan(scan: Scan): void {
    const { graph, vocabulary } = scan;
    const names = metricNames(vocabulary)(this.role);
    for (const node of graph.flowNodes) {
      const history = this.histories.get(node) ?? { meter: node.meterOf(this.role), calm: [] };
      this.histories.set(node, history);
      if (!history.episode?.finding.isOpen) history.episode = undefined;
      const explains = ({ owner, kind }: Reported) => owner === node && vocabulary.kinds[kind]!.explains === this.role;
      history.report = node.group.reports.findLast(explains) ?? history.report;
      if (node.measured) history.meter.read(node.state.metric(names), node.collectedAt!);
      if (node.measured && history.meter.count !== null) this.judge(scan, node, history);
      else if (node.status === 'up' && history.episode?.finding.activeAt === graph.previous)
        history.episode.finding.renew(scan.time, { type: 'silent', node });
    }
  }

  private judge(scan: Scan, node: Node, history: History): void {
    const { thresholds, time } = scan;
    const { meter, calm } = history;
    // At first sight, and in a new run, the counts since its start stand for the interval.
    const [errors, taken] = meter.rate === null ? [meter.count!, node.intake.count] : [meter.delta, node.intake.delta];
    // An origin counts only what it sends on.
    const items = Math.max(errors, (taken ?? 0) + (node.everFed ? 0 : errors));
    const usual = sum(calm, (tally) => tally.errors) / sum(calm, (tally) => tally.items);
    // NaN until it has had items, so that a node which has always had errors does not begin to.
    const expected = usual * items;
    const isUnusual =
      errors >= thresholds.droppingShare * items && errors > RISE_FACTOR * expected + DEVIATIONS * Math.sqrt(expected);
    if (!isUnusual) {
      if (items > 0 && !history.episode) history.calm = [...calm.slice(1 - READINGS_KEPT), { errors, items }];
      return;
    }
    const first = riseEvidence(node, time, meter);
    const open = () => scan.open(this.diagnose(scan, node, history), sinceLastCapture(scan, node));
    history.episode ??= { finding: open(), errors: 0, items: 0, readings: 0, usual, first };
    const { episode } = history;
    const { finding } = episode;
    episode.errors += errors;
    episode.items += items;
    episode.readings++;
    finding.diagnosis = this.diagnose(scan, node, history);
    if (episode.errors >= (episode.readings > 1 ? FEWEST : thresholds.missedItems)) finding.confirm();
    finding.expected = !finding.confirmed && episode.errors < FEWEST;
    finding.keepUntil = time + Math.max(REJOIN_WINDOW, 2 * scan.graph.interval);
    finding.renew(time, { type: 'silent', node });
  }

  private diagnose(scan: Scan, node: Node, { episode, report }: History): Diagnosis {
    const { items } = scan.vocabulary;
    const percent = (share: number) => `${Number((100 * share).toPrecision(2))}%`;
    const { errors = 0, items: all = 0, usual = 0, first = [], finding } = episode ?? {};
    const isOfItems = this.role === 'rejected';
    const amount = isOfItems ? `${formatCount(errors)} of ${formatCount(all)}` : counted(errors, 'error');
    const latest = report && report.time >= (finding?.onset.earliest ?? 0) - CLOCK_SLACK ? report : undefined;
    const share = { field: `share of ${items}`, before: percent(usual), after: percent(errors / all) };
    return {
      kind: 'rejecting',
      root: named(node),
      headline: isOfItems ? `began to send ${items} to error` : 'began to report errors',
      detail: [amount, latest?.message].filter(Boolean).join('; '),
      evidence: [
        ...first,
        ...(isOfItems ? [{ ...named(node), ...share, time: scan.time, basis: 'inferred' as const }] : []),
        ...(latest ? [reportEvidence(scan, latest)] : []),
      ],
      factors: [FACTORS.reported],
      notCaptured: latest ? [] : ['The errors are counted, but none of them is in the captures.'],
      place: placeOf(node),
      severity: errors >= NEARLY_ALL * all ? 'critical' : 'major',
    };
  }
}
