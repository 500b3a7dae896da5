import type { Millis } from '../text/time.ts';
import {
  type Attributes,
  childId,
  type EntityId,
  type EntityInfo,
  ROOT,
  type Scope,
  type SeriesInfo,
  type Snapshot,
} from './snapshot.ts';

export function sameAttributes(a: Attributes | undefined, b: Attributes | undefined): boolean {
  if (a === b) return true;
  if (!a || !b) return false;
  let surplus = 0;
  for (const name in a) {
    if (a[name] !== b[name]) return false;
    surplus++;
  }
  for (const _ in b) surplus--;
  return surplus === 0;
}

const sameEntity = (a: EntityInfo, b: EntityInfo) =>
  a.entity === b.entity && a.parent === b.parent && a.kind === b.kind && a.key === b.key;
export const sameSeries = (a: SeriesInfo, b: SeriesInfo) =>
  a.owner === b.owner && a.name === b.name && a.isAttribute === b.isAttribute && sameAttributes(a.details, b.details);

/** A list that is an earlier one for as long as the same is added to it. */
class SharedList<Item> {
  items: Item[];
  length = 0;
  isShared = true;
  readonly #same: (a: Item, b: Item) => boolean;

  constructor(earlier: Item[] | undefined, same: (a: Item, b: Item) => boolean) {
    this.items = earlier ?? [];
    this.#same = same;
  }

  /** Returns the item that the list now holds. */
  add(item: Item): Item {
    if (this.isShared) {
      const earlier = this.items[this.length];
      if (earlier === item || (earlier !== undefined && this.#same(earlier, item))) {
        this.length++;
        return earlier!;
      }
      [this.items, this.isShared] = [this.since(0), false];
    }
    this.length = this.items.push(item);
    return item;
  }

  since(start: number): Item[] {
    return this.items.slice(start, this.length);
  }

  finish(): Item[] {
    return this.length === this.items.length ? this.items : this.since(0);
  }
}

/** Where a builder stands. */
export interface Mark {
  entities: number;
  series: number;
}

/** An entity and all under it, without its values, as one builder made it and another can take it over. */
export interface Fragment {
  /** Where it was last placed, which its indexes refer to. */
  at: Mark;
  /** The builder that placed it. */
  placedIn: symbol;
  entities: EntityInfo[];
  attributes: Attributes[];
  series: SeriesInfo[];
}

/** A fragment must not keep its snapshot alive, so both only carry the name of their builder. */
const builders = new WeakMap<Snapshot, symbol>();

/**
 * Collects one snapshot. What equals the `previous` one is shared with it, since later stages cache by layout and
 * skip attributes that are the same object.
 */
export class SnapshotBuilder {
  /** Valid up to `mark().series`. Beyond it, there is room for as many as were last reserved. */
  values: Float64Array;
  changedAt: Float64Array;
  readonly exact = new Map<number, bigint>();
  readonly #name = Symbol();
  readonly #previous: Snapshot | undefined;
  readonly #previousBuilder: symbol | undefined;
  readonly #entities: SharedList<EntityInfo>;
  readonly #series: SharedList<SeriesInfo>;
  readonly #attributes: Attributes[] = [];
  readonly #uses = new Map<EntityId, number>();

  constructor(previous?: Snapshot) {
    this.#previous = previous;
    this.#previousBuilder = previous && builders.get(previous);
    this.#entities = new SharedList(previous?.layout.entities, sameEntity);
    this.#series = new SharedList(previous?.layout.series, sameSeries);
    this.values = new Float64Array(previous?.values.length ?? 0);
    this.changedAt = new Float64Array(this.values.length);
  }

