import type { Database } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import type { ImportProgress } from '../../shared/api/api.ts';
import { mayHaveSkipped, notSuperseded, reads, topOf } from '../../shared/model/coverage.ts';
import { indexOfLayout } from '../../shared/model/layout-index.ts';
import { type EntityId, ROOT, type Scope, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import { World } from '../../shared/model/world.ts';
import type { Millis } from '../../shared/text/time.ts';
import { SegmentReader, type SnapshotRow } from './segment-reader.ts';

export type { Segment, SnapshotRow } from './segment-reader.ts';

/** How many snapshots may lie between two readings that give a rate. */
const LOOK_BACK = 1000;
const BACKWARDS = 'SELECT * FROM snapshots WHERE time < ? ORDER BY time DESC, scope DESC, id DESC LIMIT ?';

/** Hops from scope to scope in their index, and so in their order, where DISTINCT would read all of it. */
const LATEST_OF_EACH_SCOPE = `WITH RECURSIVE scopes (scope) AS (
    SELECT min(scope) FROM snapshots
    UNION ALL SELECT (SELECT min(scope) FROM snapshots WHERE scope > scopes.scope) FROM scopes WHERE scope NOT NULL
  ) SELECT snapshots.* FROM scopes CROSS JOIN snapshots ON id = (
    SELECT id FROM snapshots WHERE scope = scopes.scope AND time <= ? ORDER BY time DESC, id DESC LIMIT 1
  )`;

const keyOf = (rows: SnapshotRow[]) => rows.map(({ segment, position }) => `${segment}.${position}`).join();

/** Finds snapshots by time, and puts worlds together from them. */
export class SnapshotReader extends SegmentReader {
  readonly #db: Database;
  readonly #latest;
  readonly #earlier;
  /** Stepping and rates ask for the same few again and again. */
  readonly #worlds = new LRUCache<string, World>({ max: 3 });
  /** By key. A seek looks at every one. */
  readonly #scopes = new LRUCache<string, Scope>({ max: 10_000 });
  readonly #empty: World;
  readonly #complete: (scope: Scope) => Scope;

  /** `complete` adds to a stored scope what the version that wrote it could not say. */
  constructor(
    db: Database,
    purpose: 'browse' | 'replay' = 'browse',
    empty = new World(),
    complete = (scope: Scope) => scope,
  ) {
    super(db, purpose, complete);
    this.#complete = complete;
    this.#db = db;
    this.#empty = empty;
    this.#latest = db.prepare<[Millis], SnapshotRow>(LATEST_OF_EACH_SCOPE);
    this.#earlier = db.prepare<[Millis, number], SnapshotRow>(BACKWARDS);
  }

  rows(from = Number.MIN_SAFE_INTEGER, to = Number.MAX_SAFE_INTEGER): SnapshotRow[] {
    return this.#db
      .prepare<[Millis, Millis], SnapshotRow>(
        'SELECT * FROM snapshots WHERE time BETWEEN ? AND ? ORDER BY time, scope, id',
      )
      .all(from, to);
  }

  /** Every snapshot in order, or those from a time on, for the analysis. */
  *replay(onProgress?: (progress: ImportProgress) => void, from?: Millis): Generator<Snapshot> {
    const rows = this.rows(from);
    for (const [index, row] of rows.entries()) {
      onProgress?.({ phase: 'analysing', done: index + 1, total: rows.length });
      yield this.snapshot(row);
    }
  }

  /**
   * The same world as all snapshots up to `time` give, from the few that it rests on. Empty before the first. With
   * `top`, it has no other top-level entity.
   */
  worldAt(time: Millis, top?: EntityId): World {
    const rows = this.#rowsAt(time);
    if (top !== undefined) return this.#worldOf(rows, top);
    const key = keyOf(rows);
    const world = this.#worlds.get(key) ?? this.#worldOf(rows);
    this.#worlds.set(key, world);
    return world;
  }

  /** One that has this entity: the whole if that is at hand, and else no more than its top-level entity. */
  worldWith(entity: EntityId, time: Millis): World {
    if (entity === ROOT) return this.worldAt(time);
    const rows = this.#rowsAt(time);
    return this.#worlds.get(keyOf(rows)) ?? this.#worldOf(rows, topOf(entity));
  }

  /** As `worldAt`, without any metrics, which are most of the work. */
  attributesAt(time: Millis, top?: EntityId): World {
    return this.#worldOf(this.#rowsAt(time), top, false);
  }

  #worldOf(rows: SnapshotRow[], top?: EntityId, withValues = true): World {
    return rows.reduce((older, row) => older.after(this.snapshot(row, top, withValues)), this.#empty);
  }

  #rowsAt(time: Millis): SnapshotRow[] {
    return notSuperseded(
      this.#latest.all(time).sort((a, b) => a.time - b.time),
      (row) => this.scopeOf(row),
    );
  }

  /** The last before it that looked at the same metrics: at those of `entity`, if that is given. */
  before(snapshot: Snapshot, entity?: EntityId): Snapshot | undefined {
    const { scope, time } = snapshot;
    const seriesOf = ({ kinds, within, metrics }: Scope) => statedScopeKey({ kinds, within, metrics, state: true });
    const isAlike = (row: SnapshotRow) => {
      const other = this.scopeOf(row);
      return (
        seriesOf(other) === seriesOf(scope) &&
        (!entity || !mayHaveSkipped(other, entity) || this.#measures(row, entity))
      );
    };
    for (const row of this.#earlier.iterate(time, LOOK_BACK))
      if (isAlike(row)) return this.snapshot(row, this.topOf(snapshot));
    return undefined;
  }

  #measures(row: SnapshotRow, entity: EntityId): boolean {
    const { scope, layout } = this.segment(row.segment);
    const index = indexOfLayout(layout).byId.get(entity) ?? -1;
    return reads(scope, entity, 'metrics') && !!this.attributes(row.segment, row.position)[index];
  }

  scopeOf({ scope: key, segment }: Pick<SnapshotRow, 'scope' | 'segment'>): Scope {
    const stored = () =>
      this.#db.prepare<[number], string>('SELECT scope FROM segments WHERE id = ?').pluck().get(segment)!;
    if (!this.#scopes.has(key)) this.#scopes.set(key, this.#complete(JSON.parse(stored())));
    return this.#scopes.get(key)!;
  }
}
