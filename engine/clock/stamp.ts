import { metricNames } from '../../shared/model/metrics.ts';
import { type Layout, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import { sum } from '../../shared/text/numbers.ts';
import type { Millis } from '../../shared/text/time.ts';

/** Enough to outvote a few that restart or misreport. */
const WITNESSES = 32;

export interface Placed {
  /** What the capture gives as its time. */
  readonly stated: Millis;
  /** Its time in the trace. */
  time: Millis;
}

/** All that a capture's place in time is judged by. A process's processor time only grows, whatever the clock does. */
export interface Stamp extends Placed {
  scope: string;
  /** Where it was read. Of two stamps of one file, the one with the greater `arrival` was read later. */
  file: string;
  arrival: number;
  processes: string[];
  /** By process; NaN where it is stale. */
  counters: number[];
  /** Its counters may begin anew while `processes` stay the same. */
  mayReset?: boolean;
}

export class StampReader {
  readonly #vocabulary: Vocabulary;
  readonly #witnesses = new WeakMap<Layout, number[]>();
  #processes: string[] = [];
  #arrivals = 0;

  constructor(vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
  }

  read({ time, statedTime, scope, layout, attributes, values }: Snapshot, file = ''): Stamp {
    const { launch, stale } = this.#vocabulary.fields;
    const witnesses = this.#witnessesIn(layout).map((series) => {
      const { owner } = layout.series[series]!;
      const isFresh = attributes[owner]?.[stale] !== 'true' && values[series]! >= 0;
      const process = `${layout.entities[owner]!.entity} ${attributes[owner]?.[launch]}`;
      return { process, value: isFresh ? values[series]! : Number.NaN };
    });
    const processes = witnesses.map(({ process }) => process);
    // One is kept for each capture of an import, so they share the list.
    if (processes.join() !== this.#processes.join()) this.#processes = processes;
    return {
      stated: statedTime ?? time,
      time,
      scope: statedScopeKey(scope),
      file,
      arrival: ++this.#arrivals,
      processes: this.#processes,
      counters: witnesses.map(({ value }) => value),
    };
  }

  #witnessesIn(layout: Layout): number[] {
    if (!this.#witnesses.has(layout)) {
      const names = metricNames(this.#vocabulary)('cpuTime');
      const all = layout.series.keys().filter((index) => names.includes(layout.series[index]!.name));
      this.#witnesses.set(layout, all.take(WITNESSES).toArray());
    }
    return this.#witnesses.get(layout)!;
  }
}

/** How far the processes that both show ran from one to the other. `votes` is above 0 if `after` was taken later. */
export function progressBetween(before: Stamp, after: Stamp): { votes: number; gain: number } {
  const gains = after.counters.map((value, index) => {
    const earlier = before.processes === after.processes ? index : before.processes.indexOf(after.processes[index]!);
    return value - before.counters[earlier]! || 0;
  });
  return { votes: sum(gains, Math.sign), gain: sum(gains, (gain) => gain) };
}
