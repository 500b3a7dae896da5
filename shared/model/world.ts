import type { Millis } from '../text/time.ts';
import { extentOf, passesOver, topOf, unreadOf } from './coverage.ts';
import { EntityState } from './entity-state.ts';
import { indexOfLayout } from './layout-index.ts';
import { attributesIn, inSteadyOrder, type Sighting, stateFrom } from './sightings.ts';
import { type Attributes, type EntityId, ROOT, type Snapshot } from './snapshot.ts';
import type { Vocabulary } from './vocabulary.ts';

type Kinds = Vocabulary['kinds'];

/** What is known of a top-level entity. */
interface Top {
  /** Newest first: the latest of each extent, back to one that read all of it. */
  sightings: Sighting[];
  /** Built when first asked for. */
  state?: EntityState;
}

/** All top-level entities of one kind, as last observed. */
export class Part {
  readonly kind: string;
  readonly newest: Snapshot;
  /** The latest captures of state and of metrics; often the same as `newest`. Each entity knows its own. */
  readonly state: Snapshot | undefined;
  readonly metrics: Snapshot | undefined;
  readonly #kinds: Kinds;
  readonly #known = new Map<EntityId, Top>();
  #tops: EntityState[] | undefined;

  constructor(kinds: Kinds, kind: string, snapshot: Snapshot, before: Part | undefined) {
    const { scope, layout, attributes } = snapshot;
    this.#kinds = kinds;
    this.kind = kind;
    this.newest = snapshot;
    this.state = scope.state ? snapshot : before?.state;
    this.metrics = scope.metrics ? snapshot : before?.metrics;

    const earlier = before ? before.#known : new Map<EntityId, Top>();
    const unread = unreadOf(scope, ROOT);
    const sight = (entity: EntityId, index: number) => {
      const extent = extentOf(scope, entity);
      const older = (extent && earlier.get(entity)?.sightings) || [];
      const kept = older.filter((each) => extentOf(each.snapshot.scope, entity) !== extent);
      const sightings = [{ snapshot, index, unread }, ...kept];
      if (sightings.some(attributesIn)) this.#known.set(entity, { sightings });
    };
    for (const index of indexOfLayout(layout).tops) {
      const info = layout.entities[index]!;
      // One of a kind that the scope does not name goes with its first kind.
      const part = scope.kinds.includes(info.kind) ? info.kind : scope.kinds[0];
      if (attributes[index] && part === kind) sight(info.entity, index);
    }
    for (const [entity, top] of earlier) {
      if (this.#known.has(entity)) continue;
      if (passesOver(scope, unread, entity, kind) || isFilteredOut(snapshot, top)) this.#known.set(entity, top);
      else sight(entity, -1);
    }
  }

  get tops(): EntityState[] {
    this.#tops ??= inSteadyOrder(
      [...this.#known.values()].flatMap((top) => {
        if (top.sightings[0]!.index >= 0) top.state ??= stateFrom(this.#kinds, top.sightings, ROOT);
        return top.state ?? [];
      }),
    );
    return this.#tops;
  }
}

function isFilteredOut({ scope: { within } }: Snapshot, { sightings }: Top): boolean {
  const attributeOf = (name: string) => sightings.map((each) => attributesIn(each)?.[name]).find(Boolean) ?? '';
  return !!within && Object.entries(within).some(([name, values]) => !values.includes(attributeOf(name)));
}

/** The state at a time: each entity as it was last observed. Nothing else carries state forward. */
export class World {
  readonly time: Millis;
  readonly parts: ReadonlyMap<string, Part>;
  readonly #kinds: Kinds;
  readonly #describe: (snapshot: Snapshot) => Snapshot;
  #root: EntityState | undefined;
  /** Of the top-level entities that have been looked into, and the others. */
  readonly #byId = new Map<EntityId, EntityState>();
  #unopened: Map<EntityId, EntityState> | undefined;

  constructor(
    kinds: Kinds = {},
    time: Millis = Number.NEGATIVE_INFINITY,
    parts: ReadonlyMap<string, Part> = new Map(),
    describe = (snapshot: Snapshot) => snapshot,
  ) {
    this.#describe = describe;
    this.#kinds = kinds;
    this.time = time;
    this.parts = parts;
  }

  /** The snapshot must not be older than the last of its own scope. */
  after(given: Snapshot): World {
    const snapshot = this.#describe(given);
    const parts = new Map(this.parts);
    for (const kind of snapshot.scope.kinds) {
      // Deleted first, to keep the map in order of age.
      parts.delete(kind);
      parts.set(kind, new Part(this.#kinds, kind, snapshot, this.parts.get(kind)));
    }
    return new World(this.#kinds, Math.max(this.time, snapshot.time), parts, this.#describe);
  }

  get root(): EntityState {
    if (!this.#root) {
      const parts = [...this.parts.values()];
      const attributes = parts.flatMap((part) => Object.entries(rootAttributes(part)));
      const identity = parts[0]?.newest.layout.entities[0] ?? { entity: ROOT, kind: ROOT, key: '' };
      const root = new EntityState(identity, null, Object.fromEntries(attributes), { observed: parts.at(-1)?.newest });
      this.#root = root.withChildren(
        parts.toSorted((a, b) => a.kind.localeCompare(b.kind)).flatMap(({ tops }) => tops),
      );
    }
    return this.#root;
  }

  get(entity: EntityId): EntityState | undefined {
    this.#unopened ??= new Map(this.root.children.map((top) => [top.entity, top]));
    const top = this.#unopened.get(topOf(entity));
    for (const state of top?.subtree() ?? []) this.#byId.set(state.entity, state);
    if (top) this.#unopened.delete(top.entity);
    return entity === this.root.entity ? this.root : this.#byId.get(entity);
  }
}

export function rootAttributes({ newest, state }: Part): Attributes {
  return { ...state?.attributes[0], ...newest.attributes[0] };
}

/** Yields the world at each distinct time of snapshots that come in order. */
export function* worldsOf(snapshots: Iterable<Snapshot>, start: World): Generator<World> {
  let world = start;
  for (const snapshot of snapshots) {
    if (world !== start && snapshot.time > world.time) yield world;
    world = world.after(snapshot);
  }
  if (world !== start) yield world;
}
