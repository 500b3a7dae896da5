import { sameAttributes } from './builder.ts';
import type { Condition, EventKind, TraceEvent } from './events.ts';
import type { Scene, SceneEntity } from './scene.ts';
import type { EntityId } from './snapshot.ts';

/** As much of an event as applying it takes. */
export type Applicable = Pick<TraceEvent, 'entity' | 'kind'> &
  Partial<Pick<TraceEvent, 'field' | 'before' | 'after' | 'members'>>;

const NOT_CONDITIONS: readonly EventKind[] = ['changed', 'restarted', 'arrived', 'departed', 'reconnected'];

/** The condition that an event begins or ends, if it does. */
export function conditionOf(kind: EventKind): Condition | undefined {
  return NOT_CONDITIONS.includes(kind) ? undefined : (kind.replace(/-ended$/, '') as Condition);
}

export function touchedBy({ entity, members }: Applicable): EntityId[] {
  return members ? Object.keys(members) : [entity];
}

/** What an event makes of one of the entities that it touches. Undefined stands for one that is absent. */
export function applyEvent(
  state: SceneEntity | undefined,
  event: Applicable,
  id = event.entity,
): SceneEntity | undefined {
  const { kind, field, after, members } = event;
  if (kind === 'arrived') return { attributes: members![id]!, conditions: [] };
  if (kind === 'departed' || !state) return undefined;
  const condition = conditionOf(kind);
  if (condition) {
    const others = state.conditions.filter((held) => held !== condition);
    return { ...state, conditions: condition === kind ? [...others, condition] : others };
  }
  if (kind === 'reconnected' || !field) return state;
  const attributes = { ...state.attributes, [field]: after ?? '' };
  if (after === null) delete attributes[field];
  return { ...state, attributes };
}

/** The event that takes one back. What departed comes back without its conditions. */
export function reversed(event: Applicable): Applicable {
  const { kind, before, after } = event;
  if (kind === 'arrived' || kind === 'departed') return { ...event, kind: kind === 'arrived' ? 'departed' : 'arrived' };
  const condition = conditionOf(kind);
  if (condition) return { ...event, kind: condition === kind ? `${condition}-ended` : condition };
  return { ...event, before: after, after: before };
}

/** A place among the events between two snapshots. */
export interface Replay {
  scene: Scene;
  /** For each event in turn, the entities that it touches. */
  changes: { before: Partial<Scene>; after: Partial<Scene> }[];
  /** How many of them `scene` includes. */
  applied: number;
}

/** Stands at the previous snapshot's `scene`, before all of `events`. */
export function startReplay(scene: Scene, events: TraceEvent[]): Replay {
  const working = new Map<EntityId, SceneEntity | undefined>();
  const changes = events.map((event) => {
    const change: Replay['changes'][number] = { before: {}, after: {} };
    for (const id of touchedBy(event)) {
      change.before[id] = working.has(id) ? working.get(id) : scene[id];
      change.after[id] = applyEvent(change.before[id], event, id);
      working.set(id, change.after[id]);
    }
    return change;
  });
  return { scene, changes, applied: 0 };
}

/** Moves forward or back until the first `count` events are applied. */
export function replayTo({ scene, changes, applied }: Replay, count: number): Replay {
  const changed: Partial<Scene> = {};
  for (const { after } of changes.slice(applied, count)) Object.assign(changed, after);
  for (const { before } of changes.slice(count, applied).reverse()) Object.assign(changed, before);
  return { scene: count === applied ? scene : overlaid(scene, changed), changes, applied: count };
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
