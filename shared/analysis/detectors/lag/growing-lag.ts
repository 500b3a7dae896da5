import type { EntityState } from '../../../model/entity-state.ts';
import { etaOf, type ReportedLag, readSoFar, reportedLag } from '../../../model/lag.ts';
import type { EntityId } from '../../../model/snapshot.ts';
import { own, roleOf } from '../../../model/vocabulary.ts';
import { formatCount, maxBy } from '../../../text/numbers.ts';
import { duration, type Millis, SECOND } from '../../../text/time.ts';
import { confirmSeries, likelihoodOf, noteEnd, type Recurrence } from '../../habits/recurrence.ts';
import type { Instance } from '../../habits/schedules.ts';
import type { Node } from '../../signals/graph.ts';
import { lagReportedBy } from '../../signals/probes.ts';
import { readsFromOutside } from '../../signals/sources.ts';
import { FACTORS } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, named, originOf, placeOf, type Scan } from '../finding.ts';
import { withDoubt } from '../surprise.ts';

/** Of the time for which it must grow, that it must have fallen behind by. Less is the slack of fetches and commits. */
const BEHIND_SHARE = 0.2;
/** Where the rate of input is unknown. */
const FEWEST_BEHIND = 1000;
/** A rise is over once this share of it has been worked off. */
const DRAINED_SHARE = 0.5;
/** Nothing else follows the catching up of a consumer that is no node, so its incident lasts until then. */
const CAUGHT_UP_SHARE = 0.9;
const FEWEST_HIGHS = 3;
/** An incident stays open for this many of its lengths, in case a repeat shows it to be a habit. */
const WAIT_FOR_REPEAT = 3;

/** A source, or a consumer that is no node. */
interface Reader {
  state: EntityState;
  node?: Node;
}

interface Point {
  time: Millis;
  lag: ReportedLag['value'];
  read: number | undefined;
  /** The lag of each part, by name. */
  parts: Map<string, number>;
}

interface History {
  since: Millis;
  last: Point;
  rises: Recurrence;
  /** The present rise: its foot, its first capture and its highest. */
  foot: Point;
  first: Millis | null;
  peak: Point;
  highs: number;
  finding: Finding | undefined;
}

/** Lag that keeps growing while nothing else is wrong. */
export class LagDetector implements Detector {
  readonly needs: Detector['needs'] = ['inputLag'];
  private readonly histories = new Map<EntityId, History>();

  scan(scan: Scan): void {
    const readers = readersIn(scan);
    for (const reader of readers) {
      const { state, node } = reader;
      const history = this.histories.get(state.entity);
      const time = state.measured?.time ?? 0;
      const isFresh = node ? node.measured : time > (history?.last.time ?? 0);
      const lag = isFresh && (node ? lagReportedBy(scan.vocabulary, node) : reportedLag(scan.vocabulary, state));
      if (lag) this.follow(scan, reader, lag, time);
      else if (history?.finding?.activeAt === scan.graph.previous && scan.time - history.last.time < lengthNeeded(scan))
        renew(scan, reader, history.finding);
    }
    const present = new Set(readers.map(({ state }) => state.entity));
    for (const entity of this.histories.keys()) if (!present.has(entity)) this.histories.delete(entity);
  }

  private follow(scan: Scan, reader: Reader, lag: ReportedLag, time: Millis): void {
    const parts = new Map(lag.parts.map(({ state, name, value }) => [`${state.entity} ${name}`, value]));
    const now = { time, lag: lag.value, read: readSoFar(scan.vocabulary, reader.state), parts };
    const fresh = { foot: now, first: null, peak: now, highs: 0, finding: undefined };
    const history = this.histories.get(reader.state.entity) ?? {
      since: time,
      last: now,
      rises: { notable: [] },
      ...fresh,
    };
    this.histories.set(reader.state.entity, history);
    const { foot, peak, finding, last } = history;
    history.last = now;
    const cause = causeOf(scan, reader, finding);
    if (cause) {
      finding?.supersede(scan.time, `It fell behind because of ${cause.diagnosis.root.name}.`, cause);
      Object.assign(history, fresh);
    } else if (now.lag > peak.lag) {
      Object.assign(history, { peak: now, first: history.first ?? time, highs: history.highs + 1 });
      judge(scan, reader, history, lag);
    } else if (
      now.lag <=
      peak.lag - (finding && !reader.node ? CAUGHT_UP_SHARE : DRAINED_SHARE) * (peak.lag - foot.lag)
    ) {
      endRise(scan, history);
      Object.assign(history, fresh);
    } else if (finding?.isOpen) renew(scan, reader, finding);
    else if (time - peak.time >= lengthNeeded(scan)) Object.assign(history, fresh);
    if (reader.node) return;
    if (history.finding) account(history.finding, history, last, null);
    else if (finding) account(finding, { foot, peak, last: now }, last, time);
  }
}

/** The toll and the lag of a consumer that is no node, from its reports alone. */
function account(
  finding: Finding,
  rise: Pick<History, 'foot' | 'peak' | 'last'>,
  before: Point,
  caughtUp: Millis | null,
) {
  const { foot, peak, last } = rise;
  const owed = caughtUp === null ? last.lag - foot.lag : 0;
  const [seconds, grown] = [secondsBehind(rise), peak.lag - foot.lag];
  const pointOf = ({ time, lag }: Point) => ({ time, behind: lag });
  finding.toll = { dropped: null, lost: 0, delayed: grown - owed, owed };
  finding.lags = [
    {
      ...finding.diagnosis.root,
      ...pointOf(peak),
      seconds: seconds && Math.round((seconds * peak.lag) / grown),
      basis: 'observed',
      caughtUp,
      eta: caughtUp === null ? etaOf(pointOf(before), pointOf(last)) : null,
      curve: { times: [], values: [] },
    },
  ];
}

