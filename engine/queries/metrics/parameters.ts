import type { ParameterValues } from '../../../shared/api/diagnostics.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, roleOf } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { Rates } from './rates.ts';

export function parametersAt(trace: Trace, time: Millis): Record<EntityId, ParameterValues> {
  const { vocabulary } = trace;
  const rates = new Rates(trace);
  const metrics = vocabulary.parameters?.flatMap(({ metric }) => metric ?? []) ?? [];
  const valuesOf = (node: EntityState) =>
    metrics.flatMap((metric) => {
      const value = node.value([metric]);
      if (value === undefined) return [];
      return [[metric, own(vocabulary.metrics, metric)?.type === 'counter' ? rates.of(node, [metric]) : value]];
    });
  const nodes = trace.reader
    .worldAt(time)
    .root.subtree()
    .filter(({ kind }) => roleOf(vocabulary, kind) === 'node');
  return Object.fromEntries(nodes.map((node) => [node.entity, Object.fromEntries(valuesOf(node))]));
}
