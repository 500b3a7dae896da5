import { commonLength } from '../text/lists.ts';
import { EntityState, type Origins, type Tree } from './entity-state.ts';
import { indexOfLayout, type LayoutIndex } from './layout-index.ts';
import type { EntityId, Layout, Snapshot } from './snapshot.ts';
import type { Vocabulary } from './vocabulary.ts';

const trees = new WeakMap<Snapshot, CaptureTree>();

export function treeOf(kinds: Vocabulary['kinds'], snapshot: Snapshot): CaptureTree {
  if (trees.get(snapshot)?.kinds !== kinds) trees.set(snapshot, new CaptureTree(kinds, snapshot));
  return trees.get(snapshot)!;
}

/** The entities of a capture that tells all about them, as most do. */
class CaptureTree implements Tree {
  readonly kinds: Vocabulary['kinds'];
  readonly #snapshot: Snapshot;
  readonly #index: LayoutIndex;
  readonly #origins: Origins;
  /** What it was last compared with. */
  #compared: (Pick<Snapshot, 'layout' | 'attributes'> & { changedUnder: Set<number> }) | undefined;

  constructor(kinds: Vocabulary['kinds'], snapshot: Snapshot) {
    const { state, metrics } = snapshot.scope;
    this.kinds = kinds;
    this.#snapshot = snapshot;
    this.#index = indexOfLayout(snapshot.layout);
    this.#origins = {
      observed: snapshot,
      stated: state ? snapshot : undefined,
      measured: metrics ? snapshot : undefined,
    };
  }

  stateOf(index: number, parent: EntityId): EntityState {
    const { layout, attributes } = this.#snapshot;
    const info = layout.entities[index]!;
    const series = this.#origins.measured && this.#index.series[index];
    const state = new EntityState(
      info,
      parent,
      attributes[index]!,
      this.#origins,
      series,
      this.kinds[info.kind]?.defaults,
    );
    return state.withChildrenIn(this, index);
  }

  childrenOf(index: number): EntityState[] {
    const { layout, attributes } = this.#snapshot;
    const listed = this.#index.children[index]!;
    // A list that is filtered takes room for seventeen.
    const shown = listed.every((child) => attributes[child]) ? listed : listed.filter((child) => attributes[child]);
    return shown.map((child) => this.stateOf(child, layout.entities[index]!.entity));
  }

  hasSameUnder(index: number, other: CaptureTree): boolean {
    const { layout, attributes } = other.#snapshot;
    if (this.#compared?.attributes !== attributes || this.#compared.layout !== layout)
      this.#compared = { layout, attributes, changedUnder: changedUnder(other.#snapshot, this.#snapshot) };
    return !this.#compared.changedUnder.has(index);
  }
}

/** The indexes of the entities under which anything differs but values. From where the layouts part, all does. */
function changedUnder(before: Snapshot, after: Snapshot): Set<number> {
  const holders = new Set<number>();
  const mark = ({ entities }: Layout, index: number) => {
    for (let at = index; at >= 0 && !holders.has(at); at = entities[at]!.parent) holders.add(at);
  };
  const isSameLayout = before.layout === after.layout;
  const alike = isSameLayout
    ? after.layout.entities.length
    : commonLength(before.layout.entities, after.layout.entities);
  const seriesAlike = isSameLayout
    ? after.layout.series.length
    : commonLength(before.layout.series, after.layout.series);
  for (let index = 0; before.attributes !== after.attributes && index < alike; index++)
    if (before.attributes[index] !== after.attributes[index]) mark(after.layout, after.layout.entities[index]!.parent);
  for (const { layout } of [before, after]) {
    const { entities, series } = layout;
    for (let index = alike; index < entities.length; index++) {
      holders.add(index);
      mark(layout, entities[index]!.parent);
    }
    for (let index = seriesAlike; index < series.length; index++) mark(layout, series[index]!.owner);
  }
  return holders;
}
