import { Counter, UNREAD } from '../../../shared/model/counters.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import type { Run } from '../../../shared/model/runs.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { MetricRole } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { type Column, columnsOf } from '../metrics/series.ts';
import type { RunTree } from './runs.ts';

export interface Source {
  entity: EntityId;
  role: MetricRole;
}

/** For each of `sources`, which lie under one node or group, the first metric of its role that it ever has. */
export function columnsByRole(trace: Trace, sources: Source[], trees: RunTree[]): (Column | undefined)[] {
  const names = metricNames(trace.vocabulary);
  const wanted = sources.flatMap(({ entity, role }) => names(role).map((name) => ({ entity, name })));
  const last = trees.at(-1)?.run.lifecycle.at(-1);
  const columns = columnsOf(trace, wanted, trees[0]?.run.start, last?.state === null ? last.time : undefined);
  return sources.map(({ role }) =>
    columns.splice(0, names(role).length).find(({ values }) => values.some((value) => !Number.isNaN(value))),
  );
}

/**
 * Tells what each reading of a counter added, and to which run of `holder`: its node or its group. `trees` are all the
 * runs of that group.
 */
export function eachRise(
  trace: Trace,
  column: Column,
  holder: EntityId,
  trees: RunTree[],
  take: (run: Run, rise: number, time: Millis) => void,
): void {
  const { times, values, collected, stale } = column;
  const runs = trees.flatMap((tree) =>
    (tree.nodes.get(holder) ?? (tree.run.entity === holder ? [tree.run] : [])).map((run, index) => ({
      run,
      tree,
      isFirst: index === 0,
    })),
  );
  const counter = new Counter();
  let [next, previous, excess] = [0, undefined as Run | undefined, 0];
  for (let at = 0; at < times.length; at++) {
    const time = times[at]!;
    for (; next < runs.length && runs[next]!.run.start <= time; next++) {
      const { run, isFirst } = runs[next]!;
      if (next > 0 || !run.beganEarlier) counter.restart(isFirst);
    }
    if (next === 0) continue;
    const { run, tree } = runs[next - 1]!;
    const isRead = !Number.isNaN(values[at]) && values[at] !== UNREAD;
    // Of what was measured only once, or only after its end, the system's own count is all that there is to tell.
    const hasEnded = tree.run.state !== null && time >= (tree.run.end ?? Number.NaN);
    if (isRead && !previous && (times.length === 1 || hasEnded)) counter.restart(true);
    counter.take(values[at]!, collected[at]!, time, stale[at]);
    if (!isRead) continue;
    const lost = roundedOff(trace, column, at);
    const rise = counter.rise ? counter.rise + lost - excess : 0;
    if (counter.rise || !previous) excess = lost;
    if (!counter.isLate || !previous) previous = stale[at] && !rise && previous ? previous : run;
    if (!stale[at] || rise) take(previous, rise, time);
  }
}

/** What a double lacks of a reading beyond 2^53. */
function roundedOff(trace: Trace, { entity, name, times, values }: Column, at: number): number {
  if (Math.abs(values[at]!) <= Number.MAX_SAFE_INTEGER) return 0;
  const state = trace.reader.worldAt(times[at]!).get(entity);
  const exact = state?.metrics().find(({ series }) => series.name === name)?.value;
  return typeof exact === 'bigint' ? Number(exact - BigInt(values[at]!)) : 0;
}
