import type { Catalog, Overview } from '../../shared/api/api.ts';
import { type Health, healthOf } from '../../shared/model/health.ts';
import type { Named } from '../../shared/model/incidents.ts';
import { type CatalogEntry, entryAt, type Scene, type SceneEntity } from '../../shared/model/scene.ts';
import { type EntityId, ROOT } from '../../shared/model/snapshot.ts';
import {
  type Cargo,
  groupRole,
  hasRole,
  type KindMeaning,
  kindWithRole,
  type MetricRole,
  own,
  type Role,
  statusOf,
  type Vocabulary,
} from '../../shared/model/vocabulary.ts';
import { indexAtOrBefore, type Millis } from '../../shared/text/time.ts';
import { blamedHosts } from './blamed-hosts.ts';

export type LinkEntry = CatalogEntry & Required<Pick<CatalogEntry, 'link'>>;

/** Every shape asks on every step, and nearly all entities are the same object from one scene to the next. */
const healths = new WeakMap<SceneEntity, Health>();

function indexOf(entries: CatalogEntry[]) {
  const links = entries.filter((entry): entry is LinkEntry => entry.link !== undefined);
  return {
    entries: new Map(entries.map((entry) => [entry.entity, entry])),
    byParent: Map.groupBy(entries, (entry) => entry.parent),
    byRole: Map.groupBy(entries, (entry) => entry.role),
    rootHoldsNodes: entries.some(({ role, parent }) => role === 'node' && parent === ROOT),
    links,
    bySender: Map.groupBy(links, ({ link }) => link.from),
  };
}

type Index = ReturnType<typeof indexOf>;

/** A catalog has one index for each stretch between the times at which ids were given out again. */
const indexes = new WeakMap<Catalog, { reuses: Millis[]; byStretch: Index[] }>();

function indexAt(catalog: Catalog, time: Millis): Index {
  if (!indexes.has(catalog)) {
    const reuses = new Set(catalog.entries.flatMap(({ earlier = [] }) => earlier.map(({ until }) => until)));
    indexes.set(catalog, { reuses: [...reuses].sort((a, b) => a - b), byStretch: [] });
  }
  const { reuses, byStretch } = indexes.get(catalog)!;
  const stretch = indexAtOrBefore(reuses, time) + 1;
  byStretch[stretch] ??= indexOf(catalog.entries.map((entry) => entryAt(entry, time)));
  return byStretch[stretch];
}

/** An open trace's overview and catalog, indexed for the views, with the names and links of one time. */
export class Trace {
  readonly overview: Overview;
  readonly catalog: Catalog;
  readonly path: string;
  /** Of the times in its sentences. */
  readonly zone: string;
  readonly vocabulary: Vocabulary;
  readonly #index: Index;
  readonly #absent: Health;

  constructor(overview: Overview, catalog: Catalog, zone: string, time = overview.end) {
    this.zone = zone;
    this.overview = overview;
    this.path = overview.path;
    this.vocabulary = overview.vocabulary;
    this.catalog = catalog;
    this.#absent = healthOf(overview.vocabulary, '', undefined);
    this.#index = indexAt(catalog, time);
  }

  /** The same object, unless ids meant something else then. */
  at(time: Millis): Trace {
    return indexAt(this.catalog, time) === this.#index ? this : new Trace(this.overview, this.catalog, this.zone, time);
  }

  get links(): LinkEntry[] {
    return this.#index.links;
  }

  linksFrom(node: EntityId): LinkEntry[] {
    return this.#index.bySender.get(node) ?? [];
  }

