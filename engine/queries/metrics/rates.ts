import { Counter, isNewCollection, LONGEST_DIP } from '../../../shared/model/counters.ts';
import { mayHaveSkipped } from '../../../shared/model/coverage.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import { indexOfLayout, seriesIn } from '../../../shared/model/layout-index.ts';
import { mayBeAnotherRun, type Version } from '../../../shared/model/runs.ts';
import type { EntityInfo, Layout, Snapshot } from '../../../shared/model/snapshot.ts';
import { isCollected } from '../../../shared/model/vocabulary.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';

/** Captures may be stale, or come faster than collections and repeat them. Each that is looked at must be decoded. */
const MOST_CAPTURES_BACK = 16;

/** One capture of a node or host. */
interface Capture extends Version {
  snapshot: Snapshot;
  /** Of the node or host, in the snapshot's layout. */
  place: number | undefined;
  collectedAt: Millis;
  stale: boolean;
}

/** The captures of one run of a node or host, newest first, as far back as they have been needed. */
interface Past {
  holder: EntityInfo;
  captures: Capture[];
  /** Where each fresh collection is last shown. */
  collections: number[];
  isWhole: boolean;
}

/** The rates of counters at one time, as a `Counter` gives them that has read their last few collections. */
export class Rates {
  readonly #trace: Trace;
  readonly #pasts = new Map<Snapshot, Past[]>();
  readonly #previous = new Map<Snapshot, Snapshot | undefined>();

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  of(state: EntityState, names: readonly string[]): number | null {
    const [now, index] = [state.measured, state.seriesIndex(names)];
    if (!now || index < 0) return null;
    const { owner, name } = now.layout.series[index]!;
    const past = this.#pastOf(now, this.#holderOf(now.layout, owner));
    const valueIn = ({ snapshot: { layout, values } }: Capture) =>
      values[layout === now.layout ? index : seriesIn(layout, indexOfLayout(layout).byId.get(state.entity), name)] ??
      Number.NaN;
    let oldest = this.#reach(past, 1);
    if (oldest === 0) return null;
    // A counter that has doubled may only be back from a dip. Looking that far for all would slow every seek.
    if (2 * valueIn(past.captures[oldest]!) < now.values[index]!) oldest = this.#reach(past, LONGEST_DIP + 1);

    const counter = new Counter();
    for (let at = oldest; at >= 0; at--) {
      const capture = past.captures[at]!;
      counter.take(valueIn(capture), capture.collectedAt, capture.time, capture.stale);
    }
    return counter.rate;
  }

  #holderOf(layout: Layout, entity: number): number {
    const { kind, parent } = layout.entities[entity]!;
    return isCollected(this.#trace.vocabulary, kind) || parent <= 0 ? entity : this.#holderOf(layout, parent);
  }

  #pastOf(snapshot: Snapshot, holder: number): Past {
    const pasts = this.#pasts.get(snapshot) ?? this.#pasts.set(snapshot, []).get(snapshot)!;
    if (!pasts[holder]) {
      const [info, now] = [snapshot.layout.entities[holder]!, this.#captureOf(snapshot, holder)];
      pasts[holder] = { holder: info, captures: [now], collections: [0], isWhole: now.stale };
    }
    return pasts[holder];
  }

  /** The index of the capture that lies so many collections back, or of the oldest that there is. */
  #reach(past: Past, back: number): number {
    const { holder, captures, collections } = past;
    while (collections.length <= back && !past.isWhole && captures.length <= MOST_CAPTURES_BACK) {
      const later = captures.at(-1)!;
      const snapshot = this.#before(later.snapshot, holder);
      const place =
        snapshot?.layout === later.snapshot.layout
          ? later.place
          : snapshot && indexOfLayout(snapshot.layout).byId.get(holder.entity);
      const earlier = snapshot && this.#captureOf(snapshot, place);
      past.isWhole = !earlier?.attributes || mayBeAnotherRun(this.#trace.vocabulary, holder.kind, earlier, later);
      if (!earlier || past.isWhole) break;
      if (!earlier.stale && isNewCollection(earlier.collectedAt, captures[collections.at(-1)!]!.collectedAt))
        collections.push(captures.length);
      captures.push(earlier);
    }
    return collections[back] ?? collections.at(-1)!;
  }

  /** Most holders share theirs, which is then decoded once. */
  #before(snapshot: Snapshot, { entity }: EntityInfo): Snapshot | undefined {
    if (!this.#previous.has(snapshot)) this.#previous.set(snapshot, this.#trace.reader.before(snapshot));
    const shared = this.#previous.get(snapshot);
    return shared && mayHaveSkipped(shared.scope, entity) ? this.#trace.reader.before(snapshot, entity) : shared;
  }

  #captureOf(snapshot: Snapshot, holder: number | undefined): Capture {
    const { collected, stale } = this.#trace.vocabulary.fields;
    const { layout, values, time } = snapshot;
    const attributes = snapshot.attributes[holder ?? -1];
    const collectedAt = (values[seriesIn(layout, holder, collected)] ?? 0) * SECOND || time;
    return { snapshot, place: holder, time, attributes, collectedAt, stale: attributes?.[stale] === 'true' };
  }
}