  mark(): Mark {
    return { entities: this.#entities.length, series: this.#series.length };
  }

  idOf(index: number): EntityId {
    return this.#entities.items[index]!.entity;
  }

  /** Returns the entity's index. The root comes first, with -1 for its parent. */
  addEntity(parent: number, kind: string, prefix: string, key: string, attributes: Attributes): number {
    const index = this.#entities.length;
    const entity = parent < 0 ? ROOT : this.#unique(childId(this.idOf(parent), prefix, key));
    this.#entities.add({ entity, kind, key, parent });
    const earlier = this.#previous?.attributes[index];
    this.#attributes.push(sameAttributes(earlier, attributes) ? earlier! : attributes);
    return index;
  }

  setAttribute(index: number, name: string, value: string): void {
    this.#attributes[index] = { ...this.#attributes[index], [name]: value };
  }

  addValue(series: SeriesInfo, value: number | bigint, changedAt: Millis): void {
    const index = this.#series.length;
    this.reserve(1);
    this.#series.add(series);
    if (typeof value === 'bigint') this.exact.set(index, value);
    this.values[index] = Number(value);
    this.changedAt[index] = changedAt;
  }

  reserve(count: number): void {
    const needed = this.#series.length + count;
    if (needed <= this.values.length) return;
    const grown = (array: Float64Array) => {
      const larger = new Float64Array(Math.ceil(1.25 * needed) + 256);
      larger.set(array);
      return larger;
    };
    [this.values, this.changedAt] = [grown(this.values), grown(this.changedAt)];
  }

  /** What was added since `at`, which must be one entity with all under it. */
  fragmentSince(at: Mark): Fragment {
    const [entities, attributes] = [this.#entities.since(at.entities), this.#attributes.slice(at.entities)];
    return { at, placedIn: this.#name, entities, attributes, series: this.#series.since(at.series) };
  }

  /** False if an entity of that name is there already, since a twin is named otherwise. */
  canAdd({ entities }: Fragment): boolean {
    return !this.#uses.has(entities[0]!.entity);
  }

  /** Its values must have been written beyond the mark. `parent` must have the name that its parent had. */
  addFragment(fragment: Fragment, parent: number): void {
    const at = this.mark();
    this.#uses.set(fragment.entities[0]!.entity, 1);
    for (const attributes of fragment.attributes) this.#attributes.push(attributes);
    const staysPut =
      fragment.placedIn === this.#previousBuilder &&
      this.#entities.isShared &&
      this.#series.isShared &&
      at.entities === fragment.at.entities &&
      at.series === fragment.at.series;
    if (staysPut) {
      this.#entities.length += fragment.entities.length;
      this.#series.length += fragment.series.length;
    } else this.#move(fragment, parent, at);
    fragment.placedIn = this.#name;
  }

  #move(fragment: Fragment, parent: number, at: Mark): void {
    const { entities, series } = fragment;
    const shift = at.entities - fragment.at.entities;
    for (let i = 0; i < entities.length; i++) {
      const info = entities[i]!;
      const moved = i === 0 ? parent : info.parent + shift;
      entities[i] = this.#entities.add(moved === info.parent ? info : { ...info, parent: moved });
    }
    for (let i = 0; i < series.length; i++) {
      const info = series[i]!;
      series[i] = this.#series.add(
        shift === 0 ? info : seriesInfo(info.owner + shift, info.name, info.details, info.isAttribute),
      );
    }
    fragment.at = at;
  }

  finish(time: Millis, scope: Scope): Snapshot {
    const earlier = this.#previous?.layout;
    const { length } = this.#series;
    const [entities, series] = [this.#entities.finish(), this.#series.finish()];
    const same = earlier?.entities === entities && earlier.series === series;
    const fitted = (array: Float64Array) => (array.length === length ? array : array.slice(0, length));
    const snapshot = {
      time,
      scope,
      layout: same ? earlier : { entities, series },
      attributes: this.#attributes,
      values: fitted(this.values),
      changedAt: fitted(this.changedAt),
      exact: this.exact,
    };
    builders.set(snapshot, this.#name);
    return snapshot;
  }

  /** Twins get a number, so that neither is lost. No escaped key holds `%~`. */
  #unique(entity: EntityId): EntityId {
    const uses = (this.#uses.get(entity) ?? 0) + 1;
    this.#uses.set(entity, uses);
    return uses === 1 ? entity : `${entity}%~${uses}`;
  }
}

/** Gives all series one shape, which keeps the loops over them fast. */
export function seriesInfo(owner: number, name: string, details?: Attributes, isAttribute?: true): SeriesInfo {
  return { owner, name, details, isAttribute };
}
