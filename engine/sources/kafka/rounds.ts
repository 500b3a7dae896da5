import { median } from '../../../shared/text/numbers.ts';
import { MINUTE, type Millis } from '../../../shared/text/time.ts';

/** One observation, as far as its place in time depends on it. */
export interface Visit {
  time: Millis;
  /** The broker, or the sort of input if it is of the whole cluster. */
  origin: string;
}

const LONGEST_ROUND = MINUTE;
const GAPS_KEPT = 15;
/** Of the usual time between an origin's visits: when the next is given up. */
const LATE = 1.5;

/** Brokers are scraped one after another. This tells which visits are of one moment, and who is absent from it. */
export class Rounds {
  readonly #last = new Map<string, Millis>();
  /** The origins of the last round that each was in. */
  readonly #company = new Map<string, Set<string>>();
  readonly #gaps = new Map<string, Millis[]>();

  lastOf(origin: string): Millis {
    return this.#last.get(origin) ?? Number.NEGATIVE_INFINITY;
  }

  /** `visits` are in order of time, and follow those of earlier calls. */
  *split<Each extends Visit>(visits: Each[]): Generator<{ round: Each[]; overdue: string[] }> {
    const coming = Map.groupBy(visits, ({ origin }) => origin);
    const paces = this.#paces(coming);
    const usual = median([...paces.values()]);
    const longest = Math.min(LONGEST_ROUND, (usual ?? Number.POSITIVE_INFINITY) / 2);
    for (let next = 0; next < visits.length; ) {
      const round = new Map<string, Each>();
      const began = visits[next]!.time;
      for (
        let visit = visits[next];
        visit && visit.time - began <= longest && !round.has(visit.origin);
        visit = visits[++next]
      ) {
        round.set(visit.origin, visit);
        this.#last.set(visit.origin, coming.get(visit.origin)!.shift()!.time);
      }
      const now = visits[next - 1]!.time;
      const origins = new Set(round.keys());
      for (const origin of origins) this.#company.set(origin, origins);
      const isOverdue = ([origin, last]: [string, Millis]) => {
        const pace = paces.get(origin) ?? usual;
        if (pace === null || round.has(origin)) return false;
        const isDue = now - last >= pace || (now - last > longest && origins.isSubsetOf(this.#company.get(origin)!));
        if (!isDue) return false;
        // In a folder that is being watched, its file may be about to be written.
        const earliest = coming.get(origin)?.[0]?.time ?? Math.max(now, Date.now());
        return earliest - last > LATE * pace;
      };
      yield { round: [...round.values()], overdue: [...this.#last].filter(isOverdue).map(([origin]) => origin) };
    }
  }

  #paces(coming: Map<string, Visit[]>): Map<string, Millis> {
    const paces = new Map<string, Millis>();
    for (const origin of new Set([...this.#last.keys(), ...coming.keys()])) {
      const times = [this.#last.get(origin) ?? [], coming.get(origin)?.map(({ time }) => time) ?? []].flat();
      const gaps = [...(this.#gaps.get(origin) ?? []), ...times.slice(1).map((time, i) => time - times[i]!)];
      this.#gaps.set(origin, gaps.slice(-GAPS_KEPT));
      // The lower of two, since an absence must not pass for the pace.
      const pace = median(gaps.map((gap) => -gap));
      if (pace) paces.set(origin, -pace);
    }
    return paces;
  }
}
