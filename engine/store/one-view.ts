import type { Database } from 'better-sqlite3';

/** `use` sees the trace as it is now, whatever a recorder commits meanwhile. If it throws, close `db`. */
export async function inOneView(db: Database, use: () => Promise<void> | void): Promise<void> {
  db.exec('BEGIN');
  await use();
  db.exec('COMMIT');
}
