import { sameAttributes } from '../../../shared/model/builder.ts';
import type { Attributes, EntityInfo, Layout, SeriesInfo, Snapshot } from '../../../shared/model/snapshot.ts';
import { compress, decompress, release } from './bytes.ts';
import { ListsParser } from './lists-parser.ts';

type AttributeRows = Snapshot['attributes'][];

/** An entity's index and its new attributes; null when it leaves. */
export type AttributeChange = [entity: number, attributes: Attributes | null];

export function attributeChanges(before: Snapshot['attributes'], after: Snapshot['attributes']): AttributeChange[] {
  const changes: AttributeChange[] = [];
  for (let entity = 0; entity < Math.max(before.length, after.length); entity++) {
    if (!sameAttributes(before[entity], after[entity])) changes.push([entity, after[entity] ?? null]);
  }
  return changes;
}

export function withChanges(before: Snapshot['attributes'], changes: AttributeChange[]): Snapshot['attributes'] {
  if (changes.length === 0) return before;
  const after = [...before];
  for (const [entity, attributes] of changes) after[entity] = attributes ?? undefined;
  return after;
}

/** Lists that run side by side and hold distances rather than positions, because those repeat and so compress. */
export interface StoredLayout {
  /** The part of each entity's name that follows its parent's. */
  names: string[];
  kinds: string[];
  /** Null where the key is all that follows the first colon of the name. */
  keys: (string | null)[];
  parentDistances: number[];
  metrics: Omit<SeriesInfo, 'owner'>[];
  seriesMetrics: number[];
  ownerSteps: number[];
}

export const afterColon = (name: string) => name.slice(name.indexOf(':') + 1);
export const nameStart = (entities: EntityInfo[], parent: number) => (parent > 0 ? entities[parent]!.entity : '');

const metricKeys = new WeakMap<Attributes, Map<string, string>>();

/** All that tells a metric from another of the same entity, as JSON. */
function metricKey(name: string, details: Attributes | undefined, isAttribute: true | undefined): string {
  if (!details || isAttribute) return JSON.stringify({ name, details, isAttribute });
  const byName = metricKeys.get(details) ?? metricKeys.set(details, new Map()).get(details)!;
  return byName.get(name) ?? byName.set(name, JSON.stringify({ name, details })).get(name)!;
}

export function encodeLayout({ entities, series }: Layout): Buffer {
  const metrics = new Map<string, number>();
  const names = entities.map(({ entity, parent }) => entity.slice(nameStart(entities, parent).length));
  const seriesMetrics = series.map(({ name, details, isAttribute }) => {
    const metric = metricKey(name, details, isAttribute);
    if (!metrics.has(metric)) metrics.set(metric, metrics.size);
    return metrics.get(metric)!;
  });
  const stored: StoredLayout = {
    names,
    kinds: entities.map(({ kind }) => kind),
    keys: entities.map(({ key }, index) => (key === afterColon(names[index]!) ? null : key)),
    parentDistances: entities.map(({ parent }, index) => index - parent),
    metrics: [...metrics.keys()].map((metric) => JSON.parse(metric)),
    seriesMetrics,
    ownerSteps: series.map(({ owner }, index) => owner - (series[index - 1]?.owner ?? 0)),
  };
  return compress(JSON.stringify(stored));
}

/** The names of a layout's series, without decoding the rest. */
export function decodeMetrics(blob: Uint8Array): StoredLayout['metrics'] {
  const json = decompress(blob);
  // Only lists of texts and numbers lie on either side, and a text cannot hold a bare quote.
  const [opening, closing] = [',"metrics":', ',"seriesMetrics":'];
  const text = json.toString('utf8', json.indexOf(opening) + opening.length, json.lastIndexOf(closing));
  release(json);
  return JSON.parse(text);
}

/** The first row whole, and then what changed. */
export function encodeAttributes(rows: AttributeRows): Buffer {
  const changes = rows.slice(1).map((row, index) => attributeChanges(rows[index]!, row));
  return compress(JSON.stringify({ first: rows[0], changes }));
}

/** Shares what it can with the segment decoded before, which spares the garbage collector most of its work on a seek. */
export class AttributeDecoder {
  readonly #parser = new ListsParser<{ first: (Attributes | null)[]; changes: AttributeChange[][] }>();

  decode(blob: Uint8Array) {
    const lists = this.#parser.split(decompress(blob));
    const [{ first }, changes] = [lists, lists.changes.all()];
    let start: Snapshot['attributes'] | undefined;
    let last: { row: number; attributes: Snapshot['attributes'] } | undefined;
    return {
      /** Only the row last asked for is kept, and the next is quick to reach from it. */
      all(row: number): Snapshot['attributes'] {
        start ??= first.all().map((attributes) => attributes ?? undefined);
        const from = last && last.row <= row ? last : { row: 0, attributes: start };
        last = { row, attributes: withChanges(from.attributes, changes.slice(from.row, row).flat()) };
        return last.attributes;
      },
      /** Of a few entities, whose `places` in the result are by their index. */
      some(row: number, places: ReadonlyMap<number, number>): Snapshot['attributes'] {
        const attributes = [...places.keys()].map((entity) => first.at(entity) ?? undefined);
        for (const ofRow of changes.slice(0, row))
          for (const change of ofRow)
            if (places.has(change[0])) attributes[places.get(change[0])!] = change[1] ?? undefined;
        return attributes;
      },
    };
  }
}
