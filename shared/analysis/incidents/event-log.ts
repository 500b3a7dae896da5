import type { TraceEvent } from '../../model/events.ts';
import type { EntityId } from '../../model/snapshot.ts';
import type { Vocabulary } from '../../model/vocabulary.ts';
import type { Millis } from '../../text/time.ts';
import type { Catalog } from '../signals/catalog.ts';
import type { Change } from '../signals/changes.ts';

export interface LoggedEvent extends TraceEvent {
  /** The node, link, host, service or job that the entity is part of. */
  subject: EntityId;
}

/** How far each subject is from a cause, and whether that cause is an incident. */
export type Distances = ReadonlyMap<EntityId, { depth: number; confirmed: boolean }>;

export interface ScopeChanges {
  changes: Change[];
  /** The capture of the same scope before this one. */
  previous: Millis;
  /** Which sort of capture it was, since a blip is over by the next of its own sort. */
  scope: string;
  /** The capture before was the first of its sort. */
  isSecond: boolean;
}

/** Puts changes in order and numbers them. */
export class EventLog {
  private readonly vocabulary: Vocabulary;
  private readonly catalog: Catalog;
  /** By scope: what began in the last capture and may turn out to be a blip. */
  private readonly justBegun = new Map<string, Map<string, number>>();
  private seq = 0;

  constructor(vocabulary: Vocabulary, catalog: Catalog) {
    this.vocabulary = vocabulary;
    this.catalog = catalog;
  }

  /** Returns the new events, and the numbers of earlier ones that they show to have been blips. */
  append(time: Millis, batches: ScopeChanges[], distances: Distances): { events: LoggedEvent[]; blips: number[] } {
    const entries = batches.flatMap((batch) =>
      batch.changes.map((change) => ({ change, batch, subject: this.catalog.subjectOf(change.entity) })),
    );
    const depthOf = (subject: EntityId) => distances.get(subject)?.depth ?? Number.MAX_SAFE_INTEGER;
    entries.sort(
      (a, b) =>
        this.stage(a.change) - this.stage(b.change) ||
        depthOf(a.subject) - depthOf(b.subject) ||
        this.rank(a.change) - this.rank(b.change),
    );

    const earlier = new Map(this.justBegun);
    for (const { scope } of batches) this.justBegun.set(scope, new Map());
    const blips: number[] = [];
    const events = entries.map(
      ({ change: { blipKey, hidden, makesWay: _, ...change }, batch, subject }): LoggedEvent => {
        const seq = ++this.seq;
        const harmless = blipKey !== undefined && !distances.get(subject)?.confirmed;
        const begins = !change.kind.endsWith('-ended') && change.after !== 'false';
        const began = harmless && !begins ? earlier.get(batch.scope)?.get(blipKey) : undefined;
        // The trace opened on it, so it may well have been a blip.
        const endsUnseen = harmless && !begins && batch.isSecond && change.kind === 'changed';
        if (began) blips.push(began);
        if (harmless && begins && !hidden) this.justBegun.get(batch.scope)!.set(blipKey, seq);
        const name = this.catalog.nameOf(change.entity);
        const unset = { field: null, before: null, after: null, members: null };
        return {
          seq,
          time,
          earliest: batch.previous,
          latest: time,
          name,
          ...unset,
          ...change,
          subject,
          blip: began !== undefined || !!hidden || endsUnseen,
        };
      },
    );
    return { events, blips };
  }

  /** The events that the next captures may yet show to be blips. */
  undecided(): number[] {
    return [...this.justBegun.values()].flatMap((begun) => [...begun.values()]);
  }

  /** An entity arrives before anything can happen to it, a report tells why things did, and what sums up others changes after them. */
  private stage({ kind, entity, field, makesWay }: Change): number {
    if (makesWay) return -1;
    const { role } = this.catalog.entries.get(entity)!;
    if (kind === 'arrived' || role === 'report') return 0;
    return role === 'root' || (role === 'group' && this.vocabulary.summaries.includes(field ?? '')) ? 2 : 1;
  }

  private rank({ kind, field }: Change): number {
    const { fields, summaries } = this.vocabulary;
    if (kind === 'departed') return 0;
    if (kind !== 'changed' && kind !== 'restarted') return 5;
    return summaries.includes(field ?? '') ? 4 : field === fields.state ? 1 : field === fields.reason ? 2 : 3;
  }
}
