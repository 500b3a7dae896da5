import type { Millis } from '../text/time.ts';
import type { Attributes, EntityId } from './snapshot.ts';

/** Something read from metrics that holds for a while. */
export type Condition =
  /** A link whose sender spends most of its time waiting on it. */
  | 'congested'
  /** A node that has stopped moving anything. */
  | 'stalled'
  /** A node that moves far less than it usually does. */
  | 'slowed'
  /** A node with a queue at least half full. */
  | 'backlogged'
  /** A node whose threads have little time to spare. */
  | 'saturated'
  /** A node that is shedding its input. */
  | 'dropping'
  /** A node that has seen the end of its data. */
  | 'finished';

export type EventKind =
  /** `field` went from `before` to `after`. */
  | 'changed'
  | 'arrived'
  | 'departed'
  /** A node was launched again. Also a change of `field`. */
  | 'restarted'
  /** A link of this output broke and was mended between two snapshots. */
  | 'reconnected'
  | Condition
  | `${Condition}-ended`;

export type Tone = 'error' | 'warning' | 'recovery' | 'info';

/** One change to one entity between two snapshots. Within one `time`, causes come first; that order is inferred. */
export interface TraceEvent {
  /** From 1, without holes. Not stable: it changes when the index is rebuilt. */
  seq: number;
  /** The snapshot that first showed it. */
  time: Millis;
  /** It happened between these two. */
  earliest: Millis;
  latest: Millis;
  entity: EntityId;
  name: string;
  kind: EventKind;
  /** What happened, without the entity's name: "state running → stopped". */
  summary: string;
  tone: Tone;
  /** The attribute (for `changed` and `restarted`) or the metric that shows it. Null stands for no value. */
  field: string | null;
  before: string | null;
  after: string | null;
  /** For `arrived` and `departed`: the attributes of the entity and of all that came or went with it. */
  members: Record<EntityId, Attributes> | null;
  /** Over by the next snapshot, and part of no incident. Hidden by default, but still applied when stepping. */
  blip: boolean;
}
