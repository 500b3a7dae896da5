import type { Stop } from '../api/records.ts';

/** A record that another came from or became. */
export interface Relative extends Stop {
  hops: number;
  /** The record through which it was reached. */
  via: number;
  /** False if somewhere on the way a record has several possible parents. */
  isCertain: boolean;
}

/** Which records of a batch were made from which. */
export class Lineage {
  readonly stops: Stop[];
  readonly #children = new Map<number, Stop[]>();

  constructor(stops: Stop[]) {
    this.stops = stops;
    for (const stop of stops)
      for (const parent of stop.parents)
        (this.#children.get(parent) ?? this.#children.set(parent, []).get(parent)!).push(stop);
  }

  at(number: number): Stop | undefined {
    return this.stops[number - 1];
  }

  /** Those whose likeliest parent it is come first. */
  childrenOf({ number }: Stop): Stop[] {
    const doubt = ({ parents }: Stop) => Number(parents[0] !== number);
    return (this.#children.get(number) ?? []).toSorted((a, b) => doubt(a) - doubt(b));
  }

  parentsOf({ parents }: Stop): Stop[] {
    return parents.map((number) => this.at(number)!);
  }

  /** Nearest first. */
  ancestorsOf(stop: Stop): Relative[] {
    const all = this.#reach(stop, (from) => this.parentsOf(from).map((parent) => [parent, from.candidates === 1]));
    // Copies may meet again in one parent, which is then beyond doubt.
    const byHops = Map.groupBy(all, ({ hops }) => hops);
    const isOnly = ({ hops }: Relative) =>
      byHops.get(hops)!.length === 1 && !!byHops.get(hops - 1)?.every(({ candidates }) => candidates === 1);
    return all.map((relative) => ({ ...relative, isCertain: relative.isCertain || isOnly(relative) }));
  }

  /** Nearest first. */
  descendantsOf(stop: Stop): Relative[] {
    return this.#reach(stop, (from) => this.childrenOf(from).map((child) => [child, child.candidates === 1]));
  }

  /** One way through the group that passes `stop`. At a fork it keeps to the `wanted` records, if it can. */
  pathThrough(stop: Stop, wanted: (stop: Stop) => boolean = () => false): Stop[] {
    const follow = (next: (from: Stop) => Stop[]) => {
      const way = [stop];
      for (const last of way) way.push(...[next(last).find(wanted) ?? next(last)[0] ?? []].flat());
      return way.slice(1);
    };
    return [...follow((from) => this.parentsOf(from)).reverse(), stop, ...follow((from) => this.childrenOf(from))];
  }

  #reach(start: Stop, next: (from: Stop) => [Stop, isCertain: boolean][]): Relative[] {
    const reached = new Map([[start.number, { ...start, hops: 0, via: start.number, isCertain: true }]]);
    for (const from of reached.values()) {
      for (const [stop, isCertain] of next(from)) {
        if (reached.has(stop.number)) continue;
        const hops = from.hops + 1;
        reached.set(stop.number, { ...stop, hops, via: from.number, isCertain: from.isCertain && isCertain });
      }
    }
    return [...reached.values()].slice(1);
  }
}
