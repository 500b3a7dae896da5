import type { Millis } from '../text/time.ts';
import { type Attributes, changedAtIn, type EntityId, type SeriesInfo, type Snapshot } from './snapshot.ts';

export interface MetricValue {
  series: SeriesInfo;
  value: number | bigint;
  /** NaN when the source does not say. */
  changedAt: Millis;
}

export type Origins = Partial<Pick<EntityState, 'observed' | 'stated' | 'measured'>>;

/** Knows what is under entities, each by its index. Few are ever looked into, so their children wait until they are. */
export interface Tree {
  childrenOf(index: number): readonly EntityState[];
  /** Whether all under the entity surely are those of the other tree, with the same attributes and series. */
  hasSameUnder(index: number, other: Tree): boolean;
}

const NO_SERIES: readonly number[] = [];
const NO_CHILDREN: readonly EntityState[] = [];

/** What has not changed stays the same object, which spares later stages the comparison. */
const completed = new WeakMap<Attributes, Attributes>();

function withDefaults(attributes: Attributes, defaults: Attributes): Attributes {
  for (const name in defaults) {
    if (name in attributes) continue;
    if (!completed.has(attributes)) completed.set(attributes, { ...attributes, ...defaults, ...attributes });
    return completed.get(attributes)!;
  }
  return attributes;
}

/** One entity at one time. */
export class EntityState {
  readonly entity: EntityId;
  readonly kind: string;
  readonly key: string;
  readonly parent: EntityId | null;
  /** With its kind's defaults, and without timestamps that merely advance; see `allAttributes`. */
  readonly attributes: Attributes;
  /** The latest capture that shows it. If that is older than the world, it has only been carried forward. */
  readonly observed: Snapshot | undefined;
  /** The captures that its state and its metrics come from. Either may be older still, or missing. */
  readonly stated: Snapshot | undefined;
  readonly measured: Snapshot | undefined;
  readonly #series: readonly number[];
  readonly #given: Attributes;
  #children: readonly EntityState[] | undefined = NO_CHILDREN;
  #tree: Tree | undefined;
  #index = -1;

  constructor(
    identity: { entity: EntityId; kind: string; key: string },
    parent: EntityId | null,
    attributes: Attributes,
    { observed, stated, measured }: Origins,
    series: readonly number[] = NO_SERIES,
    defaults?: Attributes,
  ) {
    this.entity = identity.entity;
    this.kind = identity.kind;
    this.key = identity.key;
    this.parent = parent;
    this.#given = attributes;
    this.attributes = defaults ? withDefaults(attributes, defaults) : attributes;
    this.observed = observed;
    this.stated = stated;
    this.measured = measured;
    this.#series = series;
  }

  /** For whoever puts the world together. */
  withChildren(children: readonly EntityState[]): this {
    this.#children = children;
    return this;
  }

  withChildrenIn(tree: Tree, index: number): this {
    this.#children = undefined;
    this.#tree = tree;
    this.#index = index;
    return this;
  }

  get children(): readonly EntityState[] {
    this.#children ??= this.#tree!.childrenOf(this.#index);
    return this.#children;
  }

  /** If so, only values can have changed under it. It says no wherever it cannot tell at once. */
  hasSameUnder(earlier: EntityState): boolean {
    return !!earlier.#tree && this.#index === earlier.#index && !!this.#tree?.hasSameUnder(this.#index, earlier.#tree);
  }

  get observedAt(): Millis {
    return this.observed?.time ?? Number.NEGATIVE_INFINITY;
  }

  /** What is said of it was worked out afterwards, and not seen at the time. */
  get isReconstructed(): boolean {
    return !!this.observed?.scope.reconstructed;
  }

  /** The first of the named metrics that it has. */
  metric(names: readonly string[]): { name: string; value: number; changedAt: Millis } | undefined {
    const [snapshot, index] = [this.measured, this.seriesIndex(names)];
    if (!snapshot || index < 0 || Number.isNaN(snapshot.values[index])) return undefined;
    return {
      name: snapshot.layout.series[index]!.name,
      value: snapshot.values[index]!,
      changedAt: changedAtIn(snapshot, index),
    };
  }

  /** Where in that capture the first of the named metrics is or would be, or -1. */
  seriesIndex(names: readonly string[]): number {
    let first = -1;
    for (const index of this.#series) {
      if (!names.includes(this.measured!.layout.series[index]!.name)) continue;
      if (!Number.isNaN(this.measured!.values[index])) return index;
      if (first < 0) first = index;
    }
    return first;
  }

  /** Whether its capture has a place for such a metric, filled or not. */
  hasSeries(isWanted: (series: SeriesInfo) => boolean): boolean {
    return this.#series.some((index) => isWanted(this.measured!.layout.series[index]!));
  }

  /** Of the first of the named metrics that it has. */
  value(names: readonly string[]): number | undefined {
    const value = this.measured?.values[this.seriesIndex(names)];
    return Number.isNaN(value) ? undefined : value;
  }

  metrics(): MetricValue[] {
    return this.#values().filter(({ series }) => !series.isAttribute);
  }

  /** As the capture gave them. */
  allAttributes(): Attributes {
    const timestamps = this.#values().filter(({ series }) => series.isAttribute);
    return { ...this.#given, ...Object.fromEntries(timestamps.map((s) => [s.series.name, String(s.value)])) };
  }

  /** Itself and all under it, parents first. */
  subtree(into: EntityState[] = []): EntityState[] {
    into.push(this);
    for (const child of this.children) child.subtree(into);
    return into;
  }

  #values(): MetricValue[] {
    const snapshot = this.measured;
    if (!snapshot) return [];
    return this.#series
      .filter((index) => !Number.isNaN(snapshot.values[index]))
      .map((index) => ({
        series: snapshot.layout.series[index]!,
        value: snapshot.exact.get(index) ?? snapshot.values[index]!,
        changedAt: changedAtIn(snapshot, index),
      }));
  }
}
