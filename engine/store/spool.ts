import { deserialize, serialize } from 'node:v8';
import Sqlite from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { type Layout, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { compress, decompress } from './codec/bytes.ts';
import { type AttributeChange, attributeChanges, withChanges } from './codec/structure-codec.ts';

type Shape = Pick<Snapshot, 'layout' | 'attributes'>;
type Content = Omit<Snapshot, keyof Shape> & { changes: AttributeChange[] };

/** Sorts snapshots by time in a temporary database, so that an import's memory does not grow with its length. */
export class Spool implements Disposable {
  readonly #db = new Sqlite('');
  readonly #shapes = new WeakMap<Layout, { id: number | bigint; attributes: Snapshot['attributes'] }>();
  size = 0;
  earliest: Millis = Number.POSITIVE_INFINITY;

  constructor() {
    this.#db.exec(`
      PRAGMA journal_mode = OFF;
      CREATE TABLE shapes (id INTEGER PRIMARY KEY, data BLOB);
      CREATE TABLE snapshots (id INTEGER PRIMARY KEY, time INTEGER, scope TEXT, stored INTEGER, shape INTEGER, data BLOB);
    `);
  }

  /** `stored` marks a snapshot that the trace already holds. Its number is the spool's size after it was added. */
  add({ layout, attributes, changedAtOf: _, ...rest }: Snapshot, stored = false): void {
    let shape = this.#shapes.get(layout);
    if (!shape) {
      const data = pack({ layout, attributes });
      shape = { id: this.#db.prepare('INSERT INTO shapes (data) VALUES (?)').run(data).lastInsertRowid, attributes };
      this.#shapes.set(layout, shape);
    }
    const content: Content = { ...rest, changes: attributeChanges(shape.attributes, attributes) };
    this.#db
      .prepare('INSERT INTO snapshots (time, scope, stored, shape, data) VALUES (?, ?, ?, ?, ?)')
      .run(rest.time, statedScopeKey(rest.scope), Number(stored), shape.id, pack(content));
    this.size++;
    this.earliest = Math.min(this.earliest, rest.time);
  }

  *inOrder(): Generator<{ snapshot: Snapshot; stored: boolean; number: number }> {
    const blob = (table: string, id: number) =>
      this.#db.prepare<[number], Buffer>(`SELECT data FROM ${table} WHERE id = ?`).pluck().get(id)!;
    const shapes = new LRUCache<number, Shape>({ max: 4, memoMethod: (id) => unpack(blob('shapes', id)) });
    const rows = this.#db
      .prepare<[], { id: number; shape: number; stored: number }>(
        'SELECT id, shape, stored FROM snapshots ORDER BY time, scope, stored DESC, id',
      )
      .all();
    for (const row of rows) {
      const { layout, attributes } = shapes.memo(row.shape);
      const { changes, ...rest } = unpack<Content>(blob('snapshots', row.id));
      const snapshot = { ...rest, layout, attributes: withChanges(attributes, changes) };
      yield { snapshot, stored: row.stored === 1, number: row.id };
    }
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}

const pack = (value: Shape | Content) => compress(serialize(value), 1);
const unpack = <Value>(blob: Buffer): Value => deserialize(decompress(blob));
