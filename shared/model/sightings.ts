import { inNaturalOrder } from '../text/strings.ts';
import { treeOf } from './capture-tree.ts';
import { type Aspect, extentOf, passesOver, reads, unreadOf } from './coverage.ts';
import { EntityState } from './entity-state.ts';
import { indexOfLayout } from './layout-index.ts';
import type { Attributes, EntityId, EntityInfo, Snapshot } from './snapshot.ts';
import type { Vocabulary } from './vocabulary.ts';

type Kinds = Vocabulary['kinds'];

/** A capture that looked for an entity. */
export interface Sighting {
  snapshot: Snapshot;
  /** In its layout; -1 if the entity was not there. */
  index: number;
  /** What it left unread above the entity. */
  unread: readonly string[];
}

/** Puts an entity together from its sightings, newest first. The first must show it. */
export function stateFrom(kinds: Kinds, sightings: Sighting[], parent: EntityId): EntityState {
  const { snapshot, index } = sightings[0]!;
  const info = snapshot.layout.entities[index]!;
  if (sightings.length === 1 && !(snapshot.scope.unread && extentOf(snapshot.scope, info.entity)))
    return treeOf(kinds, snapshot).stateOf(index, parent);
  const latestOf = (aspect: Aspect) => {
    const found = sightings.find((each) => reads(each.snapshot.scope, info.entity, aspect));
    return found && found.index >= 0 ? found : undefined;
  };
  const [stated, measured] = [latestOf('state'), latestOf('metrics')];
  // Some attributes come only with the metrics, unless the state is known to be complete.
  const isComplete = stated && (stated.snapshot.scope.metrics || stated.snapshot.scope.onChange);
  let attributes = snapshot.attributes[index]!;
  for (const each of sightings) {
    if (each !== sightings[0] && (each === stated || each === measured))
      attributes = { ...attributesIn(each), ...attributes };
    if (each === stated && isComplete) break;
  }
  const origins = { observed: snapshot, stated: stated?.snapshot, measured: measured?.snapshot };
  const series = measured && indexOfLayout(measured.snapshot.layout).series[measured.index];
  const state = new EntityState(info, parent, attributes, origins, series, kinds[info.kind]?.defaults);
  return state.withChildren(childrenFrom(kinds, sightings, info.entity));
}

export const attributesIn = ({ snapshot, index }: Sighting): Attributes | undefined => snapshot.attributes[index];

/** Those that one capture shows keep its order. A mixture gets one that does not change with who was seen last. */
export function inSteadyOrder(states: EntityState[]): EntityState[] {
  const isMixed = states.some(({ observed }) => observed !== states[0]!.observed);
  return isMixed ? states.sort((a, b) => inNaturalOrder(a.key, b.key) || inNaturalOrder(a.entity, b.entity)) : states;
}

function childrenFrom(kinds: Kinds, above: Sighting[], parent: EntityId): EntityState[] {
  const sightings = above.map((each) => {
    const own = each.index < 0 ? undefined : unreadOf(each.snapshot.scope, parent);
    return own?.length === 0 ? each : { ...each, unread: own ? [...each.unread, ...own] : [] };
  });
  const stateOf = ({ entity, kind }: EntityInfo) => {
    const own = sightings.flatMap(({ snapshot, unread }) => {
      const index = indexOfLayout(snapshot.layout).byId.get(entity) ?? -1;
      if (snapshot.attributes[index]) return { snapshot, index, unread };
      return passesOver(snapshot.scope, unread, entity, kind) ? [] : { snapshot, index: -1, unread };
    });
    return own[0]!.index < 0 ? [] : stateFrom(kinds, own, parent);
  };
  const { unread } = sightings[0]!;
  if (unread.length === 0) return childrenIn(sightings[0]!).flatMap(stateOf);
  const all = new Map(sightings.flatMap(childrenIn).map((info) => [info.entity, info]));
  return [...Map.groupBy(all.values().toArray().flatMap(stateOf), ({ kind }) => kind)]
    .sort(([a], [b]) => Object.keys(kinds).indexOf(a) - Object.keys(kinds).indexOf(b) || a.localeCompare(b))
    .flatMap(([, states]) => inSteadyOrder(states));
}

function childrenIn({ snapshot: { layout, attributes }, index }: Sighting): EntityInfo[] {
  return (indexOfLayout(layout).children[index] ?? []).flatMap((child) =>
    attributes[child] ? layout.entities[child]! : [],
  );
}
