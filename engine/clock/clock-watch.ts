import type { Millis } from '../../shared/text/time.ts';
import { moveMisstamped } from './ordering.ts';
import { describeJump, PACE_WINDOW } from './placing.ts';
import type { Stamp } from './stamp.ts';

export interface Witness extends Pick<Stamp, 'scope' | 'file' | 'mayReset'> {
  /** Rising in the order in which they were read. */
  order: number;
  /** By name. They only grow while the same process runs. */
  counters: Record<string, number>;
}

/** For a reader that joins several files into a snapshot, and so must put them in order before there is one. */
export class ClockWatch {
  /** By scope: the last few, which a watched folder's next files go on from. */
  readonly #tails = new Map<string, Stamp[]>();
  #arrivals = 0;

  /** Sets the `time` of those that were not taken when they say. Returns a remark if that is news. */
  correct<Item extends { time: Millis }>(items: Item[], witnessOf: (item: Item) => Witness): string[] {
    const earlier = [...this.#tails.values()].flat();
    const distinct = new Map(earlier.map((stamp) => [identityOf(stamp), stamp]));
    const seen = items.map((item) => ({ item, ...witnessOf(item) })).sort((a, b) => a.order - b.order);
    const stamps = seen.map(({ item: { time }, counters, scope, file, mayReset }) => {
      const readings = { processes: Object.keys(counters), counters: Object.values(counters) };
      const stamp = { stated: time, time, scope, file, mayReset, arrival: ++this.#arrivals, ...readings };
      if (!distinct.has(identityOf(stamp))) distinct.set(identityOf(stamp), stamp);
      return distinct.get(identityOf(stamp))!;
    });
    const isKnown = [...this.#tails.values()].some((tail) => tail.at(-1)!.time > tail.at(-1)!.stated);
    const moved = moveMisstamped([...distinct.values()]).filter((stamp) => !earlier.includes(stamp));
    for (const [index, { item }] of seen.entries()) item.time = stamps[index]!.time;
    for (const [scope, line] of Map.groupBy(distinct.values(), ({ scope }) => scope))
      this.#tails.set(scope, line.sort((a, b) => a.time - b.time).slice(-3 * PACE_WINDOW));
    return moved.length > 0 && !isKnown ? [describeJump(moved)] : [];
  }
}

const identityOf = ({ scope, stated, counters }: Stamp) => `${scope} ${stated} ${counters}`;
