import type { Database } from 'better-sqlite3';
import type { BatchInfo } from '../../shared/api/records.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import type { RecordRow } from './records.ts';

/** One, or all by time. */
export function readBatches(db: Database, id: number | null): Omit<BatchInfo, 'name'>[] {
  return db
    .prepare<object, Omit<BatchInfo, 'name'>>(
      `SELECT id, time, entity, title, type,
         (SELECT count(*) FROM records WHERE batch = id) AS records,
         (SELECT count(*) FROM records WHERE batch = id AND lane = '') AS errors
       FROM batches WHERE :id IS NULL OR id = :id ORDER BY time, id`,
    )
    .all({ id });
}

export function readRecord(db: Database, batch: number, number: number): RecordRow | undefined {
  return db.prepare<number[], RecordRow>('SELECT * FROM records WHERE batch = ? AND number = ?').get(batch, number);
}

/** How many records each node sent to error in each batch. */
export function countErrorRecords(db: Database) {
  return db
    .prepare<[], { entity: EntityId; time: Millis; count: number }>(
      `SELECT stage AS entity, time, count(*) AS count
       FROM records JOIN batches ON id = batch WHERE lane = '' GROUP BY batch, stage ORDER BY time`,
    )
    .all();
}
