import type { Database } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import type { EntityId, Layout, Scope, Snapshot } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { SERIES_PER_CHUNK } from './codec/chunk-codec.ts';
import { DecodedChunk, type Stamps } from './codec/chunk-decoder.ts';
import { LayoutDecoder, type LayoutPart } from './codec/layout-decoder.ts';
import { AttributeDecoder, type StoredLayout } from './codec/structure-codec.ts';

export interface SnapshotRow {
  id: number;
  time: Millis;
  /** The key of its scope. */
  scope: string;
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

/** A segment as its row has it, with the id of its layout. */
type StoredSegment = Omit<Segment, 'layout'> & { layout: number };

/** How many bytes of decoded chunks are kept, beyond the segments that are being read, for each sort of reader. */
const SPARE_BYTES = { browse: 12 * 2 ** 20, replay: 4 * 2 ** 20 };

/** Decodes snapshots, from only the segments and chunks that are asked for. */
export class SegmentReader {
  readonly #chunkData;
  readonly #decoder = new LayoutDecoder();
  readonly #segments: LRUCache<number, StoredSegment>;
  readonly #layouts: LRUCache<number, StoredLayout>;
  readonly #attributes: LRUCache<number, ReturnType<AttributeDecoder['decode']>>;
  readonly #spareBytes: number;
  /** It grows with the largest segment met, all of which must stay decoded while its snapshots are read in turn. */
  #chunks = new LRUCache<string, DecodedChunk>({ maxSize: 1 });

