import { sameAttributes } from '../../model/builder.ts';
import type { EntityState } from '../../model/entity-state.ts';
import type { Tone, TraceEvent } from '../../model/events.ts';
import { healthOf } from '../../model/health.ts';
import { REPORT_TIME, reportIn } from '../../model/reports.ts';
import type { Attributes } from '../../model/snapshot.ts';
import { own, type Status, statusOf, type Vocabulary } from '../../model/vocabulary.ts';
import type { Millis } from '../../text/time.ts';
import type { Catalog } from './catalog.ts';

/** An event before it has its place in the log. */
export type Change = Pick<TraceEvent, 'entity' | 'kind' | 'summary' | 'tone'> &
  Partial<Pick<TraceEvent, 'field' | 'before' | 'after' | 'name' | 'members' | 'earliest' | 'latest'>> & {
    /** Changes that share this and follow each other at once are a blip. */
    blipKey?: string;
    /** Needed to replay the state, but no news: a condition that only gives way to something worse. */
    hidden?: boolean;
    /** It departs, and another arrives under its id. */
    makesWay?: true;
  };

const TONES: Record<Status, Tone> = {
  up: 'recovery',
  new: 'info',
  starting: 'warning',
  degraded: 'warning',
  stopped: 'error',
  failed: 'error',
  unknown: 'error',
};

/** Finds arrivals, departures and changed attributes. */
export class Differ {
  private readonly vocabulary: Vocabulary;
  private readonly catalog: Catalog;

  constructor(vocabulary: Vocabulary, catalog: Catalog) {
    this.vocabulary = vocabulary;
    this.catalog = catalog;
  }

  compare(before: readonly EntityState[], after: readonly EntityState[], into: Change[]): void {
    let aligned = before.length === after.length;
    for (let index = 0; aligned && index < after.length; index++)
      aligned = before[index]!.entity === after[index]!.entity;
    if (aligned) {
      for (let index = 0; index < after.length; index++) this.compareOne(before[index], after[index]!, into);
      return;
    }
    const remaining = new Map(before.map((state) => [state.entity, state]));
    for (const state of after) {
      this.compareOne(remaining.get(state.entity), state, into);
      remaining.delete(state.entity);
    }
    for (const state of remaining.values()) into.push(this.told(state, presence(state, 'departed')));
  }

  private compareOne(earlier: EntityState | undefined, state: EntityState, into: Change[]): void {
    const isAnother = earlier && this.isAnotherRun(earlier, state);
    if (isAnother)
      into.push({ ...presence(earlier, 'departed'), name: this.catalog.nameOf(earlier.entity), makesWay: true });
    if (!earlier || isAnother) {
      this.catalog.add(state, isAnother);
      into.push(this.told(state, this.arrival(state)));
      return;
    }
    if (earlier === state) return;
    const widened = (!earlier.stated && !!state.stated) || (!earlier.measured && !!state.measured);
    const count = into.length;
    if (earlier.attributes !== state.attributes) this.compareAttributes(earlier.attributes, state, widened, into);
    // It may have been out of sight for a while.
    for (let at = count; at < into.length; at++) into[at]!.earliest ??= knownUntil(earlier);
    if (!state.hasSameUnder(earlier)) this.compare(earlier.children, state.children, into);
  }

  /** `widened` says that the later capture looks at more, so that an attribute which appears is no change. */
  compareAttributes(before: Attributes, state: EntityState, widened: boolean, into: Change[]): void {
    if (sameAttributes(before, state.attributes)) return;
    for (const field of new Set([...Object.keys(before), ...Object.keys(state.attributes)])) {
      const [was, is] = [own(before, field) ?? null, own(state.attributes, field) ?? null];
      if (was !== is && !(widened && was === null))
        into.push(this.told(state, this.change(state, before, field, was, is)));
    }
  }

  /** That something appeared would read as good news, where it is down already. */
  private arrival(state: EntityState): Change {
    const change = presence(state, 'arrived');
    const { level, label } = healthOf(this.vocabulary, state.kind, { attributes: state.attributes, conditions: [] });
    return level === 'error' ? { ...change, summary: `${change.summary} as ${label}` } : change;
  }

  /** Ids begin again when an instance is restarted, so only the submit time tells two jobs apart. */
  private isAnotherRun({ attributes: before }: EntityState, { attributes }: EntityState): boolean {
    const { submitted } = this.vocabulary.fields;
    return (
      before !== attributes &&
      !!before[submitted] &&
      !!attributes[submitted] &&
      before[submitted] !== attributes[submitted]
    );
  }

  private told({ kind, attributes }: EntityState, change: Change): Change {
    const meaning = own(this.vocabulary.kinds, kind);
    // A node's workers start and stop with it, and there may be hundreds.
    if (meaning?.isParallel) return { ...change, hidden: statusOf(this.vocabulary, kind, attributes) !== 'failed' };
    // They are read later than their node.
    if (meaning?.role === 'stage') return { ...change, hidden: true };
    if (meaning?.repeatsGroupState && change.field === this.vocabulary.fields.state)
      return { ...change, hidden: statusOf(this.vocabulary, kind, attributes) !== 'failed' };
    if (meaning?.role !== 'report') return change;
    // All the changes that one occurrence makes to its report are one piece of news.
    if (change.kind !== 'arrived' && change.field !== REPORT_TIME)
      return { ...change, summary: change.field ? `${change.field} changed` : change.summary, hidden: true };
    const { time, message, part } = reportIn(attributes);
    const summary = part ? `${message} (${part})` : message;
    return { ...change, summary, tone: meaning.isFatal ? 'error' : 'warning', earliest: time, latest: time };
  }

  private change(
    { entity, kind, attributes }: EntityState,
    earlier: Attributes,
    field: string,
    before: string | null,
    after: string | null,
  ): Change {
    const { fields, reasons } = this.vocabulary;
    const summary = `${field} ${before ?? '(none)'} → ${after ?? '(none)'}`;
    const change: Change = { entity, kind: 'changed', summary, tone: 'info', field, before, after };
    if (field === fields.stale) return { ...change, blipKey: `${entity} ${field}` };
    const status = field === fields.state ? statusOf(this.vocabulary, kind, attributes) : undefined;
    if (!status) return change;
    const { sign, level } = healthOf(this.vocabulary, kind, { attributes, conditions: [] });
    // A link that tries to connect again is as broken as one that has given up.
    if (sign === 'broken' && statusOf(this.vocabulary, kind, earlier) === 'up')
      return { ...change, tone: level === 'error' ? level : 'warning' };
    // An orderly end is no error, and a start after one, or a first start, is no recovery.
    const isCalm = (held: Attributes) => {
      const [status, reason] = [statusOf(this.vocabulary, kind, held), own(reasons, held[fields.reason])];
      return status === 'new' || (status === 'stopped' && (reason === 'finished' || reason === 'idle'));
    };
    return isCalm(status === 'up' ? earlier : attributes) ? change : { ...change, tone: TONES[status] };
  }
}

/** The last time at which its state is known to have held. One that is captured on change holds until the next. */
export function knownUntil({ stated, observedAt }: EntityState): Millis {
  return stated && !stated.scope.onChange ? stated.time : observedAt;
}

function presence(state: EntityState, kind: 'arrived' | 'departed'): Change {
  const members = Object.fromEntries(state.subtree().map(({ entity, attributes }) => [entity, attributes]));
  return {
    entity: state.entity,
    kind,
    summary: kind === 'arrived' ? 'appeared' : 'disappeared',
    tone: 'info',
    members,
  };
}
