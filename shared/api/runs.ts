import { metricNames } from '../model/metrics.ts';
import type { Run } from '../model/runs.ts';
import type { MetricRole, Vocabulary } from '../model/vocabulary.ts';
import type { Millis } from '../text/time.ts';

export const TOTALS = {
  in: { title: 'In', role: 'tuplesIn' },
  out: { title: 'Out', role: 'tuplesOut' },
  dropped: { title: 'Dropped', role: 'dropped' },
  errors: { title: 'Errors', role: 'rejected' },
  batches: { title: 'Batches', role: 'batches' },
  /** No count: the mean of its last batches, in milliseconds. */
  batchTime: { title: 'ms/batch', role: 'batchTime' },
} as const satisfies Record<string, { title: string; role: MetricRole }>;

/** What a run counted while the trace looked on. Null where no counter gave a value. */
export type Totals = Record<keyof typeof TOTALS, number | null>;

export interface GroupRun extends Run {
  /** What it failed with. */
  error: string | null;
  application: string | null;
  submitted: Millis | null;
  nodes: number;
  /** Of its nodes. Where they fail together, they restart together, and that counts once. */
  restarts: number;
  incidents: number;
}

export interface RunSummary extends GroupRun {
  /** In from its sources and from other jobs; out to its sinks and to other jobs. */
  totals: Totals;
  /** Some runs of its nodes were never measured, so `totals` lack all that those counted. */
  isPartial: boolean;
  /** The runs of its nodes. */
  launches: (Run & { totals: Totals })[];
}

/** Those that the system has a metric for. */
export function totalsShown(vocabulary: Vocabulary): { key: keyof Totals; title: string }[] {
  return (Object.keys(TOTALS) as (keyof Totals)[])
    .filter((key) => metricNames(vocabulary)(TOTALS[key].role).length > 0)
    .map((key) => ({ key, title: TOTALS[key].title }));
}

/** The last state in which a run was seen, and whether it has left since. */
export function statesOf({ state, outcome, lifecycle }: Run): string {
  const isGone = outcome === 'gone' || lifecycle.at(-1)?.state === null;
  return [state ?? 'present', ...(isGone ? ['gone'] : [])].join(', then ');
}
