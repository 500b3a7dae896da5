import type { Database } from 'better-sqlite3';
import { UserError } from '../../shared/text/errors.ts';
import { isoTime, type Millis } from '../../shared/text/time.ts';
import { createIndexTables, storedThresholds } from '../index/schema.ts';
import type { Trace } from '../index/trace.ts';
import { IndexWriter } from '../index/writer.ts';
import { lastChanceToStop, stopIfAsked } from '../stopping.ts';
import { readWarnings, writeWarnings } from '../store/annotations.ts';
import { takeLease } from '../store/lease.ts';
import { NewTrace } from '../store/new-trace.ts';
import { errorRecordsWithoutFields } from '../store/records.ts';
import { SnapshotWriter } from '../store/snapshot-writer.ts';
import { carryStatus } from '../store/status.ts';
import { readIdentity } from '../store/trace-file.ts';

/** What else belongs to a stretch of time, by table. */
const ALONGSIDE = {
  notes: 'time BETWEEN :from AND :to',
  alerts: 'start <= :to AND (end IS NULL OR end >= :from)',
  failed_captures: 'after BETWEEN :from AND :to',
  batches: 'time BETWEEN :from AND :to',
  records: 'batch IN (SELECT id FROM batches WHERE time BETWEEN :from AND :to)',
};

export interface SliceOptions {
  from: Millis;
  to: Millis;
  /** Without it, sampled error records keep their error and lose their data. */
  recordFields?: boolean;
  replace?: boolean;
  signal?: AbortSignal;
}

/** Writes the snapshots from `from` to `to`, with their notes, alerts and records, as a trace of their own. */
export async function writeSlice(trace: Trace, path: string, options: SliceOptions): Promise<void> {
  const { from, to, recordFields, replace, signal } = options;
  const rows = trace.reader.rows(from, to);
  if (rows.length === 0) throw new UserError(`The trace has no snapshot from ${isoTime(from)} to ${isoTime(to)}.`);
  using _lease = takeLease(path);
  using slice = new NewTrace(path, readIdentity(trace.db), { replace, source: trace.path });
  const { db } = slice;
  const thresholds = storedThresholds(trace.db);
  createIndexTables(db, thresholds, 'main');
  const [writer, index] = [new SnapshotWriter(db), new IndexWriter(db, thresholds)];
  for (const row of rows) {
    const snapshot = trace.reader.snapshot(row);
    writer.add(snapshot);
    index.take(snapshot);
    await stopIfAsked(signal);
  }
  writer.flush();
  index.finish();
  for (const [table, within] of Object.entries(ALONGSIDE)) {
    const all = trace.db.prepare<object, object>(`SELECT * FROM ${table} WHERE ${within}`).iterate({ from, to });
    insertAll(db, table, table === 'records' && !recordFields ? errorRecordsWithoutFields(db, all) : all);
  }
  // What was wrong with the recording before the stretch may still have been so within it.
  writeWarnings(
    db,
    readWarnings(trace.db).filter(({ time, count }) => time <= to || count > 1),
  );
  if (to >= trace.extent().end) carryStatus(trace.db, db);
  await lastChanceToStop(signal);
  slice.publish();
}

function insertAll(db: Database, table: string, rows: Iterable<object>): void {
  for (const row of rows) {
    const values = Object.values(row);
    db.prepare(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`).run(values);
  }
}
