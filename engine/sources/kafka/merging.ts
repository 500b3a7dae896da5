import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { indexOfLayout, seriesIn } from '../../../shared/model/layout-index.ts';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { World } from '../../../shared/model/world.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { FAR } from '../../clock/placing.ts';
import type { Recorded } from '../source.ts';
import { snapshotOfRound } from './branches.ts';
import type { Broker, Cluster } from './cluster.ts';
import type { Timed } from './observation.ts';
import { clusterIn, metricsOf, recalled } from './recall.ts';
import { LONGEST_ROUND, roundsOf, type Visit } from './rounds.ts';

/** So many stored snapshots show the pace of each broker. */
const CONTEXT = 30;

interface Entry<Fresh> extends Visit {
  /** The time of the stored snapshot that holds it. */
  stored?: Millis;
  fresh?: Fresh;
}

/**
 * Makes snapshots of `fresh` visits, which come in order of time, as if the trace's own had been read with them. Where
 * they complete a stored round or change its meaning, that is read again and corrected. `visits` are those that the
 * snapshot is owed to.
 */
export function* snapshotsOf<Fresh extends Visit>(
  fresh: Fresh[],
  observationOf: (visit: Fresh) => Timed,
  recorded: Recorded | undefined,
): Generator<{ snapshot: Snapshot; visits: Fresh[] }> {
  if (fresh.length === 0) return;
  const rounds = roundsWith(fresh, storedVisits(recorded?.since(fresh[0]!.time, CONTEXT) ?? []));
  const [first, last] = [rounds.findIndex(hasFresh), rounds.findLastIndex(hasFresh)];
  // The round before may have given up a broker whose file has now come.
  const begin = rounds[first - 1]?.stored.length ? first - 1 : first;
  const from = rounds[begin]!.stored[0] ?? rounds[begin]!.time;
  const upcoming = (recorded?.since(from, 0) ?? [])[Symbol.iterator]();
  let [world, next] = [recorded?.worldAt(from - 1) ?? new World(), upcoming.next()];
  /** Returns the last that it took. */
  const takeStoredUntil = (time: Millis) => {
    let last: Snapshot | undefined;
    for (; !next.done && next.value.time <= time; next = upcoming.next())
      [last, world] = [next.value, world.after(next.value)];
    return last;
  };
  const clusters = new LRUCache<Millis, Cluster>({ max: 2, memoMethod: (time) => clusterIn(recorded!.worldAt(time)) });
  const read = ({ fresh, stored, origin, time }: Entry<Fresh>) => {
    if (fresh) return observationOf(fresh);
    return stored === undefined ? [] : recalled(recorded!.worldAt(stored), clusters.memo(stored), origin, time);
  };

  let previous: Snapshot | undefined;
  for (const [index, { entries, overdue, stored, time: given }] of rounds.entries().drop(begin)) {
    if (index > last && given - world.time > FAR) return;
    const before = takeStoredUntil(stored[0] ? stored[0] - 1 : given);
    const [base, seen] = [world, entries.flatMap(read)];
    const visits = entries.flatMap(({ fresh }) => fresh ?? []);
    // One that cannot be read again is taken to be of the same files.
    const isRepeat = before?.time === given && !before.scope.unread;
    if (isRepeat && visits.length > 0) yield { snapshot: before, visits };
    if (isRepeat || seen.length === 0) continue;
    for (const time of stored.length > 0 ? stored : [Math.max(given, world.time + 1)]) {
      const latest = takeStoredUntil(time);
      const shown = world;
      const corrected = latest && { cluster: clusterIn(shown), revision: (latest.scope.revision ?? 0) + 1 };
      const isRightlyJudged = ({ key, scrape, isHeard }: Broker) => isHeard || !scrape || overdue.includes(key);
      if (index < first && corrected?.cluster.brokers.values().every(isRightlyJudged)) continue;
      previous = snapshotOfRound(base, { time, seen, overdue }, previous, corrected);
      world = shown.after(previous);
      const isNews = !latest || !isDeepStrictEqual(contentOf(world, overdue), contentOf(shown, overdue));
      if (isNews) yield { snapshot: previous, visits };
      // The import counts it as a duplicate.
      else if (visits.length > 0) yield { snapshot: latest, visits };
    }
  }
}

/** That a broker was still `overdue` is news too: it bounds the time of its return. */
const contentOf = ({ root }: World, overdue: string[]) =>
  root.subtree().map((state) => ({
    entity: state.entity,
    missedAt: state.kind === 'broker' && overdue.includes(state.key) && state.observedAt,
    attributes: state.allAttributes(),
    metrics: metricsOf(state),
  }));

const hasFresh = ({ entries }: { entries: Entry<unknown>[] }) => entries.some(({ fresh }) => fresh);

function roundsWith<Fresh extends Visit>(fresh: Fresh[], stored: Entry<Fresh>[]) {
  const known = Map.groupBy(stored, ({ origin, time }) => `${time} ${origin}`);
  const entries = fresh.map((visit): Entry<Fresh> => {
    const { origin, time } = visit;
    return { origin, time, fresh: visit, stored: known.get(`${time} ${origin}`)?.shift()?.stored };
  });
  const rounds = [...roundsOf([...[...known.values()].flat(), ...entries].sort((a, b) => a.time - b.time))];
  // A stored snapshot belongs to the round of the visit that gave it its time.
  const homes = new Map(
    rounds.flatMap((round) =>
      round.visits.flatMap(({ stored = 0, time }) => (time <= stored ? [[stored, round] as const] : [])),
    ),
  );
  return rounds.map((round) => {
    const { visits: entries } = round;
    const times = entries.flatMap(({ stored }) => (stored !== undefined && homes.get(stored) === round ? stored : []));
    const overdue = round.overdue.flatMap((origin) => /^scrape (.*)/s.exec(origin)?.[1] ?? []);
    return { entries, overdue, time: entries.at(-1)!.time, stored: [...new Set(times)].sort((a, b) => a - b) };
  });
}

/** When each broker was scraped, and the cluster surveyed or described, as far as these snapshots tell. */
function storedVisits(snapshots: Iterable<Snapshot>): Entry<never>[] {
  const visits = new Map<string, Entry<never>>();
  for (const { layout, values, scope, time: stored } of snapshots) {
    const { children, series } = indexOfLayout(layout);
    const note = (origin: string, entity: number, name: string, isHeld: boolean) => {
      const time = Math.round(values[seriesIn(layout, entity, name)]! * SECOND);
      if (Number.isNaN(time)) return;
      // Files of one time were put a millisecond apart.
      const isTie = visits.get(`${time} ${origin}`)?.stored === time && !scope.revision && stored - time < SECOND;
      const key = `${time} ${origin}${isTie ? stored : ''}`;
      const known = visits.get(key);
      // A correction repeats it, but it belongs to the snapshot that lies nearest.
      if (known && (!isHeld || Math.abs(time - stored) >= Math.abs(time - (known.stored ?? time)))) return;
      // One that does not say what it left unread holds old state too, and cannot be read again.
      if (!isHeld || !scope.unread) visits.set(key, { origin, time });
      else visits.set(key, { origin, stored, time: Math.abs(time - stored) > LONGEST_ROUND ? stored : time });
    };
    note('survey', 0, 'surveyed', true);
    note('description', 0, 'described', true);
    for (const index of children[0]!) {
      const isHeard = series[index]!.some((at) => !layout.series[at]!.isAttribute && !Number.isNaN(values[at]));
      note(`scrape ${layout.entities[index]!.key}`, index, 'collected', isHeard);
    }
  }
  return [...visits.values()];
}