  constructor(db: Database, purpose: keyof typeof SPARE_BYTES, complete: (scope: Scope) => Scope) {
    this.#spareBytes = SPARE_BYTES[purpose];
    const blobs = (sql: string) => db.prepare<number[], Buffer>(sql).pluck();
    this.#chunkData = blobs('SELECT data FROM chunks WHERE segment = ? AND block = ?');
    const layout = blobs('SELECT data FROM layouts WHERE id = ?');
    this.#layouts = new LRUCache({ max: 3, memoMethod: (id) => this.#decoder.parse(layout.get(id)!) });
    const [attributes, decoder] = [blobs('SELECT attributes FROM segments WHERE id = ?'), new AttributeDecoder()];
    this.#attributes = new LRUCache({ max: 3, memoMethod: (id) => decoder.decode(attributes.get(id)!) });
    const segment = db.prepare<[number], { scope: string; layout: number; times: string }>(
      'SELECT scope, layout, times FROM segments WHERE id = ?',
    );
    this.#segments = new LRUCache({
      max: 16,
      memoMethod(id) {
        const { scope, layout, times } = segment.get(id)!;
        return { id, scope: complete(JSON.parse(scope)), layout, times: JSON.parse(times) };
      },
    });
  }

  /**
   * With `top`, it holds only the root and that top-level entity with all under it, which is far less to decode. So is
   * one that is not `withValues`, all of whose metrics are absent.
   */
  snapshot({ time, segment: id, position, stated_time }: SnapshotRow, top?: EntityId, withValues = true): Snapshot {
    const segment = this.#segments.memo(id);
    const part = top === undefined ? undefined : this.part(segment.layout, top);
    const layout = part?.layout ?? this.#decoder.whole(this.#layouts.memo(segment.layout));
    const stamps: Stamps[] = [];
    const numbers = { values: new Float64Array(layout.series.length), exact: new Map<number, bigint>() };
    if (!withValues) numbers.values.fill(Number.NaN);
    for (let at = 0, length = 0; withValues && at < layout.series.length; at += length) {
      const index = part ? part.series[at]! : at;
      const [block, first] = [Math.floor(index / SERIES_PER_CHUNK), index % SERIES_PER_CHUNK];
      length = part ? lengthOfRun(part.series, at, SERIES_PER_CHUNK - first) : SERIES_PER_CHUNK;
      const chunk = this.#chunk(segment, block);
      chunk.copyRow(position, first, first + length, numbers, at);
      stamps[block] = chunk.changedAt;
    }
    const rows = this.#attributes.memo(id);
    const attributes = part ? rows.some(position, part.places) : rows.all(position);
    const stated = stated_time === null ? {} : { statedTime: stated_time };
    return withStamps({ time, ...stated, scope: segment.scope, layout, attributes, ...numbers }, (at) => {
      const index = part ? part.series[at]! : at;
      return stamps[Math.floor(index / SERIES_PER_CHUNK)]?.(index % SERIES_PER_CHUNK, position) ?? Number.NaN;
    });
  }

  /** Decodes a segment's chunks ahead of its snapshots until a deadline, and says whether that is all of them. */
  decodeAhead(id: number, deadline: number): boolean {
    const segment = this.#segments.memo(id);
    const blocks = this.#layouts.memo(segment.layout).seriesMetrics.length / SERIES_PER_CHUNK;
    for (let block = 0; block < blocks; block++) {
      const isNew = !this.#chunks.has(`${id}.${block}`);
      this.#chunk(segment, block);
      if (isNew && performance.now() >= deadline) return false;
    }
    return true;
  }

  stored(id: number): StoredSegment {
    return this.#segments.memo(id);
  }

  segment(id: number): Segment {
    const segment = this.#segments.memo(id);
    return { ...segment, layout: this.#decoder.whole(this.#layouts.memo(segment.layout)) };
  }

  part(layout: number, top: EntityId): LayoutPart {
    return this.#decoder.part(this.#layouts.memo(layout), top);
  }

  /** The top-level entity to which a snapshot was narrowed, if it was. */
  topOf({ layout }: Snapshot): EntityId | undefined {
    return this.#decoder.topOf(layout);
  }

  attributes(segment: number, position: number): Snapshot['attributes'] {
    return this.#attributes.memo(segment).all(position);
  }

  #chunk({ id, layout, times }: StoredSegment, block: number): DecodedChunk {
    const key = `${id}.${block}`;
    let chunk = this.#chunks.get(key);
    if (!chunk) {
      const { metrics, seriesMetrics } = this.#layouts.memo(layout);
      const isClock = seriesMetrics
        .slice(block * SERIES_PER_CHUNK, (block + 1) * SERIES_PER_CHUNK)
        .map((metric) => metrics[metric]!.isAttribute === true);
      chunk = new DecodedChunk(this.#chunkData.get(id, block)!, isClock, times);
      const room = chunk.bytes * Math.ceil(seriesMetrics.length / SERIES_PER_CHUNK) + this.#spareBytes;
      if (room > this.#chunks.maxSize) {
        const larger = new LRUCache<string, DecodedChunk>({ maxSize: room, dispose: (old) => old.release() });
        larger.load(this.#chunks.dump());
        this.#chunks = larger;
      }
      this.#chunks.set(key, chunk, { size: chunk.bytes + 1 });
    }
    return chunk;
  }
}

/** How many indexes from `start` on follow each other, up to so many. */
function lengthOfRun(indexes: number[], start: number, most: number): number {
  let length = 1;
  while (length < most && indexes[start + length] === indexes[start]! + length) length++;
  return length;
}

const allStamps = new WeakMap<Snapshot, Float64Array>();

/** One getter for all. With one of its own, each snapshot would be a hash table to V8, slow to make and to read. */
const CHANGED_AT = {
  enumerable: true,
  get(this: Snapshot) {
    if (!allStamps.has(this))
      allStamps.set(
        this,
        this.values.map((_, series) => this.changedAtOf!(series)),
      );
    return allStamps.get(this);
  },
};

/** Most readers never ask when a metric last changed, or ask for a few, so those times are decoded on demand. */
function withStamps(rest: Omit<Snapshot, 'changedAt'>, changedAtOf: (series: number) => Millis): Snapshot {
  return Object.defineProperty(Object.assign(rest, { changedAtOf }), 'changedAt', CHANGED_AT) as Snapshot;
}
