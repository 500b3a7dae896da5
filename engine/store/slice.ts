import { UserError } from '../../shared/errors.ts';
import type { Millis } from '../../shared/model/snapshot.ts';
import { isoTime } from '../../shared/time.ts';
import { storedThresholds } from './index-schema.ts';
import { buildIndex } from './index-writer.ts';
import { takeLease } from './lease.ts';
import { writeNewTrace } from './new-trace.ts';
import { SnapshotWriter } from './snapshot-writer.ts';
import type { Trace } from './trace.ts';
import { readIdentity } from './trace-file.ts';

/** What else belongs to a stretch of time, by table. */
const ALONGSIDE = {
  notes: 'time BETWEEN :from AND :to',
  alerts: 'start <= :to AND (end IS NULL OR end >= :from)',
  failed_captures: 'after BETWEEN :from AND :to',
  batches: 'time BETWEEN :from AND :to',
  records: 'batch IN (SELECT id FROM batches WHERE time BETWEEN :from AND :to)',
};

/** Writes the snapshots from `from` to `to`, with their notes, alerts and records, as a trace of their own. */
export function writeSlice(trace: Trace, path: string, range: { from: Millis; to: Millis }, replace = false): number {
  const rows = trace.reader.rows(range.from, range.to);
  if (rows.length === 0)
    throw new UserError(`The trace has no snapshot from ${isoTime(range.from)} to ${isoTime(range.to)}.`);
  using _lease = takeLease(path);
  writeNewTrace(path, readIdentity(trace.db), replace, (db) => {
    const writer = new SnapshotWriter(db);
    const snapshots = rows.values().map((row) => {
      const snapshot = trace.reader.snapshot(row);
      writer.add(snapshot);
      return snapshot;
    });
    buildIndex(db, snapshots, storedThresholds(trace.db));
    writer.flush();
    for (const [table, within] of Object.entries(ALONGSIDE)) {
      for (const row of trace.db
        .prepare<object, unknown[]>(`SELECT * FROM ${table} WHERE ${within}`)
        .raw()
        .iterate(range)) {
        db.prepare(`INSERT INTO ${table} VALUES (${row.map(() => '?')})`).run(row);
      }
    }
  });
  return rows.length;
}
