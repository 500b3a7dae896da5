import type { Millis } from '../text/time.ts';
import { type EntityId, ROOT, type Scope } from './snapshot.ts';

export type Aspect = 'state' | 'metrics';
export const ASPECTS: readonly Aspect[] = ['state', 'metrics'];

/** Why the trace cannot tell how an entity was at a time. That is not the same as its having no trouble. */
export interface NotObserved {
  /** With `state` or `metrics`, the other was observed. */
  what: Aspect | 'all';
  reason: 'before-trace' | 'after-trace' | 'gap' | 'filtered' | 'unread' | 'absent' | 'not-captured' | 'reconstructed';
  /** Null if never until then, or not known. */
  lastObserved: Millis | null;
  /** One sentence. */
  summary: string;
}

/** An answer about an entity at a time, with whether the captures show that. */
export type WithCoverage<Answer> = Answer & { observed: boolean; notObserved: NotObserved | null };

/** What one scope left out, by top-level entity. */
interface Omissions {
  read: ReadonlySet<EntityId>;
  except: ReadonlySet<EntityId>;
  /** Of those that it read in part: a text that is the same for scopes that read the same parts. */
  partly: ReadonlyMap<EntityId, string>;
  /** Kinds below the top that it left unread everywhere. */
  everywhere: string;
}

const known = new WeakMap<Scope, Omissions>();
const NOTHING: readonly string[] = [];

/** The top-level entity that it is, or lies under. */
export function topOf(entity: EntityId): EntityId {
  const end = entity.indexOf('/');
  return end < 0 ? entity : entity.slice(0, end);
}

function omissionsOf(scope: Scope): Omissions {
  if (!known.has(scope)) {
    const { unread = {}, read = [], except, kinds } = scope;
    const marks = [...Object.entries(unread), ...read.flatMap((id) => (id === topOf(id) ? [] : [[id] as const]))];
    const byTop = Map.groupBy(marks, ([entity]) => topOf(entity));
    byTop.delete(ROOT);
    known.set(scope, {
      read: new Set(read),
      except: new Set(except),
      partly: new Map([...byTop].map(([top, own]) => [top, JSON.stringify(own)])),
      everywhere: (unread[ROOT] ?? []).filter((kind) => !kinds.includes(kind)).join(),
    });
  }
  return known.get(scope)!;
}

export const unreadOf = (scope: Scope, entity: EntityId) => scope.unread?.[entity] ?? NOTHING;

export const reads = (scope: Scope, entity: EntityId, aspect: Aspect) =>
  scope[aspect] &&
  !unreadOf(scope, entity).includes(aspect) &&
  !unreadOf(scope, topOf(entity)).includes(`all ${aspect}`);

/** Whether an entity that a capture does not list may still be there. `unread` is that of all above the entity. */
export function passesOver(scope: Scope, unread: readonly string[], entity: EntityId, kind: string): boolean {
  const { read, except } = omissionsOf(scope);
  return except.has(entity) || (unread.includes(kind) && !read.has(entity));
}

/** Whether a capture's lack of a value for the entity may only mean that it did not look. */
export function mayHaveSkipped(scope: Scope, entity: EntityId): boolean {
  const [{ read, except, partly }, top] = [omissionsOf(scope), topOf(entity)];
  const isSelective = scope.kinds.some((kind) => unreadOf(scope, ROOT).includes(kind));
  return except.has(top) || partly.has(top) || (isSelective && !read.has(top));
}

/** How much of an entity's top-level entity a scope reads: the same text for the same parts, and an empty one for all. */
export function extentOf(scope: Scope, entity: EntityId): string {
  const { partly, everywhere } = omissionsOf(scope);
  const lacks = ASPECTS.filter((aspect) => !scope[aspect]).join();
  return lacks + everywhere + (partly.get(topOf(entity)) ?? '');
}

/** The top-level entities of one kind whose state, or metrics, later captures have settled. */
class Settled {
  /** The set is `#named`, or all but those. */
  #isAllBut = false;
  #named = new Set<EntityId>();
  readonly #parts = new Set<string>();

  /** Takes the next older scope, and returns whether it adds anything. */
  take(scope: Scope, kind: string): boolean {
    const { read, except, partly, everywhere } = omissionsOf(scope);
    if (scope.within || everywhere) return !this.#isAllBut || this.#named.size > 0;
    const isOpen = (top: EntityId) => this.#named.has(top) === this.#isAllBut;
    const before = [this.#isAllBut, this.#named.size, this.#parts.size].join();
    for (const top of partly.keys()) if (isOpen(top)) this.#parts.add(top + extentOf(scope, top));
    if (unreadOf(scope, ROOT).includes(kind)) {
      const whole = new Set(read.values().filter((id) => id === topOf(id) && !partly.has(id)));
      this.#named = this.#isAllBut ? this.#named.difference(whole) : this.#named.union(whole);
    } else [this.#named, this.#isAllBut] = [new Set([...except, ...partly.keys()].filter(isOpen)), true];
    return before !== [this.#isAllBut, this.#named.size, this.#parts.size].join();
  }
}

/** Leaves out captures that later ones have wholly superseded. The rest, oldest first as given, make the same world. */
export function notSuperseded<Capture>(captures: Capture[], scopeOf: (capture: Capture) => Scope): Capture[] {
  if (captures.length < 2) return captures;
  const settled = new Map<string, Settled>();
  const adds = (scope: Scope, kind: string, aspect: string) => {
    const key = `${kind} ${aspect}`;
    const isFirst = !settled.has(key);
    if (isFirst) settled.set(key, new Settled());
    return settled.get(key)!.take(scope, kind) || isFirst;
  };
  const isNeeded = (capture: Capture) => {
    const scope = scopeOf(capture);
    const aspects = ['existence', ...ASPECTS.filter((aspect) => scope[aspect])];
    return scope.kinds.flatMap((kind) => aspects.map((aspect) => adds(scope, kind, aspect))).includes(true);
  };
  return captures.toReversed().filter(isNeeded).reverse();
}
