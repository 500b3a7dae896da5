import type { Database, Statement } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import type { ImportProgress } from '../../shared/api/api.ts';
import { type Layout, type Scope, type Snapshot, scopeKey } from '../../shared/model/snapshot.ts';
import { World } from '../../shared/model/world.ts';
import type { Millis } from '../../shared/text/time.ts';
import { SERIES_PER_CHUNK } from './codec/chunk-codec.ts';
import { DecodedChunk } from './codec/chunk-decoder.ts';
import { decodeAttributes, LayoutDecoder } from './codec/structure-codec.ts';

export interface SnapshotRow {
  id: number;
  time: Millis;
  segment: number;
  position: number;
  stated_time: Millis | null;
}

export interface Segment {
  id: number;
  scope: Scope;
  layout: Layout;
  times: Millis[];
}

/** How many bytes of decoded chunks are kept, beyond the segments that are being read, for each sort of reader. */
const SPARE_BYTES = { browse: 24 * 2 ** 20, replay: 4 * 2 ** 20 };

/** Reads snapshots back, decoding only the segments and chunks that are asked for. */
export class SnapshotReader {
  readonly #db: Database;
  readonly #chunkData: Statement<[segment: number, block: number], Buffer>;
  readonly #layouts: LRUCache<number, Layout>;
  readonly #attributes: LRUCache<number, ReturnType<typeof decodeAttributes>>;
  #lastAttributes: Snapshot['attributes'] = [];
  /** Stepping and rates ask for the same few again and again. */
  readonly #worlds = new LRUCache<string, World>({ max: 3 });
  readonly #empty: World;
  readonly #spareBytes: number;
  /** In order of use. */
  readonly #chunks = new Map<string, DecodedChunk>();
  #chunkBytes = 0;
  /** Of the largest segment met, all of which must stay decoded while its snapshots are read in turn. */
  #segmentBytes = 0;

