import type { EntityId, Layout } from './snapshot.ts';

/** Look-ups into a layout, each by entity index. A seek makes one, so each is built when first asked for. */
export class LayoutIndex {
  readonly #layout: Layout;
  #byId: Map<EntityId, number> | undefined;
  #tops: number[] | undefined;
  #children: number[][] | undefined;
  #series: number[][] | undefined;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  get byId(): Map<EntityId, number> {
    this.#byId ??= new Map(this.#layout.entities.map(({ entity }, position) => [entity, position]));
    return this.#byId;
  }

  /** The children of the root. */
  get tops(): number[] {
    const { entities } = this.#layout;
    this.#tops ??= [...entities.keys()].filter((position) => entities[position]!.parent === 0);
    return this.#tops;
  }

  get children(): number[][] {
    const { entities } = this.#layout;
    this.#children ??= positionsBy(
      entities.length,
      entities.map(({ parent }) => parent),
    );
    return this.#children;
  }

  get series(): number[][] {
    const { entities, series } = this.#layout;
    this.#series ??= positionsBy(
      entities.length,
      series.map(({ owner }) => owner),
    );
    return this.#series;
  }
}

const indexes = new WeakMap<Layout, LayoutIndex>();

export function indexOfLayout(layout: Layout): LayoutIndex {
  let index = indexes.get(layout);
  if (!index) {
    index = new LayoutIndex(layout);
    indexes.set(layout, index);
  }
  return index;
}

/** The index of an entity's series of that name, or -1. */
export function seriesIn(layout: Layout, entity: number | undefined, name: string): number {
  return indexOfLayout(layout).series[entity ?? -1]?.find((index) => layout.series[index]!.name === name) ?? -1;
}

/** For each of `count` entities, the positions at which `owners` has it. No list has spare room. */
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
