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
export const MISHAPS = ['outage', 'restart', 'break', 'error', 'fault', 'rejected'] as const;
export type Mishap = (typeof MISHAPS)[number];

export interface NodeMishaps {
  entity: EntityId;
  counts: Record<Mishap, number>;
  /** Those that lie too close to be drawn apart are one mark, at the time of the first. */
  marks: { mishap: Mishap; time: Millis; count: number }[];
  last: Pick<TraceEvent, 'time' | 'entity' | 'summary'>;
}

/** By metric, of those that a node reports. A counter gives its rate, or null while that is unknown. */
export type ParameterValues = Record<string, number | null>;

export interface DiagnosticsApi {
  /** The vocabulary's parameters, for each node. */
  parameters(request: { trace: string; time: Millis }): Record<EntityId, ParameterValues>;
  history(request: { trace: string; entity: EntityId }): History;
  /** Of links that are not up at `time`. */
  linkOutages(request: { trace: string; links: EntityId[]; time: Millis }): Record<EntityId, LinkOutage>;
  /** Over the whole trace, for each node that had any. The node with most restarts and outages comes first. */
  mishaps(request: { trace: string }): NodeMishaps[];
  /** The names of the metrics that nodes and links, or their parts, report at `time`. */
  flowMetrics(request: { trace: string; time: Millis }): string[];
  /**
   * One figure for each node, link and host that has a fresh one: the sum of a counter's rates, or the highest value of
   * a gauge, over its outermost parts that report one of `metrics`.
   */
  readings(request: { trace: string; time: Millis; metrics: string[] }): Record<EntityId, number>;
}
