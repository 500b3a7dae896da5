import type { NodeErrors } from '../../../shared/api/diagnostics.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { sum } from '../../../shared/text/numbers.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { seriesOf } from '../metrics/series.ts';

type Mark = { node: EntityId; mishap: NodeErrors['marks'][number]['kind']; time: Millis; count: number };

const ROLES = { rejected: 'rejected', fault: 'faults' } as const;

/** How far each node's error counters rose in each `slot` of time. What they had counted before the trace is at its start. */
export function countedErrors(trace: Trace, slot: Millis): Mark[] {
  const names = metricNames(trace.vocabulary);
  if (names('rejected').length + names('faults').length === 0) return [];
  const nodes = trace.catalog().filter(({ role }) => role === 'node');
  const counted = nodes.flatMap(({ entity: node }) =>
    (['rejected', 'fault'] as const).flatMap((mishap) =>
      names(ROLES[mishap]).flatMap((metric) => risesOf(trace, node, metric).map((rise) => ({ node, mishap, ...rise }))),
    ),
  );
  const hasCount = new Set(counted.flatMap(({ node, mishap }) => (mishap === 'rejected' ? [node] : [])));
  const all = [...counted, ...capturedErrors(trace).filter(({ node }) => !hasCount.has(node))];
  const slots = Map.groupBy(all, ({ node, mishap, time }) => `${mishap} ${Math.floor(time / slot)} ${node}`);
  return [...slots.values()].map((marks) => ({ ...marks[0]!, count: sum(marks, ({ count }) => count) }));
}

/** A new run counts from zero. Its counter may have passed the old one by the time that it is read. */
function risesOf(trace: Trace, entity: EntityId, metric: string): { time: Millis; count: number }[] {
  const { times, values } = seriesOf(trace, { trace: trace.path, entity, metric });
  const starts = startsOf(trace, trace.entry(entity)!.parent!);
  let last = { time: 0, value: 0 };
  return values.flatMap((value, index) => {
    if (value === null) return [];
    const time = times[index]!;
    const isNew = value < last.value || (value > 0 && starts.some((start) => start > last.time && start <= time));
    const count = isNew ? value : value - last.value;
    last = { time, value };
    return count > 0 ? [{ time, count }] : [];
  });
}

function startsOf({ db, vocabulary }: Trace, group: EntityId): Millis[] {
  const starting = Object.values(vocabulary.kinds)
    .flatMap(({ role, states = {} }) => (role === 'group' ? Object.entries(states) : []))
    .flatMap(([state, status]) => (status === 'new' || status === 'up' ? [state] : []));
  return db
    .prepare<object, Millis>(
      `SELECT time FROM events WHERE subject = :group AND entity = :group AND field = :field
       AND before IS NOT NULL AND after IN (SELECT value FROM json_each(:starting))`,
    )
    .pluck()
    .all({ group, field: vocabulary.fields.state, starting: JSON.stringify(starting) });
}

/** For a node whose counters are not in the trace. */
function capturedErrors({ db }: Trace): Mark[] {
  return db
    .prepare<[], Mark>(
      `SELECT stage AS node, 'rejected' AS mishap, time, count(*) AS count
       FROM records JOIN batches ON id = batch WHERE lane = '' GROUP BY batch, stage ORDER BY time`,
    )
    .all();
}
