import { isDeepStrictEqual } from 'node:util';
import { indexOfLayout, seriesIn } from '../../../shared/model/layout-index.ts';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { World } from '../../../shared/model/world.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { FAR } from '../../clock/placing.ts';
import type { Recorded } from '../source.ts';
import { snapshotOfRound } from './branches.ts';
import type { Timed } from './observation.ts';
import { clusterIn, recalled } from './recall.ts';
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
  const begin = rounds[first - 1]?.stored === undefined ? first : first - 1;
  const from = rounds[begin]!.stored ?? rounds[begin]!.time;
  const upcoming = (recorded?.since(from, 0) ?? [])[Symbol.iterator]();
  let [world, next] = [recorded?.worldAt(from - 1) ?? new World(), upcoming.next()];
  const takeStored = (before: Millis) => {
    const taken: Snapshot[] = [];
    for (; !next.done && next.value.time < before; next = upcoming.next()) taken.push(next.value);
    world = taken.reduce((older, snapshot) => older.after(snapshot), world);
    return taken;
  };

  let previous: Snapshot | undefined;
  for (const [index, { entries, overdue, stored, time: given }] of rounds.entries().drop(begin)) {
    if (index > last && (stored === undefined || stored - world.time > FAR)) return;
    takeStored(stored ?? given + 1);
    const [base, time] = [world, stored ?? Math.max(given, world.time + 1)];
    const own = stored === undefined ? [] : takeStored(stored + 1);
    const [shown, latest] = [world, own.at(-1)];
    const visits = entries.flatMap(({ fresh }) => fresh ?? []);
    const cluster = latest && clusterIn(shown);
    if (
      index < first &&
      cluster?.brokers.values().every(({ key, scrape, isHeard }) => isHeard || !scrape || overdue.includes(key))
    )
      continue;
    const seen = entries.flatMap((each) =>
      each.fresh
        ? observationOf(each.fresh)
        : cluster && each.stored === stored
          ? recalled(shown, cluster, each.origin, each.time)
          : [],
    );
    if (seen.length === 0) continue;
    const corrected = cluster && { cluster, revision: (latest.scope.revision ?? 0) + 1 };
    previous = snapshotOfRound(base, { time, seen, overdue }, previous, corrected);
    world = shown.after(previous);
    if (!latest || !isDeepStrictEqual(contentOf(world), contentOf(shown))) yield { snapshot: previous, visits };
    // The import counts it as a duplicate.
    else if (visits.length > 0) yield { snapshot: latest, visits };
    else if (index > last) return;
  }
}

const contentOf = ({ root }: World) =>
  root
    .subtree()
    .map((state) => [
      state.entity,
      state.allAttributes(),
      Object.fromEntries(state.metrics().map(({ series, value }) => [series.name, value])),
    ]);

const hasFresh = ({ entries }: { entries: Entry<unknown>[] }) => entries.some(({ fresh }) => fresh);

function roundsWith<Fresh extends Visit>(fresh: Fresh[], stored: Entry<Fresh>[]) {
  const known = Map.groupBy(stored, ({ origin, time }) => `${time} ${origin}`);
  const entries = fresh.map((visit): Entry<Fresh> => {
    const { origin, time } = visit;
    return { origin, time, fresh: visit, stored: known.get(`${time} ${origin}`)?.shift()?.stored };
  });
  const rounds = [...roundsOf([...[...known.values()].flat(), ...entries].sort((a, b) => a.time - b.time))];
  // What was stored together stays together.
  const homes = new Map(rounds.flatMap((round) => round.visits.map(({ stored }) => [stored, round] as const)));
  const homed = rounds.flatMap((round) =>
    round.visits.map((entry) => ({ entry, home: entry.stored === undefined ? round : homes.get(entry.stored)! })),
  );
  const byRound = Map.groupBy(homed, ({ home }) => home);
  return rounds.flatMap((round) => {
    const entries = byRound.get(round)?.map(({ entry }) => entry);
    if (!entries) return [];
    const times = entries.flatMap(({ stored }) => stored ?? []);
    const overdue = round.overdue.flatMap((origin) => /^scrape (.*)/s.exec(origin)?.[1] ?? []);
    return { entries, overdue, time: entries.at(-1)!.time, stored: times.length > 0 ? Math.max(...times) : undefined };
  });
}

/** When each broker was scraped, and the cluster surveyed or described, as far as these snapshots tell. */
function storedVisits(snapshots: Iterable<Snapshot>): Entry<never>[] {
  const visits: Entry<never>[] = [];
  const latest = new Map<string, Millis>();
  for (const { layout, values, scope, time: stored } of snapshots) {
    const { children, series } = indexOfLayout(layout);
    const note = (origin: string, entity: number, name: string, isHeld: boolean) => {
      const time = Math.round(values[seriesIn(layout, entity, name)]! * SECOND);
      const isTie = entity === 0 && !scope.revision;
      if (Number.isNaN(time) || (latest.get(origin) === time && !isTie)) return;
      latest.set(origin, time);
      // One that does not say what it left unread holds old state too, and cannot be read again.
      if (!isHeld || !scope.unread) visits.push({ origin, time });
      else visits.push({ origin, stored, time: Math.abs(time - stored) > LONGEST_ROUND ? stored : time });
    };
    note('survey', 0, 'surveyed', true);
    note('description', 0, 'described', true);
    for (const index of children[0]!) {
      const isHeard = series[index]!.some((at) => !layout.series[at]!.isAttribute && !Number.isNaN(values[at]));
      note(`scrape ${layout.entities[index]!.key}`, index, 'collected', isHeard);
    }
  }
  return visits;
}
