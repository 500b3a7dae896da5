import type { Database } from 'better-sqlite3';

/** Until it is disposed of, `db` shows the trace as it is now, whatever a recorder commits meanwhile. */
export function holdView(db: Database): Disposable {
  db.exec('BEGIN');
  // SQLite ends the transaction itself after some errors.
  return { [Symbol.dispose]: () => void (db.inTransaction && db.exec('COMMIT')) };
}
