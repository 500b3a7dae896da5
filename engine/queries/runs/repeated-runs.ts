import type { Run, RunSummary, Totals } from '../../../shared/api/review.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import { REPORT_TIME } from '../../../shared/model/reports.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { type MetricRole, statusOf, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import type { EntityState } from '../../../shared/model/world.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { seriesOf } from '../metrics/series.ts';
import type { Standing } from './histories.ts';

/** The standings of one run, up to the start of the next. */
export interface Life {
  standings: Standing[];
  until: Millis;
}

export function isOver(vocabulary: Vocabulary, kind: string, { attributes }: Standing): boolean {
  const status = attributes ? statusOf(vocabulary, kind, attributes) : 'stopped';
  return status === 'stopped' || status === 'failed';
}

/** A group that runs repeatedly begins a run whenever it starts after it had ended. */
export function livesOf(vocabulary: Vocabulary, kind: string, standings: Standing[]): Life[] {
  const lives: Life[] = [];
  let wasOver = true;
  for (const standing of standings) {
    const ends = isOver(vocabulary, kind, standing);
    if (lives.length === 0 || (wasOver && !ends)) {
      if (lives.length > 0) lives.at(-1)!.until = standing.time - 1;
      lives.push({ standings: [], until: Number.MAX_SAFE_INTEGER });
    }
    lives.at(-1)!.standings.push(standing);
    wasOver = ends;
  }
  return lives;
}

/** When the metrics of each life were last collected. Those are the totals of that run. */
export function lastCounted(trace: Trace, group: EntityId, lives: Life[]): (Millis | undefined)[] {
  const metric = trace.vocabulary.fields.collected;
  const { times, values } = seriesOf(trace, { trace: trace.path, entity: group, metric });
  const counted = times.filter((_, index) => values[index] !== null && values[index] !== values[index - 1]);
  return lives.map(({ standings, until }) => counted.findLast((time) => time >= standings[0]!.time && time <= until));
}

/** The message of the fatal report that a life ended with. */
export function errorOf(trace: Trace, group: EntityId, { time }: Standing): string | null {
  const fatal = (trace.reader.worldAt(time).get(group)?.subtree() ?? [])
    .filter(({ kind }) => trace.vocabulary.kinds[kind]?.isFatal)
    .sort((a, b) => (a.attributes[REPORT_TIME] ?? '').localeCompare(b.attributes[REPORT_TIME] ?? ''));
  return fatal.at(-1)?.attributes.message ?? null;
}

export function summaryOf(trace: Trace, run: Run, nodes: CatalogEntry[], counted: Millis | undefined): RunSummary {
  const world = counted === undefined ? undefined : trace.reader.worldAt(counted);
  const names = metricNames(trace.vocabulary);
  const lastKnown = (entity: EntityId, metrics: readonly string[]) =>
    metrics
      .flatMap((metric) => seriesOf(trace, { trace: trace.path, entity, metric, from: run.start, to: counted }).values)
      .findLast((value) => value !== null && value >= 0) ?? null;
  const totalsOf = (state: EntityState | undefined): Totals => {
    const value = (role: MetricRole) => {
      const given = state?.value(names(role)) ?? null;
      return given !== null && given < 0 ? lastKnown(state!.entity, names(role)) : given;
    };
    return {
      in: value('tuplesIn'),
      out: value('tuplesOut'),
      dropped: value('dropped'),
      errors: value('rejected'),
      batches: value('batches'),
      batchTime: value('batchTime'),
    };
  };
  const { start, end, beganEarlier, number } = run;
  const atEnd = end === null ? undefined : trace.reader.worldAt(end);
  const launches = nodes.flatMap(({ entity, name, kind }) => {
    const attributes = atEnd?.get(entity)?.attributes ?? {};
    const hasFailed = statusOf(trace.vocabulary, kind, attributes) === 'failed';
    const ending = hasFailed ? attributes[trace.vocabulary.fields.state]! : null;
    const stretch = { start, end, beganEarlier, id: null, host: null, state: null, ending };
    const totals = totalsOf(world?.get(entity));
    return hasFailed || totals.out !== null ? [{ entity, name, number, ...stretch, totals }] : [];
  });
  return { ...run, totals: totalsOf(world?.get(run.entity)), launches };
}
