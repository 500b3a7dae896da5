import type { Condition, Tone } from '../../model/events.ts';
import type { EntityId } from '../../model/snapshot.ts';
import { formatCount, formatRate, formatShare, maxBy } from '../../text/numbers.ts';
import type { Change } from './changes.ts';
import { type FlowGraph, isUp, type Link, type Node } from './graph.ts';
import { NOTICE_LAG } from './lags.ts';
import { queueFill } from './metric-reader.ts';
import { isBacklogged, isDropping, isSaturated } from './pressure.ts';
import type { Thresholds } from './thresholds.ts';

/** A node is slowed below the first share of its usual rate, and stays so until the second. */
const SLOWED_SHARES = [0.5, 0.7] as const;

const WORDS: Record<Condition, { begins: string; ends: string; tone: Tone }> = {
  congested: { begins: 'congested', ends: 'no longer congested', tone: 'warning' },
  stalled: { begins: 'stalled', ends: 'no longer stalled', tone: 'warning' },
  slowed: { begins: 'slowed', ends: 'no longer slowed', tone: 'warning' },
  backlogged: { begins: 'queue filled', ends: 'queue drained', tone: 'warning' },
  saturated: { begins: 'ran short of idle time', ends: 'has idle time again', tone: 'warning' },
  dropping: { begins: 'began dropping', ends: 'stopped dropping', tone: 'error' },
  finished: { begins: 'finished: saw the end of its stream', ends: 'began a new stream', tone: 'info' },
};

const isSlow = (condition: Condition) => condition === 'slowed' || condition === 'stalled';

type Measure = Pick<Change, 'field' | 'before' | 'after'>;

/** Reads conditions from the flow graph, and says which began and ended. */
export class ConditionTracker {
  private readonly thresholds: Thresholds;
  private readonly congested = new WeakSet<Link>();
  /** The usual rate when it slowed or stalled. What is usual may since have followed it down. */
  private readonly slowedFrom = new WeakMap<Node, number>();

  constructor(thresholds: Thresholds) {
    this.thresholds = thresholds;
  }

  /** `resting` holds the nodes that are idle in the ordinary course of things. */
  update(graph: FlowGraph, resting: ReadonlySet<Node>, into: Change[]): void {
    for (const node of graph.nodes.values()) {
      if (node.measured || !isUp(node)) this.updateNode(node, resting.has(node), into);
      for (const link of node.outbound) this.updateLink(link, into);
    }
  }

  private updateNode(node: Node, resting: boolean, into: Change[]): void {
    const was = node.conditions;
    const is = isUp(node) ? this.conditionsOf(node, resting) : [];
    if (was.length + is.length > 0) this.tellChanges(node, was, is, into);
  }

  private tellChanges(node: Node, was: readonly Condition[], is: Condition[], into: Change[]): void {
    node.conditions = is;
    for (const condition of was) {
      if (is.includes(condition)) continue;
      const ended = change(node.entity, condition, false, measure(node, condition, false));
      const isLow =
        Math.max(node.work.rate ?? 0, node.work.usual ?? 0) < SLOWED_SHARES[1] * (this.slowedFrom.get(node) ?? 0);
      if (isLow && isUp(node) && isSlow(condition) && !is.some(isSlow)) {
        const summary = ended.summary.replace(WORDS[condition].ends, 'stays at the lower rate');
        into.push({ ...ended, summary, tone: 'info', blipKey: undefined });
        continue;
      }
      // Giving way to something else is no recovery.
      const givesWay = !isUp(node) || (condition === 'slowed' && is.includes('stalled'));
      into.push(givesWay || is.includes('slowed') ? { ...ended, tone: 'info', hidden: givesWay } : ended);
    }
    for (const condition of is) {
      if (was.includes(condition)) continue;
      const began = change(node.entity, condition, true, measure(node, condition, true));
      if (isSlow(condition) && !was.some(isSlow)) this.slowedFrom.set(node, node.work.usual ?? 0);
      const stamp = condition === 'stalled' ? node.intake.movedAt : null;
      into.push(stamp === null ? began : { ...began, earliest: stamp - node.intake.moveLag, latest: stamp });
    }
  }

