import type { Database } from 'better-sqlite3';

/** For a change that is awaited in parts. If the file is closed before `commitWriting`, it is left as it was. */
export const beginWriting = (db: Database) => void db.exec('BEGIN IMMEDIATE');

export const commitWriting = (db: Database) => void db.exec('PRAGMA incremental_vacuum; COMMIT');

/** `use` sees the trace as it is now, whatever a recorder commits meanwhile. If it throws, close `db`. */
export async function inOneView(db: Database, use: () => Promise<void> | void): Promise<void> {
  db.exec('BEGIN');
  await use();
  db.exec('COMMIT');
}
