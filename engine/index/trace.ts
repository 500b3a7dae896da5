import type { Database, Statement } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { ANALYSIS_VERSION } from '../../shared/analysis/analyzer.ts';
import { toIncident } from '../../shared/analysis/answers/incidents.ts';
import type { IncidentLookup } from '../../shared/analysis/answers/lookup.ts';
import type { NamedRecord } from '../../shared/analysis/incidents/root-names.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { ImportProgress } from '../../shared/api/api.ts';
import { describer } from '../../shared/model/applications.ts';
import type { IncidentRecord } from '../../shared/model/incident-record.ts';
import type { Incident } from '../../shared/model/incidents.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import { World } from '../../shared/model/world.ts';
import { UserError } from '../../shared/text/errors.ts';
import type { Millis } from '../../shared/text/time.ts';
import { withLog, withQuotes } from '../logs/quoting.ts';
import { sourceNamed } from '../sources/registry/sources.ts';
import { readApplications } from '../store/applications.ts';
import { ColumnReader } from '../store/column-reader.ts';
import { readExtent } from '../store/contents.ts';
import { isLeased } from '../store/lease.ts';
import { wipeOldText } from '../store/notes.ts';
import { prepared } from '../store/prepared.ts';
import { SnapshotReader } from '../store/snapshot-reader.ts';
import {
  closeTraceFile,
  explainDamage,
  openTraceFile,
  readIdentity,
  whyUnwritable,
  withTraceFile,
} from '../store/trace-file.ts';
import { CatalogView, type IsWhole } from './catalog.ts';
import { readIncidents, withMarks } from './remembered.ts';
import { type IndexPlace, indexVersion, storedThresholds } from './schema.ts';
import { buildIndex } from './writer.ts';

export interface OpenOptions {
  /** Judge by these for now, and leave the trace's own index as it is. */
  thresholds?: Partial<Thresholds>;
  onProgress?(progress: ImportProgress): void;
  /** For the one who holds the lease: the index is theirs to keep, and they look back little. */
  recording?: boolean;
}

const RECORDS_KEPT = 200;

/** What is asked for again and again, and takes longer the longer the trace is. It holds for one `version`. */
interface Kept {
  version: string;
  extent: ReturnType<typeof readExtent>;
  /** By zone. */
  incidents: Map<string, Incident[]>;
  /** By id. Stepping asks for nearly the same again and again. */
  records: LRUCache<number, NamedRecord>;
}

/** An open trace with an index that fits this version of the analysis. Opening runs no command and contacts no host. */
export class Trace implements IncidentLookup, Disposable {
  readonly path: string;
  readonly db: Database;
  readonly reader: SnapshotReader;
  readonly columns: ColumnReader;
  readonly vocabulary: Vocabulary;
  readonly instance: string;
  readonly #catalog: CatalogView;
  #indexedApartAt: number | null = null;
  #refreshedAt = '';
  #version: Statement<[], string> | undefined;
  /** While it is `read`. */
  #heldVersion: string | undefined;
  #kept: Kept | undefined;

  constructor(path: string, { thresholds, onProgress, recording }: OpenOptions = {}) {
    this.path = path;
    this.db = openTraceFile(path);
    try {
      const { system, instance } = readIdentity(this.db);
      this.vocabulary = sourceNamed(system).vocabulary;
      this.instance = instance;
      this.reader = readerOf(this.db, recording ? 'replay' : 'browse');
      this.columns = new ColumnReader(this.db, this.reader);
      this.#catalog = new CatalogView(this.db);
      const version = indexVersion(this.db);
      const overridden = Object.keys(thresholds ?? {}).length > 0;
      if (!recording && (overridden || version !== ANALYSIS_VERSION)) {
        const place =
          !overridden && version < ANALYSIS_VERSION && !whyUnwritable(path) && !isLeased(path) ? 'main' : 'temp';
        this.reindex({ ...storedThresholds(this.db), ...thresholds }, place, onProgress);
      } else if (!recording) this.refresh();
    } catch (error) {
      this.db.close();
      throw explainDamage(path, error);
    }
  }

  reindex(thresholds: Partial<Thresholds>, place: IndexPlace, onProgress?: OpenOptions['onProgress']): void {
    this.db.transaction(() => {
      buildIndex(this.db, this.reader.replay(onProgress), thresholds, place);
      // An earlier version left deleted notes in the file.
      if (place === 'main') wipeOldText(this.db);
    })();
    if (place === 'temp') this.#indexedApartAt = this.revision();
    this.refresh();
  }

  extent(): { snapshots: number; start: Millis; end: Millis } {
    const { extent } = this.#keptNow();
    if (extent.snapshots === 0) throw new UserError(`${this.path} holds no snapshot yet.`);
    return extent;
  }

