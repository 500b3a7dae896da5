import type { Database } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { mayHaveSkipped, topOf } from '../../shared/model/coverage.ts';
import { indexOfLayout, seriesIn } from '../../shared/model/layout-index.ts';
import type { EntityId, Scope } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { decompress, release } from './codec/bytes.ts';
import { SERIES_PER_CHUNK } from './codec/chunk-codec.ts';
import { ChunkContents } from './codec/chunk-decoder.ts';
import type { LayoutPart } from './codec/layout-decoder.ts';
import { lookUp } from './codec/series-directory.ts';
import type { SnapshotReader } from './snapshot-reader.ts';

export interface Wanted {
  entity: EntityId;
  name: string;
}

/** The rows of a segment that lie in some stretch of time: from `first`, and before `end`. */
export interface Stretch {
  segment: number;
  layout: number;
  scope: Scope;
  times: Millis[];
  first: number;
  end: number;
}

/** Holds a day's directories, or a day's chunks for the metrics of one PE. */
const CACHE_BYTES = 12 * 2 ** 20;

/** Reads a few series over a long time, decoding nothing else. */
export class ColumnReader {
  readonly #reader: SnapshotReader;
  readonly #statements;
  readonly #directories = new LRUCache<number, Buffer>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ length }) => length + 100,
    memoMethod: (layout): Buffer => decompress(this.#statements.directory.get(layout)!),
  });
  readonly #chunks = new LRUCache<string, ChunkContents>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes,
    dispose: ({ stamps }) => release(stamps),
  });
  /** For an anchor with a given checksum: any layout that has it so, and where its series begin in that. */
  readonly #examples = new LRUCache<string, { part: LayoutPart; first: number }>({ max: 2000 });

  constructor(db: Database, reader: SnapshotReader) {
    this.#reader = reader;
    this.#statements = {
      // The first may not be that of the segment, since retention may have dropped earlier ones.
      segments: db.prepare<[Millis, Millis], { segment: number; first: number; last: number }>(
        `SELECT segment, min(position) AS first, max(position) AS last FROM snapshots INDEXED BY snapshots_by_time
         WHERE time BETWEEN ? AND ? GROUP BY segment`,
      ),
      directory: db.prepare<[number], Buffer>('SELECT directory FROM layouts WHERE id = ?').pluck(),
      chunk: db.prepare<[number, number], Buffer>('SELECT data FROM chunks WHERE segment = ? AND block = ?').pluck(),
    };
  }

  stretches(from: Millis, to: Millis): Stretch[] {
    return this.#statements.segments.all(from, to).flatMap(({ segment, first, last }) => {
      const { layout, scope, times } = this.#reader.stored(segment);
      return scope.metrics ? { segment, layout, scope, times, first, end: last + 1 } : [];
    });
  }

  /** All of `wanted` lie under `anchor`. A value is NaN where its series is absent. */
  read(anchor: EntityId, wanted: Wanted[], stretches: Stretch[]): { times: Millis[]; columns: number[][] } {
    const times: Millis[] = [];
    const columns = wanted.map((): number[] => []);
    for (const stretch of stretches) {
      const { layout, scope, times: own, first, end } = stretch;
      const indexes = this.#locate(layout, anchor, wanted);
      if (!indexes) continue;
      const isSkippable = mayHaveSkipped(scope, anchor);
      const decoded = this.#columns(stretch, indexes);
      for (let row = 0; row < end - first; row++) {
        // A capture that did not look leaves no hole.
        if (isSkippable && decoded.every((column) => Number.isNaN(column?.[row] ?? Number.NaN))) continue;
        times.push(own[first + row]!);
        for (let at = 0; at < columns.length; at++) columns[at]!.push(decoded[at]?.[row] ?? Number.NaN);
      }
    }
    if (times.every((time, at) => at === 0 || time >= times[at - 1]!)) return { times, columns };
    // Segments of different scopes overlap in time.
    const order = [...times.keys()].sort((a, b) => times[a]! - times[b]!);
    const sorted = (values: number[]) => order.map((at) => values[at]!);
    return { times: sorted(times), columns: columns.map(sorted) };
  }

  #locate(layoutId: number, anchor: EntityId, wanted: Wanted[]): (number | undefined)[] | undefined {
    const placement = lookUp(this.#directories.memo(layoutId), anchor);
    if (!placement) return undefined;
    const [first, checksum] = placement;
    const key = `${checksum} ${anchor}`;
    const example = this.#examples.get(key) ?? { part: this.#reader.part(layoutId, topOf(anchor)), first };
    this.#examples.set(key, example);
    const { layout, series } = example.part;
    const { byId } = indexOfLayout(layout);
    // The children of a job or a host are anchors themselves.
    const inside = topOf(anchor) === anchor ? undefined : `${anchor}/`;
    return wanted.map(({ entity, name }) => {
      if (entity !== anchor && !(inside && entity.startsWith(inside))) return undefined;
      const index = series[seriesIn(layout, byId.get(entity), name)];
      return index === undefined ? undefined : first + index - example.first;
    });
  }

  #columns({ segment, times, first, end }: Stretch, indexes: (number | undefined)[]) {
    const columns = new Map<number | undefined, number[]>();
    const present = indexes.filter((index) => index !== undefined);
    for (const [block, inBlock] of Map.groupBy(present, (index) => Math.floor(index / SERIES_PER_CHUNK))) {
      const key = `${segment} ${block}`;
      const chunk =
        this.#chunks.get(key) ?? new ChunkContents(this.#statements.chunk.get(segment, block)!, times.length);
      if (!this.#chunks.has(key)) this.#chunks.set(key, chunk);
      const series = inBlock.map((index) => index % SERIES_PER_CHUNK);
      for (const [position, values] of chunk.values(series, first, end).entries())
        columns.set(inBlock[position], values);
    }
    return indexes.map((index) => columns.get(index));
  }
}
