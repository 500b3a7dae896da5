import { LRUCache } from 'lru-cache';
import { type RunSummary, TOTALS, type Totals } from '../../../shared/api/runs.ts';
import type { Run } from '../../../shared/model/runs.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { kindWithRole } from '../../../shared/model/vocabulary.ts';
import { UserError } from '../../../shared/text/errors.ts';
import { indexAtOrBefore } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { untilChanged } from '../../index/trace-cache.ts';
import { childrenIn } from '../entities/entries.ts';
import { type Addend, addendsOf, borderOf } from './addends.ts';
import { columnsByRole, eachRise } from './rises.ts';
import { groupTreesOf, runsOf } from './runs.ts';

type Key = keyof Totals;

const KEYS = Object.keys(TOTALS) as Key[];
const UNKNOWN = Object.fromEntries(KEYS.map((key) => [key, null])) as Totals;

/** Of one group, or of all; and of one of its runs, or of all. */
export function runSummaries(trace: Trace, only?: EntityId, number?: number): RunSummary[] {
  const trees = groupTreesOf(trace).filter(
    ({ run }) => run.entity === (only ?? run.entity) && run.number === (number ?? run.number),
  );
  if (only !== undefined && trees.length === 0) {
    const { kind, noun } = kindWithRole(trace.vocabulary, 'group');
    const problem = trace.entry(only)?.kind === kind ? 'has no such run in' : `is not a ${noun} of`;
    throw new UserError(`${only} ${problem} this trace.`);
  }
  return runsOf(trace, trees).map((summary, index) => {
    const { run, nodes } = trees[index]!;
    const totals = totalsOf(trace).memo(run.entity);
    const launches = [...nodes.values()].flat().map((each) => ({ ...each, totals: totals.get(each) ?? UNKNOWN }));
    const isPartial = [...nodes.values()].some((runs) => {
      const measured = runs.filter((each) => totals.has(each));
      // One that is still starting has counted nothing yet. Those that no capture saw show only in the numbers.
      const expected = runs.findLast((each) => each.end !== null || measured.includes(each))?.number ?? 0;
      return measured.length > 0 && measured.length < expected;
    });
    return { ...summary, totals: totals.get(run) ?? UNKNOWN, isPartial, launches };
  });
}

const treesByGroup = untilChanged((trace) => Map.groupBy(groupTreesOf(trace), ({ run }) => run.entity));

/** By group. Each reads every capture, for all the group's runs at once. */
const totalsOf = untilChanged(
  (trace) => new LRUCache<EntityId, Map<Run, Totals>>({ max: 256, memoMethod: (group) => countGroup(trace, group) }),
);

function countGroup(trace: Trace, group: EntityId): Map<Run, Totals> {
  const trees = treesByGroup(trace).get(group)!;
  const [totals, borders] = [new Map<Run, Totals>(), new Map<Run, Totals>()];
  const add = (into: typeof totals, run: Run, key: Key, count: number) => {
    const sums = into.get(run) ?? into.set(run, { ...UNKNOWN }).get(run)!;
    sums[key] = (sums[key] ?? 0) + count;
  };
  const treeOf = new Map(trees.flatMap((tree) => [...tree.nodes.values()].flat().map((run) => [run, tree])));
  const border = borderOf(trace, trees);

  for (const holder of [trace.entry(group)!, ...childrenIn(trace, group, 'node')]) {
    const own = KEYS.map((key): Addend => ({ entity: holder.entity, key, isOfHolder: true }));
    const addends = holder.role === 'node' ? addendsOf(trace, holder, own, border) : own;
    const sources = addends.map(({ entity, key }) => ({ entity, role: TOTALS[key].role }));
    const columns = columnsByRole(trace, sources, trees);
    // A node's own count is then only the sum of its workers', and a fall in that does not tell which was reset.
    const ofWorkers = new Set(
      addends.flatMap(({ entity, key, isOfHolder }, at) =>
        isOfHolder && entity !== holder.entity && columns[at] ? key : [],
      ),
    );
    addends.forEach(({ entity, key, isOfHolder, toGroup }, at) => {
      const column = columns[at];
      if (!column || (entity === holder.entity && ofWorkers.has(key))) return;
      const counts = new Map<Run, number>();
      eachRise(trace, column, holder.entity, trees, (run, rise, time) => {
        if (key !== 'batchTime') counts.set(run, (counts.get(run) ?? 0) + rise);
        else counts.set(run, column.values[indexAtOrBefore(column.times, time)]!);
      });
      for (const [run, count] of counts) {
        if (isOfHolder) add(totals, run, key, count);
        const tree = treeOf.get(run);
        const ofGroup = tree && toGroup?.(tree);
        if (ofGroup) add(borders, tree.run, ofGroup, count);
      }
    });
  }
  // What a group does not count itself is what crossed its border.
  for (const { run } of trees)
    for (const key of KEYS) {
      const crossed = borders.get(run)?.[key] ?? null;
      if (crossed !== null && (totals.get(run)?.[key] ?? null) === null) add(totals, run, key, crossed);
    }
  return totals;
}