  /** Catches up with what a writer has committed. */
  refresh(): void {
    const version = this.version();
    // In one transaction, or a recorder could drop a row between two queries.
    if (version !== this.#refreshedAt) this.db.transaction(() => this.#catalog.refresh())();
    this.#refreshedAt = version;
  }

  /** In one transaction, so that a writer's commit cannot fall between two queries, and no cache need look for one. */
  read<Reply>(read: () => Reply): Reply {
    if (this.#heldVersion !== undefined) return read();
    return this.db.transaction(() => {
      this.refresh();
      this.#heldVersion = this.#refreshedAt;
      try {
        return read();
      } finally {
        this.#heldVersion = undefined;
        this.#catalog.trim();
      }
    })();
  }

  entry(entity: EntityId): CatalogEntry | undefined {
    return this.#catalog.entry(entity);
  }

  /** All that it ever has, in the order of the catalog. */
  children(parent: EntityId): readonly CatalogEntry[] {
    this.refresh();
    return this.#catalog.children(parent);
  }

  /** Parents first. */
  catalog(isWhole?: IsWhole): CatalogEntry[] {
    this.refresh();
    return this.#catalog.all(isWhole);
  }

  catalogAsJson(isWhole?: IsWhole): Buffer[] {
    this.refresh();
    return this.#catalog.allAsJson(isWhole);
  }

  catalogEdition(): string {
    return this.#catalog.edition;
  }

  records(from: Millis, to: Millis): IncidentRecord[] {
    return this.recordsOfCaptures(from, to).map((record) => withLog(this, record));
  }

  /** Without what the logs add. */
  recordsOfCaptures(from: Millis, to: Millis): IncidentRecord[] {
    const sql = 'SELECT id FROM incidents WHERE start <= ? AND (end IS NULL OR end >= ?) ORDER BY start, id';
    const [{ records }, ids] = [this.#keptNow(), prepared<Millis[], number>(this.db, sql).pluck().all(to, from)];
    return withMarks(
      this.db,
      this.vocabulary,
      ids.map((id) => records.memo(id)),
    );
  }

  incidents(zone = 'UTC'): Incident[] {
    return withQuotes(this, this.incidentsOfCaptures(zone), zone);
  }

  /** Without what the logs add to their summaries, which takes a search for each. */
  incidentsOfCaptures(zone = 'UTC'): Incident[] {
    const known = this.#keptNow().incidents;
    if (!known.has(zone)) known.set(zone, readIncidents(this.db, { vocabulary: this.vocabulary, zone }));
    return [...known.get(zone)!];
  }

  /** Those that were confirmed, and then explained otherwise. */
  superseded(zone?: string): Incident[] {
    const records = this.#parsed<IncidentRecord>('SELECT record FROM superseded ORDER BY time, id');
    return records.map((record) => toIncident({ vocabulary: this.vocabulary, zone }, record));
  }

  /** Changes whenever another connection commits. */
  revision(): number {
    return this.db.pragma('data_version', { simple: true }) as number;
  }

  /** Changes with those commits, and with the writes of this connection. */
  version(): string {
    this.#version ??= this.db
      .prepare<[], string>("SELECT data_version || '.' || total_changes() FROM pragma_data_version")
      .pluck();
    return this.#heldVersion ?? this.#version.get()!;
  }

  /** Its index was built apart from the file, which has changed since, or the file's index is being built again. */
  isOutdated(): boolean {
    return this.#indexedApartAt === null
      ? indexVersion(this.db) !== ANALYSIS_VERSION
      : this.#indexedApartAt !== this.revision();
  }

  [Symbol.dispose](): void {
    closeTraceFile(this.db);
  }

  #keptNow() {
    const version = this.version();
    if (this.#kept?.version === version) return this.#kept;
    const memoMethod = (id: number) => this.#parsed<NamedRecord>('SELECT record FROM incidents WHERE id = ?', id)[0]!;
    const records = new LRUCache<number, NamedRecord>({ max: RECORDS_KEPT, memoMethod });
    this.#kept = { version, extent: readExtent(this.db), incidents: new Map(), records };
    return this.#kept;
  }

  #parsed<Value>(sql: string, ...parameters: number[]): Value[] {
    return prepared<number[], string>(this.db, sql)
      .pluck()
      .all(...parameters)
      .map((text) => JSON.parse(text));
  }
}

/** False also if it cannot be opened, which whoever tries will then report. */
export function isReadyToView(path: string): boolean {
  try {
    return withTraceFile(
      path,
      (db) => indexVersion(db) === ANALYSIS_VERSION && !!db.prepare('SELECT 1 FROM snapshots').get(),
    );
  } catch {
    return false;
  }
}

/** Reads the snapshots as their source means them. */
export function readerOf(db: Database, purpose: 'browse' | 'replay'): SnapshotReader {
  const { vocabulary, completeScope } = sourceNamed(readIdentity(db).system);
  const empty = new World(vocabulary.kinds, undefined, undefined, describer(vocabulary, readApplications(db)));
  return new SnapshotReader(db, purpose, empty, completeScope);
}
