import { createHash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import { type CapturedRecord, type RecordContent, withoutFields } from '../../shared/model/records.ts';
import type { Snapshot } from '../../shared/model/snapshot.ts';
import { compress, decompress } from './codec/bytes.ts';

export type RecordRow = Omit<CapturedRecord, keyof RecordContent> & { number: number; position: number; data: Buffer };

/** A batch that the trace already holds is left out, since a file may be imported or downloaded twice. */
export function writeBatches(db: Database, { time, batches = [] }: Snapshot): void {
  for (const batch of batches) {
    const digest = createHash('sha256').update(JSON.stringify(batch)).digest();
    if (db.prepare('SELECT 1 FROM batches WHERE digest = ?').get(digest)) continue;
    const id = db
      .prepare('INSERT INTO batches VALUES (NULL, ?, ?, ?, ?, ?)')
      .run(time, batch.group, batch.title, batch.type, digest).lastInsertRowid;
    const insert = db.prepare('INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)');
    const lengths = new Map<string, number>();
    batch.records.forEach(({ stage, lane, identity, parent, ...content }, index) => {
      const key = JSON.stringify([stage, lane]);
      const position = lengths.get(key) ?? 0;
      lengths.set(key, position + 1);
      insert.run(id, stage, lane, position, index + 1, identity, parent, pack(content));
    });
  }
}

export function readRecords(db: Database, batch: number): RecordRow[] {
  return db.prepare<[number], RecordRow>('SELECT * FROM records WHERE batch = ? ORDER BY number').all(batch);
}

export function contentIn({ data }: RecordRow): RecordContent {
  return JSON.parse(decompress(data).toString());
}

/** `db` holds the batches that the rows of the records table belong to. */
export function* errorRecordsWithoutFields(db: Database, rows: Iterable<object>): Generator<object> {
  const sampled = new Set(db.prepare("SELECT id FROM batches WHERE type = 'errors'").pluck().all());
  for (const row of rows as Iterable<RecordRow & { batch: number }>)
    yield sampled.has(row.batch) ? { ...row, data: pack(withoutFields(contentIn(row))) } : row;
}

const pack = (content: RecordContent) => compress(JSON.stringify(content), 3);