const lengthNeeded = ({ thresholds }: Scan) => thresholds.growingLagSeconds * SECOND;

function readersIn({ graph, vocabulary }: Scan): Reader[] {
  const consumers = [...graph.groups.values()]
    .flatMap(({ state }) => (state.parent === null ? state.children : []))
    .filter(({ kind }) => roleOf(vocabulary, kind) === 'service');
  return [
    ...graph.flowNodes.filter(readsFromOutside).map((node) => ({ state: node.state, node })),
    ...consumers.map((state) => ({ state })),
  ];
}

/** The incident that holds it up or, for a consumer that is no node, one that has taken parts offline. */
function causeOf(
  { explained, holds, harms, findings }: Scan,
  { node }: Reader,
  own: Finding | undefined,
): Finding | undefined {
  const causes = node
    ? [
        explained.get(node),
        holds.get(node)?.finding,
        ...findings.filter((each) => each.isOpen && !each.hasEnded && originOf(each.diagnosis) === node.entity),
      ]
    : [...harms].flatMap(([finding, all]) => (all.some(({ effect }) => effect === 'offline') ? finding : []));
  return causes.find((cause) => cause?.confirmed && cause !== own && !cause.habitual && !cause.diagnosis.routine);
}

function instanceOf({ graph }: Scan, { foot, peak, since }: History): Instance {
  return { start: foot.time, length: peak.time - foot.time, since, accuracy: graph.interval, precedents: 1 };
}

/** By how many seconds of its input it has fallen behind. Null if what it read is unknown. */
function secondsBehind({ foot, peak }: Pick<History, 'foot' | 'peak'>): number | null {
  const [grown, read] = [peak.lag - foot.lag, (peak.read ?? Number.NaN) - (foot.read ?? Number.NaN)];
  return read >= 0 ? (grown * (peak.time - foot.time)) / SECOND / (read + grown) : null;
}

function isNotable(scan: Scan, history: History): boolean {
  const [seconds, grown] = [secondsBehind(history), history.peak.lag - history.foot.lag];
  const { growingLagSeconds, missedItems } = scan.thresholds;
  return seconds === null
    ? grown >= FEWEST_BEHIND
    : seconds >= BEHIND_SHARE * growingLagSeconds && grown >= missedItems;
}

function judge(scan: Scan, reader: Reader, history: History, lag: ReportedLag): void {
  const rise = instanceOf(scan, history);
  if (!history.finding?.isOpen) {
    if (rise.length < lengthNeeded(scan) || history.highs < FEWEST_HIGHS || !isNotable(scan, history)) return;
    const likelihood = likelihoodOf(history.rises, rise);
    confirmSeries(history.rises, rise);
    if (likelihood === 'habit') return;
    const earliest = rise.start === rise.since ? null : rise.start;
    history.finding = scan.open(diagnose(scan, reader, history, lag), { earliest, latest: history.first! });
    history.finding.start = history.first!;
  }
  const { finding } = history;
  const learning = scan.thresholds.learningSeconds * SECOND;
  const isEarly = rise.start - rise.since < learning && rise.length < 2 * learning;
  const doubt = isEarly ? 'Little of its past is known, so it may be a consumer that works in batches.' : undefined;
  finding.diagnosis = withDoubt(finding, diagnose(scan, reader, history, lag), doubt);
  finding.confirm();
  renew(scan, reader, finding);
}

function renew({ time }: Scan, { node }: Reader, finding: Finding): void {
  finding.renew(time, ...(node ? [{ type: 'silent' as const, node }] : []));
}

function endRise(scan: Scan, history: History): void {
  const { finding, rises } = history;
  if (history.highs === 0 || !isNotable(scan, history)) return;
  const rise = instanceOf(scan, history);
  const occurrence = noteEnd(rises, rise, !!finding);
  if (finding) [finding.occurrence, finding.keepUntil] = [occurrence, scan.time + WAIT_FOR_REPEAT * rise.length];
}

function diagnose({ vocabulary }: Scan, { state, node }: Reader, history: History, lag: ReportedLag): Diagnosis {
  const { foot, peak } = history;
  const root = node
    ? named(node)
    : { entity: state.entity, name: `${own(vocabulary.kinds, state.kind)!.noun} ${state.key}` };
  const seconds = secondsBehind(history);
  const inTime = seconds === null ? '' : `, which is about ${duration(seconds * SECOND)} more of its input`;
  const before = (part: ReportedLag['parts'][number]) => foot.parts.get(`${part.state.entity} ${part.name}`);
  const worst = maxBy(lag.parts, (part) => part.value - (before(part) ?? 0))!;
  const change = (field: string, from: number | undefined, to: number) => ({
    ...root,
    field,
    before: from === undefined ? null : formatCount(from),
    after: formatCount(to),
    time: peak.time,
  });
  return {
    kind: 'lagging',
    root,
    headline: 'began to fall behind its input',
    detail: `${lag.name} grew from ${formatCount(foot.lag)} to ${formatCount(peak.lag)} in ${duration(peak.time - foot.time)}${inTime}`,
    evidence: [
      { ...change(worst.name, before(worst), worst.value), basis: 'observed' },
      ...(lag.parts.length > 1
        ? [{ ...change(`sum of ${lag.name}`, foot.lag, peak.lag), basis: 'inferred' as const }]
        : []),
    ],
    factors: [FACTORS.reported],
    notCaptured: ['The captures show no fault that holds it up. Its input may have outgrown it.'],
    place: node ? placeOf(node) : { hosts: [] },
    severity: 'major',
  };
}
