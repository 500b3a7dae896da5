import { ERROR_KINDS, type ErrorKind, type NodeErrors } from '../../../shared/api/diagnostics.ts';
import { REPORT_TIME } from '../../../shared/model/reports.ts';
import { type Run, restartsOf } from '../../../shared/model/runs.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { type MetricRole, own } from '../../../shared/model/vocabulary.ts';
import { maxBy, sum } from '../../../shared/text/numbers.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { eventsNumbered, troubleEvents } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { countErrorRecords } from '../../store/records.ts';
import { countersIn, entryIn, linksFrom } from '../entities/entries.ts';
import { columnsByRole, eachRise } from './rises.ts';
import { type RunTree, runTreesOf } from './runs.ts';

/** As many marks as a row has room for. */
const SLOTS = 200;

type Mark = NodeErrors['marks'][number];

/** Each node's errors over the whole trace, and those that a group reports of itself. The worst come first. */
export function errorsOf(trace: Trace): NodeErrors[] {
  const { start, end } = trace.extent();
  const slot = Math.max(1, (end - start) / SLOTS);
  const { marks: seen, latest } = marksInEvents(trace);
  const captured = Map.groupBy(countErrorRecords(trace.db), ({ entity }) => entity);
  const trees = runTreesOf(trace);
  const restarted = new Set(
    trees.flatMap(({ nodes }) => [...nodes].flatMap(([node, runs]) => (runs.length > 1 ? node : []))),
  );

  const marksOf = (node: EntityId, runs: RunTree[]): Mark[] => {
    const counted = (kind: ErrorKind, role: MetricRole, entities: EntityId[]) => {
      const marks: Mark[] = [];
      const sources = entities.map((entity) => ({ entity, role }));
      for (const column of columnsByRole(trace, sources, runs).filter((each) => each !== undefined))
        eachRise(trace, column, node, runs, (_, count, time) => count !== 0 && marks.push({ kind, time, count }));
      return marks;
    };
    const { break: breaks = [], error = [] } = Object.groupBy(seen.get(node) ?? [], ({ kind }) => kind);
    // Few nodes have any break, and reading the counters of all would decode most of the trace.
    const mayHaveBroken =
      breaks.length > 0 || linksFrom(trace, node, end).some(({ link }) => restarted.has(link?.to ?? ''));
    const outputs = mayHaveBroken ? countersIn(trace, node, 'output').map(({ entity }) => entity) : [];
    const rejected = counted('rejected', 'rejected', [node]);
    return [
      ...runs.flatMap((tree) => marksInRuns(trace, tree.nodes.get(node) ?? [], tree.run)),
      ...error,
      // A counter has the breaks between two captures, but not those of a sender that dies.
      ...maxBy([breaks, counted('break', 'breaks', outputs)], total)!,
      ...counted('fault', 'faults', [node]),
      ...(rejected.length > 0
        ? rejected
        : (captured.get(node) ?? []).map(({ time, count }): Mark => ({ kind: 'rejected', time, count }))),
    ];
  };
  const rowOf = (entity: EntityId, found: Mark[]): NodeErrors => {
    const slots = Map.groupBy(
      found.toSorted((a, b) => a.time - b.time),
      ({ kind, time }) => `${kind} ${Math.floor((time - start) / slot)}`,
    );
    const marks = [...slots.values()]
      .map((together) => ({ ...together[0]!, count: total(together) }))
      .filter(({ count }) => count > 0);
    const counts = ERROR_KINDS.map((wanted) => [wanted, total(found.filter(({ kind }) => kind === wanted))]);
    const [event] = eventsNumbered(trace, latest.has(entity) ? [latest.get(entity)!.seq] : []);
    const last = event ?? { time: marks.at(-1)?.time ?? start, entity, summary: 'counted, without a message' };
    return {
      entity,
      counts: Object.fromEntries(counts),
      marks,
      last: { time: last.time, entity: last.entity, summary: last.summary },
    };
  };

  const byGroup = Map.groupBy(trees, ({ run }) => run.entity);
  const rows = trace.catalog().flatMap(({ entity, role, parent }) => {
    const found = role === 'node' ? marksOf(entity, byGroup.get(parent!) ?? []) : (seen.get(entity) ?? []);
    return total(found) > 0 ? rowOf(entity, found) : [];
  });
  return rows.sort(
    ({ counts: a }, { counts: b }) =>
      b.restart + b.outage - (a.restart + a.outage) ||
      b.error - a.error ||
      b.break - a.break ||
      b.rejected + b.fault - (a.rejected + a.fault),
  );
}

const total = (marks: Mark[]) => sum(marks, ({ count }) => count);

/** An outage is each time that a node left its up state or failed, unless its data ended or its whole group did. */
function marksInRuns(trace: Trace, runs: Run[], group: Run): Mark[] {
  const outages = runs.flatMap(({ entity, end, outcome, lifecycle, beganEarlier }, index) => {
    const { states } = trace.vocabulary.kinds[trace.entry(entity)!.kind]!;
    const isUp = (at: number) => own(states, (at < 0 ? runs[index - 1] : lifecycle[at])?.state ?? undefined) === 'up';
    const downs = lifecycle
      .filter(({ state }, at) => state !== null && isUp(at - 1) && !isUp(at))
      .map(({ time }) => time);
    if (outcome === 'failed') return downs.length > 0 || beganEarlier ? downs : end!;
    const orderlyFrom = (outcome === 'finished' ? end : group.end) ?? Number.POSITIVE_INFINITY;
    return downs.filter((time) => time < orderlyFrom);
  });
  return [
    ...restartsOf(runs).map((restart): Mark => ({ kind: 'restart', ...restart })),
    ...outages.map((time): Mark => ({ kind: 'outage', time, count: 1 })),
  ];
}

/** The breaks and errors that events tell of, by the node or group whose they are, with the last event of each. */
function marksInEvents(trace: Trace) {
  const { fields, kinds } = trace.vocabulary;
  const marks = new Map<EntityId, Mark[]>();
  const latest = new Map<EntityId, { seq: number; time: Millis; isReport: boolean }>();
  for (const { seq, time, entity, subject, kind, field, before } of troubleEvents(trace)) {
    const entry = entryIn(trace, subject, time);
    const isReport = entity !== subject && (kind === 'arrived' || field === REPORT_TIME);
    if (!entry || !['node', 'link', 'group'].includes(entry.role ?? '') || (entity !== subject && !isReport)) continue;
    const holder = entry.link?.from ?? subject;
    const isOfState = kind === 'restarted' || (kind === 'changed' && field === fields.state);
    const isBreak =
      kind === 'reconnected' || (isOfState && !!entry.link && own(kinds[entry.kind]!.states, before ?? '') === 'up');
    if (isOfState && !isBreak && entry.role !== 'node') continue;
    // A report says more than the change of state that comes with it.
    const last = latest.get(holder);
    if (isReport || !last?.isReport || last.time < time) latest.set(holder, { seq, time, isReport });
    // Runs tell of a node's states, and counters of the errors that a report only illustrates.
    if ((isOfState && !isBreak) || own(kinds, trace.entry(entity)?.kind)?.explains) continue;
    if (!marks.has(holder)) marks.set(holder, []);
    marks.get(holder)!.push({ kind: isBreak ? 'break' : 'error', time, count: 1 });
  }
  return { marks, latest };
}
