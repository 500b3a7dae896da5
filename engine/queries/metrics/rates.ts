import { type CounterSample, rateBetween } from '../../../shared/model/counters.ts';
import { indexOfLayout, seriesIn } from '../../../shared/model/layout-index.ts';
import type { Layout, Snapshot } from '../../../shared/model/snapshot.ts';
import { isCollected } from '../../../shared/model/vocabulary.ts';
import type { EntityState } from '../../../shared/model/world.ts';
import { SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';

/** Captures that come faster than collections repeat values, so the one before may not be enough. */
const CAPTURES_BACK = 3;

/** Its `value` is filled in for each counter in turn, since a moment has thousands. */
type Collection = CounterSample;

/** For one node or host: how it was collected now, and in the last capture that has another collection of it. */
type Pair = { now: Collection; before: Collection; earlier: Snapshot } | null;

/** The rates of counters, each over the last two collections of the node or host that holds it. */
export class Rates {
  readonly #trace: Trace;
  readonly #memos = new Map<Snapshot, { earlier: (Snapshot | undefined)[]; pairs: Map<number, Pair> }>();

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  of(state: EntityState, names: readonly string[]): number | null {
    const [snapshot, index] = [state.measured, state.seriesIndex(names)];
    if (!snapshot || index < 0) return null;
    const { owner, name } = snapshot.layout.series[index]!;
    const pair = this.#pairOf(snapshot, this.#holderOf(snapshot.layout, owner));
    if (!pair) return null;
    const { layout, values } = pair.earlier;
    const before =
      values[layout === snapshot.layout ? index : seriesIn(layout, indexOfLayout(layout).byId.get(state.entity), name)];
    pair.before.value = before ?? Number.NaN;
    pair.now.value = snapshot.values[index]!;
    const rate = rateBetween(pair.before, pair.now);
    return Number.isNaN(rate) ? null : rate;
  }

  #holderOf(layout: Layout, entity: number): number {
    const { kind, parent } = layout.entities[entity]!;
    return isCollected(this.#trace.vocabulary, kind) || parent <= 0 ? entity : this.#holderOf(layout, parent);
  }

  #pairOf(snapshot: Snapshot, holder: number): Pair {
    if (!this.#memos.has(snapshot)) this.#memos.set(snapshot, { earlier: [snapshot], pairs: new Map() });
    const memo = this.#memos.get(snapshot)!;
    if (!memo.pairs.has(holder)) memo.pairs.set(holder, this.#findPair(snapshot, holder, memo.earlier));
    return memo.pairs.get(holder)!;
  }

  #findPair(snapshot: Snapshot, holder: number, series: (Snapshot | undefined)[]): Pair {
    const now = this.#collectionOf(snapshot, holder);
    for (let back = 1; now && !now.stale && back <= CAPTURES_BACK; back++) {
      if (series.length === back) series.push(this.#trace.reader.before(series[back - 1]!));
      const earlier = series[back];
      if (!earlier) return null;
      const { entity } = snapshot.layout.entities[holder]!;
      const before = this.#collectionOf(
        earlier,
        earlier.layout === snapshot.layout ? holder : indexOfLayout(earlier.layout).byId.get(entity),
      );
      if (before?.collectedAt !== now.collectedAt) return before ? { now, before, earlier } : null;
    }
    return null;
  }

  #collectionOf({ layout, attributes, values, time }: Snapshot, holder: number | undefined): Collection | undefined {
    const { collected, stale, launch } = this.#trace.vocabulary.fields;
    const held = attributes[holder ?? -1];
    const collectedAt = (values[seriesIn(layout, holder, collected)] ?? 0) * SECOND || time;
    return (
      held && { value: Number.NaN, collectedAt, capturedAt: time, stale: held[stale] === 'true', launch: held[launch] }
    );
  }
}
