import { sameSeries, seriesInfo } from '../../../shared/model/builder.ts';
import type { EntityId, EntityInfo, Layout, SeriesInfo, Snapshot } from '../../../shared/model/snapshot.ts';
import { commonLength } from '../../../shared/text/lists.ts';

interface Mapping {
  entities: number[];
  series: number[];
  /** Every index maps to itself. */
  direct: boolean;
}

/** Everything that some snapshots hold, so that they fit one table although jobs come and go. It only ever grows. */
export class UnionLayout {
  readonly layout: Layout = { entities: [], series: [] };
  readonly #entities = new Map<EntityId, number>();
  /** Chains through the series of each entity: by entity its last, and by series the one before, or -1. */
  readonly #lastSeries: number[] = [];
  readonly #earlierSeries: number[] = [];
  #last: (Mapping & { layout: Layout }) | undefined;
  readonly #mappings = new WeakMap<Layout, Mapping>();

  /** The same content with indexes into this union. Its arrays may be shorter than the union later becomes. */
  fit(snapshot: Snapshot): Snapshot {
    const mapping = this.#mappings.get(snapshot.layout) ?? this.#absorb(snapshot.layout);
    if (mapping.direct) return { ...snapshot, layout: this.layout };
    const attributes: Snapshot['attributes'] = new Array(this.layout.entities.length).fill(undefined);
    const values = new Float64Array(this.layout.series.length).fill(Number.NaN);
    const changedAt = values.slice();
    const { entities, series } = mapping;
    const given = snapshot.changedAt;
    for (let from = 0; from < entities.length; from++) attributes[entities[from]!] = snapshot.attributes[from];
    for (let from = 0; from < series.length; from++) {
      values[series[from]!] = snapshot.values[from]!;
      changedAt[series[from]!] = given[from]!;
    }
    const exact = new Map([...snapshot.exact].map(([from, value]) => [mapping.series[from]!, value]));
    return { ...snapshot, layout: this.layout, attributes, values, changedAt, changedAtOf: undefined, exact };
  }

  /** Layouts mostly begin as the one before did, and so far they have its places. */
  #absorb(layout: Layout): Mapping {
    const last = this.#last ?? { layout: { entities: [], series: [] }, entities: [], series: [] };
    const entities = last.entities.slice(0, commonLength(layout.entities, last.layout.entities));
    const alike = entities.length;
    for (const info of layout.entities.slice(alike))
      entities.push(this.#placeEntity(info, entities[info.parent] ?? -1));

    const series = last.series.slice(0, commonLength(layout.series, last.layout.series));
    const firstMoved = series.findIndex((_, index) => layout.series[index]!.owner >= alike);
    if (firstMoved >= 0) series.length = firstMoved;
    const taken = new Uint8Array(this.layout.series.length + layout.series.length);
    for (const index of series) taken[index] = 1;
    for (const info of layout.series.slice(series.length))
      series.push(this.#placeSeries(info, entities[info.owner]!, taken));

    const direct = [entities, series].every((indexes) => indexes.every((to, from) => to === from));
    const mapping = { entities, series, direct };
    this.#last = { ...mapping, layout };
    this.#mappings.set(layout, mapping);
    return mapping;
  }

  #placeEntity(info: EntityInfo, parent: number): number {
    const known = this.#entities.get(info.entity);
    if (known !== undefined) return known;
    this.#entities.set(info.entity, this.layout.entities.length);
    this.#lastSeries.push(-1);
    return this.layout.entities.push(parent === info.parent ? info : { ...info, parent }) - 1;
  }

  /** An entity can have two metrics that are alike in everything, so each place is `taken` only once, the first first. */
  #placeSeries(info: SeriesInfo, owner: number, taken: Uint8Array): number {
    const all = this.layout.series;
    const wanted = owner === info.owner ? info : seriesInfo(owner, info.name, info.details, info.isAttribute);
    let place = -1;
    for (let index = this.#lastSeries[owner]!; index >= 0; index = this.#earlierSeries[index]!)
      if (!taken[index] && sameSeries(all[index]!, wanted)) place = index;
    if (place < 0) {
      place = all.push(wanted) - 1;
      this.#earlierSeries.push(this.#lastSeries[owner]!);
      this.#lastSeries[owner] = place;
    }
    taken[place] = 1;
    return place;
  }
}
