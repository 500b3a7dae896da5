import { median } from '../../../shared/text/numbers.ts';
import { MINUTE, type Millis } from '../../../shared/text/time.ts';

/** One observation, as far as its place in time depends on it. */
export interface Visit {
  time: Millis;
  /** The broker, or the sort of input if it is of the whole cluster. */
  origin: string;
}

export const LONGEST_ROUND = MINUTE;
/** Of the usual time between an origin's visits: when the next is given up. */
const LATE = 1.5;

/** Brokers are scraped one after another. This tells which `visits`, in order of time, are of one moment, and who is absent from it. */
export function* roundsOf<Each extends Visit>(visits: Each[]): Generator<{ visits: Each[]; overdue: string[] }> {
  const coming = Map.groupBy(visits, ({ origin }) => origin);
  const paces = pacesOf(coming);
  const usual = median([...paces.values()]);
  const longest = Math.min(LONGEST_ROUND, (usual ?? Number.POSITIVE_INFINITY) / 2);
  /** When each origin was last visited, and with which others. */
  const latest = new Map<string, { last: Millis; company: Set<string> }>();
  for (let next = 0; next < visits.length; ) {
    const [first, origins] = [next, new Set<string>()];
    const began = visits[next]!.time;
    for (; next < visits.length; next++) {
      const { origin, time } = visits[next]!;
      if (time - began > longest || origins.has(origin)) break;
      origins.add(origin);
      latest.set(origin, { last: coming.get(origin)!.shift()!.time, company: origins });
    }
    const now = visits[next - 1]!.time;
    const overdue = [...latest].flatMap(([origin, { last, company }]) => {
      const pace = paces.get(origin) ?? usual;
      if (pace === null || origins.has(origin)) return [];
      const isDue = now - last >= pace || (now - last > longest && origins.isSubsetOf(company));
      // In a folder that is being watched, its file may be about to be written.
      const earliest = coming.get(origin)?.[0]?.time ?? Math.max(now, Date.now());
      return isDue && earliest - last > LATE * pace ? origin : [];
    });
    yield { visits: visits.slice(first, next), overdue };
  }
}

function pacesOf(byOrigin: Map<string, Visit[]>): Map<string, Millis> {
  const paces = new Map<string, Millis>();
  for (const [origin, visits] of byOrigin) {
    // The lower of two, since an absence must not pass for the pace.
    const pace = median(visits.slice(1).map(({ time }, index) => visits[index]!.time - time));
    if (pace) paces.set(origin, -pace);
  }
  return paces;
}
