import { seriesInfo } from '../../../shared/model/builder.ts';
import type { EntityId, EntityInfo, Layout, SeriesInfo } from '../../../shared/model/snapshot.ts';
import { commonLength } from '../../../shared/text/lists.ts';
import { decompress } from './bytes.ts';
import { ListsParser } from './lists-parser.ts';
import { afterColon, nameStart, type StoredLayout } from './structure-codec.ts';

/** The root and one top-level entity as a layout of their own. */
export interface LayoutPart {
  layout: Layout;
  /** The index of each entity, by its index in the whole. */
  places: Map<number, number>;
  /** The index of each series in the whole. */
  series: number[];
}

function addEntity(entities: EntityInfo[], { names, kinds, keys }: StoredLayout, index: number, parent: number): void {
  const name = names[index]!;
  const key = keys[index] ?? afterColon(name);
  entities.push({ entity: nameStart(entities, parent) + name, kind: kinds[index]!, key, parent });
}

function seriesAt({ metrics, seriesMetrics }: StoredLayout, index: number, owner: number): SeriesInfo {
  const { name, details, isAttribute } = metrics[seriesMetrics[index]!]!;
  return seriesInfo(owner, name, details, isAttribute);
}

/** Segments mostly begin with the same jobs, so each layout takes over what it can from the one decoded before it. */
export class LayoutDecoder {
  readonly #parser = new ListsParser<StoredLayout>();
  readonly #wholes = new WeakMap<StoredLayout, Layout>();
  readonly #parts = new WeakMap<StoredLayout, (top: EntityId) => LayoutPart>();
  readonly #tops = new WeakMap<Layout, EntityId>();
  #last: StoredLayout | undefined;

  parse(blob: Uint8Array): StoredLayout {
    return this.#parser.parse(decompress(blob));
  }

  whole(stored: StoredLayout): Layout {
    if (this.#wholes.has(stored)) return this.#wholes.get(stored)!;
    const last = this.#last;
    const earlier = last && this.#wholes.get(last);
    const alike = (...lists: Exclude<keyof StoredLayout, 'metrics'>[]) =>
      Math.min(...lists.map((list) => commonLength(stored[list], last?.[list] ?? [])));

    const entities = earlier?.entities.slice(0, alike('names', 'kinds', 'keys', 'parentDistances')) ?? [];
    for (let index = entities.length; index < stored.names.length; index++)
      addEntity(entities, stored, index, index - stored.parentDistances[index]!);
    const sameMetrics = JSON.stringify(stored.metrics) === JSON.stringify(last?.metrics);
    const series = (sameMetrics && earlier?.series.slice(0, alike('seriesMetrics', 'ownerSteps'))) || [];
    for (let index = series.length; index < stored.seriesMetrics.length; index++)
      series.push(seriesAt(stored, index, (series[index - 1]?.owner ?? 0) + stored.ownerSteps[index]!));
    this.#last = stored;
    return this.#wholes.set(stored, { entities, series }).get(stored)!;
  }

  part(stored: StoredLayout, top: EntityId): LayoutPart {
    if (!this.#parts.has(stored)) this.#parts.set(stored, partsOf(stored));
    const part = this.#parts.get(stored)!(top);
    this.#tops.set(part.layout, top);
    return part;
  }

  /** Of a layout that is a part. */
  topOf(layout: Layout): EntityId | undefined {
    return this.#tops.get(layout);
  }
}

/** Where the entities and series under a top-level entity lie. Those of others may lie in between. */
interface Reach {
  lastEntity: number;
  firstSeries: number;
  lastSeries: number;
  /** Of its first series. */
  owner: number;
}

function partsOf(stored: StoredLayout): (top: EntityId) => LayoutPart {
  const { names, parentDistances, ownerSteps } = stored;
  const tops = new Int32Array(names.length);
  const [byName, reaches] = [new Map<EntityId, number>(), new Map<number, Reach>()];
  for (let index = 0; index < names.length; index++) {
    const parent = index - parentDistances[index]!;
    tops[index] = parent > 0 ? tops[parent]! : index;
    if (parent > 0) reaches.get(tops[index]!)!.lastEntity = index;
    else {
      byName.set(names[index]!, index);
      reaches.set(index, { lastEntity: index, firstSeries: -1, lastSeries: -2, owner: 0 });
    }
  }
  for (let index = 0, owner = 0, reach = reaches.get(0)!; index < ownerSteps.length; index++) {
    const before = tops[owner];
    owner += ownerSteps[index]!;
    if (tops[owner] !== before) reach = reaches.get(tops[owner]!)!;
    if (reach.firstSeries < 0) Object.assign(reach, { firstSeries: index, owner });
    reach.lastSeries = index;
  }

  const parts = new Map<EntityId, LayoutPart>();
  return (name) => {
    if (parts.has(name)) return parts.get(name)!;
    // Of one that it lacks, there is only the root.
    const top = byName.get(name) ?? 0;
    const places = new Map<number, number>();
    const part: LayoutPart = { layout: { entities: [], series: [] }, places, series: [] };
    const { lastEntity, firstSeries, lastSeries, owner: firstOwner } = reaches.get(top)!;
    for (let index = 0; index <= lastEntity; index = Math.max(top, index + 1)) {
      if (index > 0 && tops[index] !== top) continue;
      places.set(index, places.size);
      addEntity(part.layout.entities, stored, index, places.get(index - parentDistances[index]!) ?? -1);
    }
    for (let index = firstSeries, owner = firstOwner; index <= lastSeries; owner += ownerSteps[++index]!) {
      if (tops[owner] !== top) continue;
      part.series.push(index);
      part.layout.series.push(seriesAt(stored, index, places.get(owner)!));
    }
    parts.set(name, part);
    return part;
  };
}
