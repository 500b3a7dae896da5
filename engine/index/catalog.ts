import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { compress, decompress } from '../store/codec/bytes.ts';
import { readMeta } from '../store/trace-file.ts';

const unpack = (blob: Buffer | undefined): CatalogEntry[] => (blob ? JSON.parse(decompress(blob).toString()) : []);

/**
 * As plain rows, the names of all entities would outweigh an hour of their metrics. So the file holds them packed, a row
 * for each job or host, and each connection unpacks them into memory.
 */
export function writeCatalog(db: Database, top: EntityId, changed: CatalogEntry[]): void {
  const stored = unpack(db.prepare<[string], Buffer>('SELECT data FROM catalog WHERE top = ?').pluck().get(top));
  const start = Number(readMeta(db, 'expired') ?? 0);
  const entries = new Map(stored.map((entry) => [entry.entity, entry]));
  for (const entry of changed) entries.set(entry.entity, succeeding(entries.get(entry.entity), entry, start));
  const kept = [...entries.values()].filter(({ departed = start }) => departed >= start);
  if (JSON.stringify(kept) === JSON.stringify(stored)) return;
  db.prepare(
    `INSERT INTO catalog (top, version, departed, data) VALUES (:top, random(), :departed, :data)
     ON CONFLICT (top) DO UPDATE SET version = random(), departed = :departed, data = :data`,
  ).run({ top, departed: entries.get(top)?.departed ?? null, data: compress(JSON.stringify(kept), 6) });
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

/** One connection's unpacked copy. */
export class CatalogView {
  readonly byId = new Map<EntityId, CatalogEntry>();
  readonly #db: Database;
  #versions = new Map<EntityId, string>();
  #entries = new Map<EntityId, CatalogEntry[]>();

  constructor(db: Database) {
    this.#db = db;
  }

  /** Parents first. */
  all(): CatalogEntry[] {
    return [...this.#entries.values()].flat();
  }

  /** Differs for any two catalogs that do. */
  get edition(): string {
    return hash('sha1', [...this.#versions.values()].join());
  }

  /** Brings it up to date with the file. */
  refresh(): void {
    const db = this.#db;
    const versions = new Map(
      db
        .prepare<[], [EntityId, string]>('SELECT top, cast(version AS TEXT) FROM catalog ORDER BY position')
        .raw()
        .all(),
    );
    const differs = (top: EntityId) => versions.get(top) !== this.#versions.get(top);
    const [outdated, fresh] = [[...this.#versions.keys()].filter(differs), [...versions.keys()].filter(differs)];
    if (outdated.length + fresh.length === 0) return;
    const blobOf = db.prepare<[string], Buffer>('SELECT data FROM catalog WHERE top = ?').pluck();
    for (const { entity } of outdated.flatMap((top) => this.#entries.get(top)!)) this.byId.delete(entity);
    for (const top of fresh) {
      const entries = unpack(blobOf.get(top));
      this.#entries.set(top, entries);
      for (const entry of entries) this.byId.set(entry.entity, entry);
    }
    this.#entries = new Map([...versions.keys()].map((top) => [top, this.#entries.get(top)!]));
    this.#versions = versions;
  }
}
