import { applyPatches, enablePatches, type Patch, produceWithPatches } from 'immer';
import { sameAttributes } from './builder.ts';
import type { Condition, TraceEvent } from './events.ts';
import type { Scene, SceneEntity } from './scene.ts';
import type { EntityId } from './snapshot.ts';

enablePatches();

/** What an event did to a scene, and how to take it back. */
export interface Change {
  patches: Patch[];
  inverse: Patch[];
}

/** A place among the events between two snapshots. */
export interface Replay {
  scene: Scene;
  /** One for each event, in their order. */
  changes: Change[];
  /** How many of them `scene` includes. */
  applied: number;
}

export function applyEvent(scene: Scene, event: TraceEvent): Change & { scene: Scene } {
  const [next, patches, inverse] = produceWithPatches(scene, (draft) => mutate(draft, event));
  return { scene: next, patches, inverse };
}

/** Stands at the previous snapshot's `scene`, before all of `events`. */
export function startReplay(scene: Scene, events: TraceEvent[]): Replay {
  // Each event sees only the entities that it touches: immer would copy the whole scene once per event.
  const working = new Map<EntityId, SceneEntity | undefined>();
  const changes = events.map((event) => {
    const touched = touchedBy(event);
    const before = sliceOf(touched, (id) => (working.has(id) ? working.get(id) : scene[id]));
    const { scene: after, patches, inverse } = applyEvent(before, event);
    for (const id of touched) working.set(id, after[id]);
    return { patches, inverse };
  });
  return { scene, changes, applied: 0 };
}

function sliceOf(ids: EntityId[], lookUp: (id: EntityId) => SceneEntity | undefined): Scene {
  return Object.fromEntries(ids.flatMap((id) => (lookUp(id) ? [[id, lookUp(id)!]] : [])));
}

/**
 * A scene with some entities changed, or gone where `changed` has undefined. Copying ten thousand keys takes longer
 * than a frame, so the result inherits the rest: look entities up in it, and do not list its keys.
 */
export function overlaid(scene: Scene, changed: Partial<Scene>): Scene {
  const [base, earlier] = layersOf(scene);
  const differences = { ...earlier, ...changed };
  for (const id in changed) if (isSame(changed[id], base[id])) delete differences[id];
  return Object.setPrototypeOf(differences, base);
}

/** What a scene inherits, which many scenes share, and the little that it has of its own. */
export function layersOf(scene: Scene): [base: Scene, changed: Partial<Scene>] {
  const inherited: Scene = Object.getPrototypeOf(scene);
  return inherited === Object.prototype ? [scene, {}] : [inherited, scene];
}

function isSame(one: SceneEntity | undefined, other: SceneEntity | undefined): boolean {
  return sameAttributes(one?.attributes, other?.attributes) && String(one?.conditions) === String(other?.conditions);
}

/** Moves forward or back until the first `count` events are applied. */
export function replayTo(replay: Replay, count: number): Replay {
  const { scene, changes, applied } = replay;
  const patches =
    count >= applied
      ? changes.slice(applied, count).flatMap((change) => change.patches)
      : changes
          .slice(count, applied)
          .reverse()
          .flatMap((change) => change.inverse);
  if (patches.length === 0) return { ...replay, applied: count };
  const touched = patches.map(({ path }) => String(path[0]));
  const patched = applyPatches(
    sliceOf(touched, (id) => scene[id]),
    patches,
  );
  const changed = Object.fromEntries(touched.map((id) => [id, patched[id]]));
  return { scene: overlaid(scene, changed), changes, applied: count };
}

function touchedBy(event: TraceEvent): EntityId[] {
  return event.members ? Object.keys(event.members) : [event.entity];
}

function mutate(scene: Scene, event: TraceEvent): void {
  const { kind, field, after } = event;
  if (kind === 'arrived' || kind === 'departed') {
    for (const [id, attributes] of Object.entries(event.members ?? {})) {
      if (kind === 'arrived') scene[id] = { attributes, conditions: [] };
      else delete scene[id];
    }
    return;
  }
  const entity = scene[event.entity];
  if (!entity || kind === 'reconnected') return;
  if (kind === 'changed' || kind === 'restarted') {
    if (field === null) return;
    // Replaced whole, since immer refuses patches that name an attribute such as `__proto__`.
    const attributes = { ...entity.attributes, [field]: after ?? '' };
    if (after === null) delete attributes[field];
    entity.attributes = attributes;
    return;
  }
  const condition = kind.replace(/-ended$/, '') as Condition;
  const others = entity.conditions.filter((held) => held !== condition);
  entity.conditions = condition === kind ? [...others, condition] : others;
}
