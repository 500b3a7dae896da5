import { seriesInfo } from '../../../shared/model/builder.ts';
import type { EntityId, Layout, Snapshot } from '../../../shared/model/snapshot.ts';
import { metricKey } from './structure-codec.ts';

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
  /** By owner. */
  readonly #series: number[][] = [];
  readonly #keys: string[] = [];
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

  #absorb(layout: Layout): Mapping {
    const entities: number[] = [];
    for (const info of layout.entities) {
      if (!this.#entities.has(info.entity)) {
        this.#entities.set(info.entity, this.layout.entities.length);
        this.layout.entities.push({ ...info, parent: entities[info.parent] ?? -1 });
      }
      entities.push(this.#entities.get(info.entity)!);
    }
    const taken = new Uint8Array(this.layout.series.length + layout.series.length);
    const series = layout.series.map(({ owner: given, name, details, isAttribute }) => {
      const owner = entities[given]!;
      const key = metricKey(name, details, isAttribute);
      this.#series[owner] ??= [];
      // An entity can have two metrics that are alike in everything.
      let index = this.#series[owner].find((candidate) => this.#keys[candidate] === key && !taken[candidate]);
      if (index === undefined) {
        index = this.layout.series.push(seriesInfo(owner, name, details, isAttribute)) - 1;
        this.#keys.push(key);
        this.#series[owner].push(index);
      }
      taken[index] = 1;
      return index;
    });
    const direct = [entities, series].every((indexes) => indexes.every((to, from) => to === from));
    const mapping = { entities, series, direct };
    this.#mappings.set(layout, mapping);
    return mapping;
  }
}
