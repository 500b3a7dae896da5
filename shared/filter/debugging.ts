import type { EventKind } from '../model/events.ts';
import type { Named } from '../model/incidents.ts';
import type { EntityId } from '../model/snapshot.ts';
import type { Millis } from '../text/time.ts';

/** Just after event `seq` of `time`. A null `seq` is after all of them, and 0 before all of them. */
export interface Cursor {
  time: Millis;
  seq: number | null;
}

export type Breakpoint =
  /** Any event of the entity or of one under it. */
  | { on: 'entity'; entity: EntityId }
  | { on: 'event'; kind: EventKind }
  /** Where the filter becomes true for some entity. One with a word or a field of events hits at each event that it matches. */
  | { on: 'condition'; filter: string };

export interface HitQuery {
  breakpoints: Breakpoint[];
  /** A hit at this very place is passed over. */
  from: Cursor;
  direction: 'forward' | 'backward';
  /** Only hits of this entity and of all under it. */
  within?: EntityId;
  /** Whether events that are blips count. */
  blips?: boolean;
}

export interface Hit extends Cursor {
  /** Each with the index of its breakpoint. Several entities can meet a condition at the end of one capture. */
  causes: (Named & { breakpoint: number })[];
}

export type HitSearch =
  | { state: 'hit'; hit: Hit }
  /** Nothing as far as `resume`: ask again from there. */
  | { state: 'searching'; resume: Cursor }
  | { state: 'none' };

export interface WatchValue {
  /** Null when unknown. A number beyond 2^53 is a string. */
  value: string | number | boolean | null;
  /** Per second. */
  isRate: boolean;
  /** A bad expression leaves the others of the list working. */
  error: { message: string; start: number; end: number } | null;
}

export interface SearchResult {
  total: number;
  /** The first of them, parents before their children. */
  entities: (Named & { kind: string })[];
}
