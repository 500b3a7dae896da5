import type { TraceEvent } from '../model/events.ts';
import type { Health } from '../model/health.ts';
import type { Root } from '../model/incidents.ts';
import type { EntityId } from '../model/snapshot.ts';
import type { Millis } from '../text/time.ts';

/** How an entity stood from one snapshot until the next phase. */
export interface Phase {
  start: Millis;
  health: Health;
  /** The system's word for why a node is not up. */
  reason: string | null;
  /** Tells one process of a node from the next. */
  launch: string | null;
}

export interface History {
  /** The first starts with the trace. Empty for an entity that the trace does not hold. */
  phases: Phase[];
  /** Breaks of a link that were mended between two snapshots. They are inferred from its output's counter. */
  unseenBreaks: Pick<TraceEvent, 'time' | 'earliest' | 'latest' | 'summary'>[];
}

export interface LinkOutage {
  /** The first snapshot of this outage. Null if the link has not been up since the trace began. */
  since: Millis | null;
  /** The likeliest, as Why gives it. */
  cause: Pick<Root, 'entity' | 'name' | 'headline'> | null;
}

/**
 * `break` counts for the sender of a link. `error` is any other event of that tone, such as the start of drops.
 * `rejected` and `fault` are read from the counters of those roles.
 */
export const ERROR_KINDS = ['outage', 'restart', 'break', 'error', 'fault', 'rejected'] as const;
export type ErrorKind = (typeof ERROR_KINDS)[number];

export interface NodeErrors {
  entity: EntityId;
  counts: Record<ErrorKind, number>;
  /** Those that lie too close to be drawn apart are one mark, at the time of the first. */
  marks: { kind: ErrorKind; time: Millis; count: number }[];
  last: Pick<TraceEvent, 'time' | 'entity' | 'summary'>;
}

/** By metric, of those that a node reports. A counter gives its rate, or null while that is unknown. */
export type ParameterValues = Record<string, number | null>;
