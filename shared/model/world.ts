import type { Millis } from '../text/time.ts';
import { indexOfLayout } from './layout-index.ts';
import { type Attributes, changedAtIn, type EntityId, ROOT, type SeriesInfo, type Snapshot } from './snapshot.ts';
import type { Vocabulary } from './vocabulary.ts';

type Kinds = Vocabulary['kinds'];

export interface Sample {
  series: SeriesInfo;
  value: number | bigint;
  /** NaN when the source does not say. */
  changedAt: Millis;
}

const NO_SERIES: readonly number[] = [];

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
  readonly children: EntityState[] = [];
  /** The capture that its metrics come from. */
  readonly measured: Snapshot | undefined;
  readonly #series: readonly number[];
  readonly #stated: Attributes;

  constructor(
    identity: { entity: EntityId; kind: string; key: string },
    parent: EntityId | null,
    attributes: Attributes,
    measured?: Snapshot,
    series: readonly number[] = NO_SERIES,
    defaults?: Attributes,
  ) {
    this.entity = identity.entity;
    this.kind = identity.kind;
    this.key = identity.key;
    this.parent = parent;
    this.#stated = attributes;
    this.attributes = defaults ? withDefaults(attributes, defaults) : attributes;
    this.measured = measured;
    this.#series = series;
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

  /** Of the first of the named metrics that it has. */
  value(names: readonly string[]): number | undefined {
    const value = this.measured?.values[this.seriesIndex(names)];
    return Number.isNaN(value) ? undefined : value;
  }

  metrics(): Sample[] {
    return this.#samples().filter(({ series }) => !series.isAttribute);
  }

  /** As the capture gave them. */
  allAttributes(): Attributes {
    const timestamps = this.#samples().filter(({ series }) => series.isAttribute);
    return { ...this.#stated, ...Object.fromEntries(timestamps.map((s) => [s.series.name, String(s.value)])) };
  }

  /** Itself and all under it, parents first. */
  subtree(into: EntityState[] = []): EntityState[] {
    into.push(this);
    for (const child of this.children) child.subtree(into);
    return into;
  }

  #samples(): Sample[] {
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

/** All top-level entities of one kind, as last observed. */
export interface Part {
  kind: string;
  /** Says which entities exist. */
  newest: Snapshot;
  /** The latest captures of state and of metrics; often the same as `newest`. */
  state: Snapshot | undefined;
  metrics: Snapshot | undefined;
  tops: EntityState[];
}

/** The state at a time: each scope's latest capture, carried forward. */
export class World {
  readonly time: Millis;
  readonly parts: ReadonlyMap<string, Part>;
  readonly #kinds: Kinds;
  #root: EntityState | undefined;
  #byId: Map<EntityId, EntityState> | undefined;

  constructor(
    kinds: Kinds = {},
    time: Millis = Number.NEGATIVE_INFINITY,
    parts: ReadonlyMap<string, Part> = new Map(),
  ) {
    this.#kinds = kinds;
    this.time = time;
    this.parts = parts;
  }

  /** `snapshot` must not be older than the last of its own scope. */
  after(snapshot: Snapshot): World {
    const parts = new Map(this.parts);
    for (const kind of snapshot.scope.kinds) {
      const state = snapshot.scope.state ? snapshot : parts.get(kind)?.state;
      const metrics = snapshot.scope.metrics ? snapshot : parts.get(kind)?.metrics;
      // Deleted first, to keep the map in order of age.
      const tops = [
        ...outside(snapshot, parts.get(kind)?.tops ?? []),
        ...buildTops(this.#kinds, kind, snapshot, state, metrics),
      ];
      parts.delete(kind);
      parts.set(kind, { kind, newest: snapshot, state, metrics, tops });
    }
    return new World(this.#kinds, Math.max(this.time, snapshot.time), parts);
  }

  get root(): EntityState {
    if (!this.#root) {
      const parts = [...this.parts.values()];
      const attributes = parts.flatMap((part) => Object.entries(rootAttributes(part)));
      const identity = parts[0]?.newest.layout.entities[0] ?? { entity: ROOT, kind: ROOT, key: '' };
      this.#root = new EntityState(identity, null, Object.fromEntries(attributes));
      for (const part of parts.toSorted((a, b) => a.kind.localeCompare(b.kind))) {
        for (const top of part.tops) this.#root.children.push(top);
      }
    }
    return this.#root;
  }

  get(entity: EntityId): EntityState | undefined {
    this.#byId ??= new Map(this.root.subtree().map((state) => [state.entity, state]));
    return this.#byId.get(entity);
  }
}

export function rootAttributes({ newest, state }: Part): Attributes {
  return { ...state?.attributes[0], ...newest.attributes[0] };
}

/** Those that a filtered capture did not look at. */
function outside({ scope: { within, except }, layout, attributes }: Snapshot, tops: EntityState[]): EntityState[] {
  if (!within) return except ? tops.filter(({ entity }) => except.includes(entity)) : [];
  const { byId } = indexOfLayout(layout);
  const isLookedAt = (top: EntityState) =>
    attributes[byId.get(top.entity) ?? -1] ||
    Object.entries(within).every(([name, values]) => values.includes(top.attributes[name] ?? ''));
  return tops.filter((top) => !isLookedAt(top));
}

function buildTops(kinds: Kinds, kind: string, newest: Snapshot, state?: Snapshot, metrics?: Snapshot): EntityState[] {
  const { entities } = newest.layout;
  const { children } = indexOfLayout(newest.layout);
  const older = [...new Set([state, metrics])]
    .filter((snapshot): snapshot is Snapshot => snapshot !== undefined && snapshot !== newest)
    .sort((a, b) => b.time - a.time);
  const metricsIndex = metrics && indexOfLayout(metrics.layout);

  function build(index: number, parent: EntityId): EntityState {
    const info = entities[index]!;
    let attributes = newest.attributes[index]!;
    for (const snapshot of older) {
      const position = indexOfLayout(snapshot.layout).byId.get(info.entity);
      if (position !== undefined) attributes = { ...snapshot.attributes[position], ...attributes };
    }
    const position = metrics === newest ? index : metricsIndex?.byId.get(info.entity);
    const series = position === undefined ? undefined : metricsIndex?.series[position];
    const built = new EntityState(info, parent, attributes, metrics, series, kinds[info.kind]?.defaults);
    for (const child of children[index]!) if (newest.attributes[child]) built.children.push(build(child, info.entity));
    return built;
  }

  // A top-level entity of a kind that no scope names goes with the capture's first kind.
  const partOf = (index: number) =>
    newest.scope.kinds.find((k) => k === entities[index]!.kind) ?? newest.scope.kinds[0];
  return children[0]!.filter((index) => newest.attributes[index] && partOf(index) === kind).map((i) => build(i, ROOT));
}

/** Yields the world at each distinct time of snapshots that come in order. */
export function* worldsOf(snapshots: Iterable<Snapshot>, start: World): Generator<World> {
  let world = start;
  for (const snapshot of snapshots) {
    if (world !== start && snapshot.time > world.time) yield world;
    world = world.after(snapshot);
  }
  if (world !== start) yield world;
}