  entry(entity: EntityId | null): CatalogEntry | undefined {
    return entity === null ? undefined : (this.#index.entries.get(entity) ?? blamedHosts(this.overview).get(entity));
  }

  children(entity: EntityId, role?: Role): CatalogEntry[] {
    const all = this.#index.byParent.get(entity) ?? [];
    return role ? all.filter((entry) => entry.role === role) : all;
  }

  withRole(role: Role): CatalogEntry[] {
    return this.#index.byRole.get(role) ?? [];
  }

  /** With the root, where that stands in as the group of nodes that have none. */
  get groups(): CatalogEntry[] {
    return [...this.withRole('group'), ...(this.#index.rootHoldsNodes ? this.withRole('root') : [])];
  }

  groupOf(entity: EntityId | null): CatalogEntry | undefined {
    return this.#index.rootHoldsNodes ? this.enclosing(entity, 'group', 'root') : this.enclosing(entity, 'group');
  }

  /** The entity, then its parent, and so on up to the root. */
  lineage(entity: EntityId | null): CatalogEntry[] {
    const entry = this.entry(entity);
    return entry ? [entry, ...this.lineage(entry.parent)] : [];
  }

  /** The entity itself or its nearest ancestor that has one of these roles. */
  enclosing(entity: EntityId | null, ...roles: Role[]): CatalogEntry | undefined {
    let entry = this.entry(entity);
    while (entry && !roles.includes(entry.role!)) entry = this.entry(entry.parent);
    return entry;
  }

  /** What stands for the entity in the graph, if anything does. */
  drawnAs(entity: EntityId | null): EntityId | undefined {
    const entry = this.entry(entity);
    const drawn = entry?.role === 'link' || entry?.role === 'node' || entry?.role === 'group';
    return drawn ? entry.entity : entry && this.drawnAs(entry.parent);
  }

  /** For where room is short: a link by the labels of its ends. */
  briefName({ entity, name }: Named): string {
    const link = this.entry(entity)?.link;
    return link?.to ? `${this.entry(link.from)?.label} → ${this.entry(link.to)?.label}` : name;
  }

  /** Of all snapshots, the time of the one nearest to `time`. */
  nearestTime(time: Millis): Millis {
    const { times } = this.overview;
    const index = indexAtOrBefore(times, time);
    const [before = -Infinity, after = Infinity] = [times[index], times[index + 1]];
    return time - before <= after - time ? before : after;
  }

  nodesOn(host: CatalogEntry, scene: Scene): CatalogEntry[] {
    return this.withRole('node').filter((node) => this.hostsOf(node, scene).includes(host.key));
  }

  /** Their keys. A node with parallel steps may be spread over several. */
  hostsOf(node: CatalogEntry, scene: Scene): string[] {
    const workers = this.children(node.entity).filter((child) => this.isParallel(child));
    const placed = workers.length > 0 ? workers : [node];
    return [...new Set(placed.flatMap(({ entity }) => scene[entity]?.attributes[this.vocabulary.fields.host] || []))];
  }

  isParallel({ kind }: CatalogEntry): boolean {
    return !!own(this.vocabulary.kinds, kind)?.isParallel;
  }

  /** What the graph can be grouped by. A node that is spread over hosts cannot be drawn inside one. */
  get groupings(): ('group' | 'host')[] {
    const isSpread = this.withRole('step').some((step) => this.isParallel(step));
    return hasRole(this.vocabulary, 'host') && !isSpread ? ['group', 'host'] : ['group'];
  }

  /** The kind of link that carries this, if there is one. */
  linkKind(cargo: Cargo): KindMeaning | undefined {
    return Object.values(this.vocabulary.kinds).find(
      ({ role, carries = 'items' }) => role === 'link' && carries === cargo,
    );
  }

  hasMetric(role: MetricRole): boolean {
    return Object.values(this.vocabulary.metrics).some((metric) => metric.role === role);
  }

  /** The same object for as long as the entity stays as it is. */
  health({ entity, kind }: CatalogEntry, scene: Scene): Health {
    const present = scene[entity];
    if (!present) return this.#absent;
    return healths.get(present) ?? healths.set(present, healthOf(this.vocabulary, kind, present)).get(present)!;
  }

  /** Whether the entry is a link with a node at one end that is not up, which says all that the link's state would. */
  hasDeadEnd({ link }: CatalogEntry, scene: Scene): boolean {
    return [link?.from, link?.to].some((end) => {
      const node = this.entry(end ?? null);
      return node && (statusOf(this.vocabulary, node.kind, scene[node.entity]?.attributes ?? {}) ?? 'up') !== 'up';
    });
  }

  /** "PE 12", unless the key means nothing to people, or is the label already. */
  keyText({ kind, key, label }: CatalogEntry): string {
    const text = `${this.nounOfKind(kind)} ${key}`;
    return own(this.vocabulary.kinds, kind)?.hasOpaqueKey || text === label ? '' : text;
  }

  /** What the system calls its coordinator, if this node acts as that. */
  coordinatorTitle({ key }: CatalogEntry, scene: Scene): string | undefined {
    const { coordinator } = this.vocabulary.fields;
    return scene[ROOT]?.attributes[coordinator]?.split(',').includes(key) ? coordinator : undefined;
  }

  nounOfKind(kind: string): string {
    return own(this.vocabulary.kinds, kind)?.noun ?? kind;
  }

  noun(role: Role): string {
    return kindWithRole(this.vocabulary, role === 'group' ? groupRole(this.vocabulary) : role).noun;
  }
}
