import type { Health } from '../model/health.ts';
import type { Named } from '../model/incidents.ts';
import type { EntityId } from '../model/snapshot.ts';
import type { Role } from '../model/vocabulary.ts';
import type { Millis } from '../text/time.ts';
import type { ApiRequest } from './api.ts';

export type Moment = ApiRequest<'compare'>['before'];

/** One field of a subject, or of the part of it that `entity` names. */
export type FieldChange = Named & { field: string } & (
    | { type: 'attribute' | 'presence'; before: string | null; after: string | null }
    /** `count` is a counter of errors, each of which is news. */
    | { type: 'rate' | 'gauge' | 'count'; before: number; after: number; unit?: string }
  );

/** All that differs in one job, node, link, host or service. It is named as on the later side, if it is there. */
export interface Difference extends Named {
  kind: string;
  role: Role | null;
  /** Null on the side that lacks it. Across traces the two sides have different ids. */
  before: (Named & Health) | null;
  after: (Named & Health) | null;
  /** The headline of an incident that it is the cause of on one side only. */
  cause: string | null;
  /** Items per second through a node, if that moved. */
  flow: { before: number; after: number } | null;
  /** The most telling first. */
  changes: FieldChange[];
}

export interface Comparison {
  /** With the times of the snapshots that were used. */
  before: Moment;
  after: Moment;
  /** Causes first, then states, arrivals and departures, conditions, rates and gauges, and other attributes. */
  differences: Difference[];
  /** How many subjects are alike on both sides. */
  alike: number;
  /** The kinds that were captured on one side only. */
  notCompared: string[];
}

/** Items counted while the trace looked on. Null where no counter gave a fresh value. */
export interface Totals {
  in: number | null;
  out: number | null;
  dropped: number | null;
  /** Only of a group that runs repeatedly, whose totals are the system's own for the whole run. */
  errors?: number | null;
  batches?: number | null;
  /** The mean of its last batches. */
  batchTime?: Millis | null;
}

interface Stretch {
  /** The first snapshot that shows it. */
  start: Millis;
  /** The first snapshot that shows it over; null if it lasts to the end of the trace. */
  end: Millis | null;
  /** It was under way when the trace began. */
  beganEarlier: boolean;
}

/** One process of a node. */
export interface Launch extends Stretch {
  id: string | null;
  host: string | null;
  /** The last that it was seen in. */
  state: string | null;
  /** In the system's own words, where it gave any. */
  ending: string | null;
}

export interface Run extends Named, Stretch {
  /** From 1, among the runs of its group in this trace. */
  number: number;
  /** What it failed with. */
  error: string | null;
  application: string | null;
  submitted: Millis | null;
  /** Each state in turn. A null state is its departure. */
  lifecycle: { time: Millis; state: string | null }[];
  nodes: number;
  restarts: number;
  incidents: number;
}

export interface RunSummary extends Run {
  /** In from its sources and from other jobs; out to its sinks and to other jobs. */
  totals: Totals;
  launches: (Named & Launch & { number: number; totals: Totals })[];
}

export const EXPORT_ENDINGS = { html: 'html', markdown: 'md', csv: 'csv', trace: 'hwtrace' } as const;

export type Export = ApiRequest<'startExport'>['what'];
