import type { ParameterValues } from '../../../shared/api/diagnostics.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, type Role, roleOf } from '../../../shared/model/vocabulary.ts';
import { sum } from '../../../shared/text/numbers.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { Rates } from './rates.ts';

const HOLDERS: (Role | undefined)[] = ['node', 'link', 'host'];
/** Of more metrics than fit a menu, only those with a known meaning are offered. */
const MOST_OFFERED = 200;

export function readingsAt(trace: Trace, metrics: string[], time: Millis): Record<EntityId, number> {
  const { vocabulary } = trace;
  const world = trace.reader.worldAt(time);
  const rates = new Rates(trace);
  const isCounter = own(vocabulary.metrics, metrics[0])?.type === 'counter';
  const isHolder = ({ kind }: EntityState) => HOLDERS.includes(roleOf(vocabulary, kind));
  // A node and its steps may both count the same items, so only the outermost count.
  const reporting = (level: EntityState[]): EntityState[] => {
    const found = level.filter((state) => state.metric(metrics));
    if (found.length > 0 || level.length === 0) return found;
    return reporting(level.flatMap(({ children }) => children.filter((child) => !isHolder(child))));
  };

  const readings: Record<EntityId, number> = {};
  const visit = (state: EntityState) => {
    if (state.attributes[vocabulary.fields.stale] === 'true') return;
    const parts = isHolder(state) ? reporting([state]) : [];
    const values = parts.map((part) => (isCounter ? rates.of(part, metrics) : part.metric(metrics)!.value));
    if (values.length > 0 && values.every((value) => value !== null))
      readings[state.entity] = isCounter ? sum(values, (value) => value) : Math.max(...values);
    state.children.forEach(visit);
  };
  visit(world.root);
  return readings;
}

function nodesAt({ reader, vocabulary }: Trace, time: Millis): EntityState[] {
  const states = reader.worldAt(time).root.subtree();
  return states.filter(({ kind }) => roleOf(vocabulary, kind) === 'node');
}

export function flowMetricsAt(trace: Trace, time: Millis): string[] {
  const names = new Set<string>();
  for (const state of nodesAt(trace, time).flatMap((node) => node.subtree()))
    for (const { series } of state.metrics()) names.add(series.name);
  const offered = [...names].filter((name) => names.size <= MOST_OFFERED || own(trace.vocabulary.metrics, name));
  return offered.sort((a, b) => a.localeCompare(b));
}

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
  return Object.fromEntries(nodesAt(trace, time).map((node) => [node.entity, Object.fromEntries(valuesOf(node))]));
}
