import type { EntityId, Layout } from './snapshot.ts';

/** Look-ups into a layout, each by entity index. */
export interface LayoutIndex {
  readonly byId: Map<EntityId, number>;
  children: number[][];
  series: number[][];
}

const indexes = new WeakMap<Layout, LayoutIndex>();

export function indexOfLayout(layout: Layout): LayoutIndex {
  let index = indexes.get(layout);
  if (!index) {
    index = build(layout);
    indexes.set(layout, index);
  }
  return index;
}

/** The index of an entity's series of that name, or -1. */
export function seriesIn(layout: Layout, entity: number | undefined, name: string): number {
  return indexOfLayout(layout).series[entity ?? -1]?.find((index) => layout.series[index]!.name === name) ?? -1;
}

/** A seek builds one, so no list has spare room, and names are indexed only when one is looked up. */
function build({ entities, series }: Layout): LayoutIndex {
  let byId: LayoutIndex['byId'] | undefined;
  return {
    get byId() {
      byId ??= new Map(entities.map(({ entity }, position) => [entity, position]));
      return byId;
    },
    children: positionsBy(
      entities.length,
      entities.map(({ parent }) => parent),
    ),
    series: positionsBy(
      entities.length,
      series.map(({ owner }) => owner),
    ),
  };
}

/** For each of `count` entities, the positions at which `owners` has it. */
function positionsBy(count: number, owners: number[]): number[][] {
  const left = new Int32Array(count);
  for (const owner of owners) if (owner >= 0) left[owner]!++;
  const lists = new Array<number[]>(count);
  for (let owner = 0; owner < count; owner++) lists[owner] = new Array(left[owner]);
  for (let position = owners.length - 1; position >= 0; position--) {
    const owner = owners[position]!;
    if (owner >= 0) lists[owner]![--left[owner]!] = position;
  }
  return lists;
}
