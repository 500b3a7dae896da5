import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import { topOf } from '../../shared/model/coverage.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import { type EntityId, ROOT } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { compress, decompress } from '../store/codec/bytes.ts';
import { readMeta } from '../store/trace-file.ts';

const unpack = (blob: Buffer | undefined): CatalogEntry[] => (blob ? JSON.parse(decompress(blob).toString()) : []);

/**
 * As plain rows, the names of all entities would outweigh an hour of their metrics. So the file holds them packed, a row
 * for each job or host, and each connection unpacks those that it needs into memory.
 */
export function writeCatalog(db: Database, top: EntityId, changed: CatalogEntry[]): void {
  const stored = unpack(db.prepare<[string], Buffer>('SELECT data FROM catalog WHERE top = ?').pluck().get(top));
  const start = Number(readMeta(db, 'expired') ?? 0);
  const entries = new Map(stored.map((entry) => [entry.entity, entry]));
  for (const entry of changed) entries.set(entry.entity, succeeding(entries.get(entry.entity), entry, start));
  const kept = [...entries.values()].filter(({ departed = start }) => departed >= start);
  if (JSON.stringify(kept) === JSON.stringify(stored)) return;
  db.prepare(
    `INSERT INTO catalog (top, version, departed, head, data) VALUES (:top, random(), :departed, :head, :data)
     ON CONFLICT (top) DO UPDATE SET version = random(), departed = :departed, head = :head, data = :data`,
  ).run({
    top,
    departed: entries.get(top)?.departed ?? null,
    head: JSON.stringify(kept[0]) ?? null,
    data: compress(JSON.stringify(kept), 6),
  });
}

/** Keeps what an id stood for before it came back, for as long as the trace holds that time. */
function succeeding(stored: CatalogEntry | undefined, entry: CatalogEntry, start: Millis): CatalogEntry {
  if (!stored) return entry;
  const { name, label, link, feeds } = stored;
  const isAnother =
    stored.arrived! < entry.arrived! && (entry.role === 'group' || name !== entry.name || link?.to !== entry.link?.to);
  const earlier = [
    ...(stored.earlier ?? []),
    ...(isAnother ? [{ name, label, link, feeds, until: entry.arrived! }] : []),
  ];
  const kept = earlier.filter(({ until }) => until > start && until <= entry.arrived!);
  return kept.length > 0 ? { ...entry, earlier: kept } : entry;
}

/** A top-level entity with all that was ever under it. Of a long trace, most are never unpacked. */
interface Row {
  version: string;
  data: Buffer;
  head: CatalogEntry | undefined;
  entries?: CatalogEntry[];
  children?: Map<EntityId | null, CatalogEntry[]>;
}

/** One connection's copy. */
export class CatalogView {
  readonly #byId = new Map<EntityId, CatalogEntry>();
  readonly #db: Database;
  #rows = new Map<EntityId, Row>();
  #tops: CatalogEntry[] | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  entry(entity: EntityId): CatalogEntry | undefined {
    const known = this.#byId.get(entity);
    const row = known ? undefined : this.#rows.get(topOf(entity));
    if (!row) return known;
    if (this.#rows.has(entity)) return row.head;
    this.#entriesOf(row);
    return this.#byId.get(entity);
  }

  children(parent: EntityId): readonly CatalogEntry[] {
    if (parent === ROOT) {
      this.#tops ??= [...this.#rows.values()].flatMap((row) => row.head ?? []).filter((top) => top.parent === ROOT);
      return this.#tops;
    }
    const row = this.#rows.get(topOf(parent));
    if (row) row.children ??= Map.groupBy(this.#entriesOf(row), (entry) => entry.parent);
    return row?.children?.get(parent) ?? [];
  }

  /** Parents first. Of a top-level entity that is not `isWhole`, only its own entry. */
  all(isWhole?: (top: CatalogEntry) => boolean): CatalogEntry[] {
    return [...this.#rows.values()].flatMap((row) => {
      const head = isWhole && row.head;
      return head && !isWhole(head) ? head : this.#entriesOf(row);
    });
  }

  /** Differs for any two catalogs that do. */
  get edition(): string {
    return hash('sha1', [...this.#rows.values()].map(({ version }) => version).join());
  }

  /** Brings it up to date with the file. */
  refresh(): void {
    const [db, before] = [this.#db, this.#rows];
    const versions = db.prepare<[], [EntityId, string]>(
      'SELECT top, cast(version AS TEXT) FROM catalog ORDER BY position',
    );
    const stored = db.prepare<[string], { head: string | null; data: Buffer }>('SELECT * FROM catalog WHERE top = ?');
    const rowOf = ([top, version]: [EntityId, string]): [EntityId, Row] => {
      if (before.get(top)?.version === version) return [top, before.get(top)!];
      const { head, data } = stored.get(top)!;
      return [top, { version, head: head ? JSON.parse(head) : undefined, data }];
    };
    this.#rows = new Map(versions.raw().all().map(rowOf));
    this.#tops = undefined;
    for (const [top, row] of before) {
      if (this.#rows.get(top) === row) continue;
      this.#byId.delete(top);
      for (const { entity } of row.entries ?? []) this.#byId.delete(entity);
    }
  }

  #entriesOf(row: Row): CatalogEntry[] {
    if (row.entries) return row.entries;
    row.entries = unpack(row.data);
    if (row.head) row.entries[0] = row.head;
    for (const entry of row.entries) this.#byId.set(entry.entity, entry);
    return row.entries;
  }
}
