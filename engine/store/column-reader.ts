import type { Database } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { mayHaveSkipped } from '../../shared/model/coverage.ts';
import { indexOfLayout } from '../../shared/model/layout-index.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { decompress } from './codec/bytes.ts';
import { SERIES_PER_CHUNK } from './codec/chunk-codec.ts';
import { decodeValues } from './codec/chunk-decoder.ts';
import { lookUp } from './codec/series-directory.ts';
import type { SnapshotReader } from './snapshot-reader.ts';

export interface Wanted {
  entity: EntityId;
  name: string;
}

interface SegmentRow {
  id: number;
  layout: number;
  scope: string;
  times: string;
  /** Its first snapshot in the range. Retention may have dropped earlier ones. */
  first: Millis;
}

/** Holds a day's directories, or a day's chunks for the metrics of one PE. */
const CACHE_BYTES = 16 * 2 ** 20;

/** Reads a few series over a long time, decoding nothing else. */
export class ColumnReader {
  readonly #reader: SnapshotReader;
  readonly #statements;
  readonly #blobs = new LRUCache<string, Buffer>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ length }) => length + 100,
  });
  /** For an anchor with a given checksum: each series' distance from its first. */
  readonly #offsets = new LRUCache<string, Map<string, number>>({ max: 2000 });

  constructor(db: Database, reader: SnapshotReader) {
    this.#reader = reader;
    this.#statements = {
      segments: db.prepare<[Millis, Millis], SegmentRow>(
        `SELECT id, layout, scope, times, first FROM segments
         JOIN (SELECT segment, min(time) AS first FROM snapshots INDEXED BY snapshots_by_time WHERE time BETWEEN ? AND ? GROUP BY segment) ON id = segment
         WHERE scope ->> 'metrics'`,
      ),
      directory: db.prepare<[number], Buffer>('SELECT directory FROM layouts WHERE id = ?').pluck(),
      chunk: db.prepare<[number, number], Buffer>('SELECT data FROM chunks WHERE segment = ? AND block = ?').pluck(),
    };
  }

  /** All of `wanted` lie under `anchor`. A value is NaN where its series is absent. */
  read(anchor: EntityId, wanted: Wanted[], from: Millis, to: Millis): { times: Millis[]; columns: number[][] } {
    const times: Millis[] = [];
    const columns = wanted.map((): number[] => []);
    for (const segment of this.#statements.segments.all(from, to)) {
      const indexes = this.#locate(segment.layout, anchor, wanted);
      if (!indexes) continue;
      const isSkippable = mayHaveSkipped(JSON.parse(segment.scope), anchor);
      const own: Millis[] = JSON.parse(segment.times);
      const decoded = this.#columns(segment.id, indexes, own.length);
      own.forEach((time, row) => {
        if (time < segment.first || time > to) return;
        // A capture that did not look leaves no hole.
        if (isSkippable && decoded.every((column) => Number.isNaN(column?.[row] ?? Number.NaN))) return;
        times.push(time);
        for (let at = 0; at < columns.length; at++) columns[at]!.push(decoded[at]?.[row] ?? Number.NaN);
      });
    }
    if (times.every((time, at) => at === 0 || time >= times[at - 1]!)) return { times, columns };
    // Segments of different scopes overlap in time.
    const order = [...times.keys()].sort((a, b) => times[a]! - times[b]!);
    const sorted = (values: number[]) => order.map((at) => values[at]!);
    return { times: sorted(times), columns: columns.map(sorted) };
  }

  #locate(layoutId: number, anchor: EntityId, wanted: Wanted[]): (number | undefined)[] | undefined {
    const directory = this.#unpacked(`directory ${layoutId}`, () => this.#statements.directory.get(layoutId));
    const placement = lookUp(directory, anchor);
    if (!placement) return undefined;
    const [first, checksum] = placement;
    const offsets = this.#offsets.get(`${checksum} ${anchor}`) ?? this.#offsetsUnder(layoutId, anchor, first);
    this.#offsets.set(`${checksum} ${anchor}`, offsets);
    return wanted.map(({ entity, name }) => {
      const offset = offsets.get(`${entity}\n${name}`);
      return offset === undefined ? undefined : first + offset;
    });
  }

  #offsetsUnder(layoutId: number, anchor: EntityId, first: number): Map<string, number> {
    const layout = this.#reader.layout(layoutId);
    const { byId, children, series } = indexOfLayout(layout);
    const offsets = new Map<string, number>();
    const entities = [byId.get(anchor)!];
    for (const entity of entities) {
      for (const index of series[entity]!.toReversed())
        offsets.set(`${layout.entities[entity]!.entity}\n${layout.series[index]!.name}`, index - first);
      // The children of a job or a host are anchors themselves.
      if (layout.entities[entity]!.parent > 0) entities.push(...children[entity]!);
    }
    return offsets;
  }

  #columns(segment: number, indexes: (number | undefined)[], rows: number): (Float64Array | undefined)[] {
    const columns = new Map<number | undefined, Float64Array>();
    const present = indexes.filter((index) => index !== undefined);
    for (const [block, inBlock] of Map.groupBy(present, (index) => Math.floor(index / SERIES_PER_CHUNK))) {
      const chunk = this.#unpacked(`chunk ${segment} ${block}`, () => this.#statements.chunk.get(segment, block));
      const series = inBlock.map((index) => index % SERIES_PER_CHUNK);
      const decoded = decodeValues(chunk, series, rows);
      for (const [position, index] of inBlock.entries()) columns.set(index, decoded[position]!);
    }
    return indexes.map((index) => columns.get(index));
  }

  #unpacked(key: string, load: () => Buffer | undefined): Buffer {
    const bytes = this.#blobs.get(key) ?? decompress(load()!);
    this.#blobs.set(key, bytes);
    return bytes;
  }
}