  constructor(db: Database, purpose: keyof typeof SPARE_BYTES = 'browse', empty = new World()) {
    this.#db = db;
    this.#empty = empty;
    this.#chunkData = db
      .prepare<[number, number], Buffer>('SELECT data FROM chunks WHERE segment = ? AND block = ?')
      .pluck();
    this.#spareBytes = SPARE_BYTES[purpose];
    const blob = (sql: string, id: number) => db.prepare<[number], Buffer>(sql).pluck().get(id)!;
    const layouts = new LayoutDecoder();
    this.#layouts = new LRUCache({
      max: 3,
      memoMethod: (id) => layouts.decode(blob('SELECT data FROM layouts WHERE id = ?', id)),
    });
    this.#attributes = new LRUCache({
      max: 3,
      memoMethod: (id) =>
        decodeAttributes(blob('SELECT attributes FROM segments WHERE id = ?', id), this.#lastAttributes),
    });
  }

  rows(from = Number.MIN_SAFE_INTEGER, to = Number.MAX_SAFE_INTEGER): SnapshotRow[] {
    return this.#db
      .prepare<[Millis, Millis], SnapshotRow>('SELECT * FROM snapshots WHERE time BETWEEN ? AND ? ORDER BY time, id')
      .all(from, to);
  }

  /** Every snapshot in order, for the analysis. */
  *replay(onProgress?: (progress: ImportProgress) => void): Generator<Snapshot> {
    const rows = this.rows();
    for (const [index, row] of rows.entries()) {
      onProgress?.({ phase: 'analysing', done: index + 1, total: rows.length });
      yield this.snapshot(row);
    }
  }

  /** Each scope's latest capture at or before `time`, carried forward. Empty before the first. */
  worldAt(time: Millis): World {
    const latest = this.#db
      .prepare<{ time: Millis }, SnapshotRow>(
        // Hops from scope to scope in their index, where DISTINCT would read all of it.
        `WITH RECURSIVE scopes (scope) AS (
           SELECT min(scope) FROM snapshots
           UNION SELECT (SELECT min(scope) FROM snapshots WHERE scope > scopes.scope) FROM scopes
         ) SELECT snapshots.* FROM scopes CROSS JOIN snapshots ON id = (
           SELECT id FROM snapshots WHERE scope = scopes.scope AND time <= :time ORDER BY time DESC, id DESC LIMIT 1
         ) ORDER BY time, id`,
      )
      .all({ time });
    const key = latest.map(({ segment, position }) => `${segment}.${position}`).join();
    const world = this.#worlds.get(key) ?? latest.reduce((older, row) => older.after(this.snapshot(row)), this.#empty);
    this.#worlds.set(key, world);
    return world;
  }

  snapshot({ time, segment: id, position, stated_time }: SnapshotRow): Snapshot {
    const segment = this.segment(id);
    const { layout, scope } = segment;
    const rows = segment.times.length;
    const { length } = layout.series;
    const chunks = Array.from({ length: Math.ceil(length / SERIES_PER_CHUNK) }, (_, block) =>
      this.#chunk(segment, block),
    );
    const values = new Float64Array(length);
    const exact = new Map<number, bigint>();
    chunks.forEach((chunk, block) => {
      const first = block * SERIES_PER_CHUNK;
      chunk.copyRow(position, values, first);
      for (const [at, value] of chunk.exact)
        if (at % rows === position) exact.set(first + Math.floor(at / rows), value);
    });
    const stated = stated_time === null ? {} : { statedTime: stated_time };
    return storedSnapshot(
      { time, ...stated, scope, layout, attributes: this.attributes(id, position), values, exact },
      chunks,
      position,
    );
  }

  /** The one before it of the same scope. */
  before({ scope, time }: Snapshot): Snapshot | undefined {
    const row = this.#db
      .prepare<[string, Millis], SnapshotRow>(
        'SELECT * FROM snapshots WHERE scope = ? AND time < ? ORDER BY time DESC, id DESC LIMIT 1',
      )
      .get(scopeKey(scope), time);
    return row && this.snapshot(row);
  }

  segment(id: number): Segment {
    const row = this.#db
      .prepare<[number], { scope: string; layout: number; times: string }>(
        'SELECT scope, layout, times FROM segments WHERE id = ?',
      )
      .get(id)!;
    return { id, scope: JSON.parse(row.scope), layout: this.layout(row.layout), times: JSON.parse(row.times) };
  }

  layout(id: number): Layout {
    return this.#layouts.memo(id);
  }

  attributes(segment: number, position: number): Snapshot['attributes'] {
    this.#lastAttributes = this.#attributes.memo(segment)(position);
    return this.#lastAttributes;
  }

  #chunk({ id, layout, times }: Segment, block: number): DecodedChunk {
    const key = `${id}.${block}`;
    let chunk = this.#chunks.get(key);
    if (!chunk) {
      const blob = this.#chunkData.get(id, block)!;
      const series = layout.series.slice(block * SERIES_PER_CHUNK, (block + 1) * SERIES_PER_CHUNK);
      const isClock = series.map(({ isAttribute }) => isAttribute === true);
      chunk = new DecodedChunk(blob, isClock, times);
      this.#chunkBytes += chunk.bytes;
      const blocks = Math.ceil(layout.series.length / SERIES_PER_CHUNK);
      this.#segmentBytes = Math.max(this.#segmentBytes, chunk.bytes * blocks);
      for (const [oldest, evicted] of this.#chunks) {
        if (this.#chunkBytes <= this.#segmentBytes + this.#spareBytes) break;
        this.#chunks.delete(oldest);
        this.#chunkBytes -= evicted.bytes;
      }
    }
    this.#chunks.delete(key);
    this.#chunks.set(key, chunk);
    return chunk;
  }
}

/** Most readers never ask when a metric last changed, or ask for a few, so those times are decoded on demand. */
function storedSnapshot(rest: Omit<Snapshot, 'changedAt'>, chunks: DecodedChunk[], row: number): Snapshot {
  const changedAtOf = (series: number) =>
    chunks[Math.floor(series / SERIES_PER_CHUNK)]!.changedAt(series % SERIES_PER_CHUNK, row);
  let all: Float64Array | undefined;
  return {
    ...rest,
    changedAtOf,
    get changedAt() {
      all ??= rest.values.map((_, series) => changedAtOf(series));
      return all;
    },
  };
}
