import { type Attributes, type Layout, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import { type Tail, tailOf } from '../../shared/text/lists.ts';

/** A snapshot on its way to another thread, without what it shares with the last of its scope. */
export interface Parcel extends Omit<Snapshot, 'layout' | 'attributes' | 'changedAtOf' | 'batches'> {
  layout: { [List in keyof Layout]: Tail<Layout[List][number]> } | undefined;
  attributes: { length: number; changed: [number, Attributes | undefined][] };
}

const NOTHING: Pick<Snapshot, 'layout' | 'attributes'> = { layout: { entities: [], series: [] }, attributes: [] };

/** Each end has one. What is the same object in two snapshots at one end is so at the other, where it keys caches. */
export class Parcels {
  readonly #last = new Map<string, typeof NOTHING>();

  pack(snapshot: Snapshot): Parcel {
    const { time, statedTime, scope, layout, attributes, values, changedAt, exact } = snapshot;
    const last = this.#last.get(statedScopeKey(scope)) ?? NOTHING;
    this.#last.set(statedScopeKey(scope), { layout, attributes });
    const changed: Parcel['attributes']['changed'] = [];
    for (let index = 0; index < attributes.length; index++)
      if (attributes[index] !== last.attributes[index]) changed.push([index, attributes[index]]);
    return {
      ...{ time, statedTime, scope, values, changedAt, exact },
      attributes: { length: attributes.length, changed },
      layout:
        layout === last.layout
          ? undefined
          : {
              entities: tailOf(layout.entities, last.layout.entities),
              series: tailOf(layout.series, last.layout.series),
            },
    };
  }

  unpack({ layout: tails, attributes: { length, changed }, ...rest }: Parcel): Snapshot {
    const last = this.#last.get(statedScopeKey(rest.scope)) ?? NOTHING;
    const layout = tails
      ? { entities: joined(last.layout.entities, tails.entities), series: joined(last.layout.series, tails.series) }
      : last.layout;
    const attributes = last.attributes.slice(0, length);
    while (attributes.length < length) attributes.push(undefined);
    for (const [index, table] of changed) attributes[index] = table;
    this.#last.set(statedScopeKey(rest.scope), { layout, attributes });
    return { ...rest, layout, attributes };
  }
}

const joined = <Item>(before: Item[], { kept, added }: Tail<Item>) => before.slice(0, kept).concat(added);
