import { EntityState, type Origins, type Tree } from './entity-state.ts';
import { indexOfLayout, type LayoutIndex } from './layout-index.ts';
import type { EntityId, Snapshot } from './snapshot.ts';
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
  /** The attributes that it was last compared with, and the entities under which some differ. */
  #compared: { attributes: Snapshot['attributes']; changedUnder: Set<number> } | undefined;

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
    const shown = this.#index.children[index]!.filter((child) => attributes[child]);
    return shown.map((child) => this.stateOf(child, layout.entities[index]!.entity));
  }

  hasSameUnder(index: number, other: CaptureTree): boolean {
    const { layout, attributes } = other.#snapshot;
    if (layout !== this.#snapshot.layout) return false;
    if (this.#compared?.attributes !== attributes)
      this.#compared = { attributes, changedUnder: this.#changedUnder(attributes) };
    return !this.#compared.changedUnder.has(index);
  }

  #changedUnder(before: Snapshot['attributes']): Set<number> {
    const { layout, attributes } = this.#snapshot;
    const holders = new Set<number>();
    for (let index = 0; attributes !== before && index < layout.entities.length; index++) {
      if (attributes[index] === before[index]) continue;
      for (let at = index; at > 0; at = layout.entities[at]!.parent) holders.add(layout.entities[at]!.parent);
    }
    return holders;
  }
}
