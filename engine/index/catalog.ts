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
  unpacked?: Unpacked;
}

interface Unpacked {
  entries: CatalogEntry[];
  byId?: Map<EntityId, CatalogEntry>;
  children?: Map<EntityId | null, CatalogEntry[]>;
}

/** So many jobs that have gone stay unpacked from one read to the next. */
const MOST_GONE_KEPT = 100;

/** Of a top-level entity that is not whole, only its own entry is wanted. */
export type IsWhole = (top: CatalogEntry) => boolean;

/** One connection's copy. */
export class CatalogView {
  readonly #db: Database;
  /** Those that are unpacked, the earliest first. */
  readonly #gone = new Set<Row>();
  #rows = new Map<EntityId, Row>();
  #tops: CatalogEntry[] | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  entry(entity: EntityId): CatalogEntry | undefined {
    const top = topOf(entity);
    const row = this.#rows.get(top);
    if (!row || top === entity) return row?.head;
    const unpacked = this.#unpack(row);
    unpacked.byId ??= new Map(unpacked.entries.map((entry) => [entry.entity, entry]));
    return unpacked.byId.get(entity);
  }

  children(parent: EntityId): readonly CatalogEntry[] {
    if (parent === ROOT) {
      this.#tops ??= [...this.#rows.values()].flatMap((row) => row.head ?? []).filter((top) => top.parent === ROOT);
      return this.#tops;
    }
    const row = this.#rows.get(topOf(parent));
    if (!row) return [];
    const unpacked = this.#unpack(row);
    unpacked.children ??= Map.groupBy(unpacked.entries, (entry) => entry.parent);
    return unpacked.children.get(parent) ?? [];
  }

  /** Parents first. */
  all(isWhole: IsWhole = () => true): CatalogEntry[] {
    return [...this.#rows.values()].flatMap((row) =>
      row.head && !isWhole(row.head) ? row.head : this.#unpack(row).entries,
    );
  }

  /** The same as the items of a JSON list, straight from the file. */
  allAsJson(isWhole: IsWhole = () => true): Buffer[] {
    const comma = Buffer.from(',');
    const parts = [...this.#rows.values()].flatMap(({ head, data }) =>
      head ? [comma, isWhole(head) ? decompress(data).subarray(1, -1) : Buffer.from(JSON.stringify(head))] : [],
    );
    return parts.slice(1);
  }

  /** Lets go of what a look through a long trace has unpacked. */
  trim(): void {
    for (const row of this.#gone) {
      if (this.#gone.size <= MOST_GONE_KEPT) return;
      row.unpacked = undefined;
      this.#gone.delete(row);
    }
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
  }

  #unpack(row: Row): Unpacked {
    if (row.unpacked) return row.unpacked;
    const entries = unpack(row.data);
    if (row.head) entries[0] = row.head;
    if (row.head?.departed !== undefined) this.#gone.add(row);
    row.unpacked = { entries };
    return row.unpacked;
  }
}
