import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../session/trace.ts';

/** Fewer runs than this are drawn side by side, where they can be compared. */
const FEWEST_SHARING = 4;

interface Run {
  entry: CatalogEntry;
  start: Millis;
  end: Millis;
}

const known = new WeakMap<Trace, Run[][]>();

/** Groups of one name that ran one after another. A job that is submitted every hour would else fill the graph. */
function rerunsIn(trace: Trace): Run[][] {
  if (known.has(trace)) return known.get(trace)!;
  const runs = trace.overview.lanes.flatMap(({ entity, spans }): Run[] => {
    const [entry, first] = [trace.entry(entity), spans[0]];
    return entry && first ? [{ entry, start: first.start, end: spans.at(-1)!.end ?? Infinity }] : [];
  });
  const series = [...Map.groupBy(runs, ({ entry }) => entry.label).values()].flatMap((alike) => {
    const chains: Run[][] = [];
    for (const run of alike.sort((a, b) => a.start - b.start)) {
      const chain = chains.find((each) => each.at(-1)!.end <= run.start);
      if (chain) chain.push(run);
      else chains.push([run]);
    }
    return chains.filter(({ length }) => length >= FEWEST_SHARING);
  });
  known.set(trace, series);
  return series;
}

/** Of each series, the run that is drawn at this time: the last to have begun. */
export function currentRuns(trace: Trace, time: Millis): EntityId[] {
  return rerunsIn(trace).map((runs) => (runs.findLast(({ start }) => start <= time) ?? runs[0]!).entry.entity);
}

/** The groups to draw, each with the group whose place it has: its own, or that of its series' first run. */
export function placedGroups(trace: Trace, current: EntityId[]): { entry: CatalogEntry; place: EntityId }[] {
  const series = rerunsIn(trace);
  const later = new Set(series.flatMap((runs) => runs.slice(1).map(({ entry }) => entry)));
  const standIns = new Map(
    series.map((runs) => [runs[0]!.entry, runs.find(({ entry }) => current.includes(entry.entity))?.entry]),
  );
  return trace.groups
    .filter((entry) => !later.has(entry))
    .map((entry) => ({ entry: standIns.get(entry) ?? entry, place: entry.entity }));
}