  private conditionsOf(node: Node, resting: boolean): Condition[] {
    const { work, conditions: was } = node;
    const is: Condition[] = [];
    if (node.finished) return ['finished'];
    if (isBacklogged(node, this.thresholds)) is.push('backlogged');
    if (isSaturated(node, this.thresholds)) is.push('saturated');
    if (isDropping(node, this.thresholds)) is.push('dropping');
    if (resting || !isUp(node.group)) return is;
    const shouldFlow = work.usual === null ? node.pressured || node.blocked || node.involved : work.usual > 0;
    if (work.rate === null) {
      for (const condition of ['stalled', 'slowed'] as const) if (was.includes(condition)) is.push(condition);
    } else if (work.rate === 0 && shouldFlow) is.push('stalled');
    else if ((work.ratio ?? 1) < SLOWED_SHARES[was.includes('slowed') ? 1 : 0]) is.push('slowed');
    return is;
  }

  private updateLink(link: Link, into: Change[]): void {
    const { congestion, breaks } = link;
    if (link.congested !== this.congested.has(link)) {
      const healthy = link.congested && congestion ? link.trails[congestion.name]?.healthy : null;
      const before = healthy?.toString() ?? null;
      const measured =
        congestion && isUp(link) ? { field: congestion.name, before, after: String(congestion.value) } : {};
      const changed = change(link.entity, 'congested', link.congested, measured);
      const isLeftOver = !link.congested && (!isUp(link) || link.offered.rate === 0);
      into.push(
        isLeftOver
          ? { ...changed, summary: 'no longer congested: nothing is being sent', tone: 'info', hidden: !isUp(link) }
          : changed,
      );
      if (!this.congested.delete(link)) this.congested.add(link);
    }
    if (link.interrupted && breaks.delta > 0 && isUp(link) && link.upSince !== link.seenAt) {
      const [before, after] = [String(breaks.count! - breaks.delta), String(breaks.count)];
      const summary = `broke and reconnected (inferred): ${breaks.field} ${before} → ${after}`;
      const narrowed =
        breaks.delta === 1 && breaks.movedAt ? { earliest: breaks.movedAt - NOTICE_LAG, latest: breaks.movedAt } : {};
      into.push({
        entity: link.entity,
        kind: 'reconnected',
        summary,
        tone: 'warning',
        field: breaks.field,
        before,
        after,
        ...narrowed,
      });
    }
  }
}

function measure({ work, dropped, steps, idle }: Node, condition: Condition, begins: boolean): Measure {
  if (condition === 'saturated')
    return idle[0] ? { field: idle[0].name, before: null, after: formatShare(idle[0].value) } : {};
  if (condition === 'backlogged') {
    const queued = maxBy(steps, queueFill)?.queue?.queued;
    return queued ? { field: queued.name, before: null, after: formatCount(queued.value) } : {};
  }
  const meter = condition === 'dropping' ? dropped : work;
  if (condition === 'finished' || meter.rate === null) return {};
  const before = begins && meter.usual !== null ? formatRate(meter.usual) : null;
  return {
    field: `rate of ${meter.field}${meter === work && dropped.rate ? ', less drops' : ''}`,
    before,
    after: formatRate(meter.rate),
  };
}

function change(entity: EntityId, condition: Condition, begins: boolean, measured: Measure): Change {
  const words = WORDS[condition];
  const { field, before, after } = measured;
  const shown = field ? `: ${field} ${before ? `${before} → ` : ''}${after}` : '';
  return {
    entity,
    kind: begins ? condition : `${condition}-ended`,
    summary: (begins ? words.begins : words.ends) + shown,
    tone: begins || words.tone === 'info' ? words.tone : 'recovery',
    blipKey: `${entity} ${condition}`,
    ...measured,
  };
}
