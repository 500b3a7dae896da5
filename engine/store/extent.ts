import type { Database } from 'better-sqlite3';
import type { Millis } from '../../shared/text/time.ts';

/** The times mean nothing while there is no snapshot. */
export function readExtent(db: Database) {
  return db
    .prepare<[], { snapshots: number; start: Millis; end: Millis }>(
      // Only on their own are these look-ups.
      `SELECT (SELECT count(*) FROM snapshots) AS snapshots, (SELECT min(time) FROM snapshots) AS start,
         (SELECT max(time) FROM snapshots) AS end`,
    )
    .get()!;
}
