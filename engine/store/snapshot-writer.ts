import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import type { Layout, Snapshot } from '../../shared/model/snapshot.ts';
import { type Column, encodeChunk, SERIES_PER_CHUNK } from './codec/chunk-codec.ts';
import { encodeDirectory } from './codec/series-directory.ts';
import { encodeAttributes, encodeLayout } from './codec/structure-codec.ts';
import { UnionLayout } from './codec/union-layout.ts';
import { writeBatches } from './records.ts';
import { scopeKey } from './scope-key.ts';

export const SNAPSHOTS_PER_SEGMENT = 64;

interface OpenSegment {
  union: UnionLayout;
  rows: { id: number; snapshot: Snapshot }[];
}

/** Stores snapshots that come in order of time. The caller holds the transaction, and ends with `flush`. */
export class SnapshotWriter {
  readonly #db: Database;
  readonly #open = new Map<string, OpenSegment>();
  #lastId: number;

  constructor(db: Database) {
    this.#db = db;
    this.#lastId = db.prepare<[], number>('SELECT coalesce(max(id), 0) FROM snapshots').pluck().get()!;
  }

  /** Returns the id of its row. */
  add(snapshot: Snapshot): number {
    writeBatches(this.#db, snapshot);
    const scope = scopeKey(snapshot.scope);
    const segment = this.#open.get(scope) ?? { union: new UnionLayout(), rows: [] };
    this.#open.set(scope, segment);
    segment.rows.push({ id: ++this.#lastId, snapshot: segment.union.fit(snapshot) });
    if (segment.rows.length === SNAPSHOTS_PER_SEGMENT) {
      writeSegment(this.#db, segment.rows);
      this.#open.delete(scope);
    }
    return this.#lastId;
  }

  /** Stores it now, as a segment of its own, for `fold` to merge with others later. */
  addAlone(snapshot: Snapshot): void {
    writeBatches(this.#db, snapshot);
    writeSegment(this.#db, [{ id: ++this.#lastId, snapshot }]);
  }

  flush(): void {
    for (const segment of this.#open.values()) writeSegment(this.#db, segment.rows);
    this.#open.clear();
  }
}

function writeSegment(db: Database, rows: OpenSegment['rows']): void {
  const { layout } = rows[0]!.snapshot;
  const snapshots = rows.map(({ snapshot }) => snapshot);
  const times = snapshots.map(({ time }) => time);
  const layoutId = storeLayout(db, layout);
  const attributes = encodeAttributes(snapshots.map((snapshot) => snapshot.attributes));
  const segment = db
    .prepare('INSERT INTO segments (scope, layout, times, attributes) VALUES (?, ?, ?, ?)')
    .run(JSON.stringify(snapshots[0]!.scope), layoutId, JSON.stringify(times), attributes).lastInsertRowid;

  const insertChunk = db.prepare('INSERT INTO chunks (segment, block, data) VALUES (?, ?, ?)');
  for (let first = 0; first < layout.series.length; first += SERIES_PER_CHUNK) {
    insertChunk.run(segment, first / SERIES_PER_CHUNK, encodeChunk(columnsOf(snapshots, first), times));
  }
  const insertSnapshot = db.prepare('INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)');
  rows.forEach(({ id, snapshot }, position) => {
    insertSnapshot.run(id, snapshot.time, scopeKey(snapshot.scope), segment, position, snapshot.statedTime ?? null);
  });
}

const encodedLayouts = new WeakMap<Layout, { digest: Buffer; data: Buffer }>();

function storeLayout(db: Database, layout: Layout): number | bigint {
  if (!encodedLayouts.has(layout)) {
    const data = encodeLayout(layout);
    encodedLayouts.set(layout, { digest: hash('sha256', data, 'buffer'), data });
  }
  const { digest, data } = encodedLayouts.get(layout)!;
  const known = db.prepare<[Buffer], number>('SELECT id FROM layouts WHERE digest = ?').pluck().get(digest);
  const insert = 'INSERT INTO layouts (digest, directory, data) VALUES (?, ?, ?)';
  return known ?? db.prepare(insert).run(digest, encodeDirectory(layout), data).lastInsertRowid;
}

/** With their snapshots and chunks, and any layout that only they used. */
export function deleteSegments(db: Database, segments: Iterable<number>): void {
  for (const segment of segments) db.prepare('DELETE FROM segments WHERE id = ?').run(segment);
  db.exec('DELETE FROM layouts WHERE id NOT IN (SELECT layout FROM segments)');
}

/** Reuses one pair of arrays for all the columns. */
function* columnsOf(snapshots: Snapshot[], first: number): Generator<Column> {
  const { series } = snapshots[0]!.layout;
  const [values, changedAt] = [new Float64Array(snapshots.length), new Float64Array(snapshots.length)];
  const [valueRows, stampRows] = [snapshots.map(({ values }) => values), snapshots.map(({ changedAt }) => changedAt)];
  const withExact = [...snapshots.entries()].filter(([, { exact }]) => exact.size > 0);
  for (let index = first; index < Math.min(series.length, first + SERIES_PER_CHUNK); index++) {
    copyColumn(valueRows, index, values);
    copyColumn(stampRows, index, changedAt);
    let exact: Column['exact'];
    for (const [row, snapshot] of withExact)
      if (snapshot.exact.has(index)) exact = (exact ?? new Map()).set(row, snapshot.exact.get(index)!);
    yield { values, changedAt, exact, isClock: series[index]!.isAttribute === true };
  }
}

function copyColumn(rows: Float64Array[], index: number, into: Float64Array): void {
  for (let row = 0; row < rows.length; row++) into[row] = index < rows[row]!.length ? rows[row]![index]! : Number.NaN;
}
