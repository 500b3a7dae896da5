import { accessSync, closeSync, constants, existsSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { UserError } from '../../shared/text/errors.ts';
import type { Millis } from '../../shared/text/time.ts';
import { inPackage } from '../paths.ts';
import { isLeased } from './lease.ts';

/** "HWTR". */
const APPLICATION_ID = 0x48575452;
const FORMAT_VERSION = 1;

/** The truth. Everything else in the file is an index over it. Segment ids are never reused, since readers cache by them. */
const SCHEMA = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE layouts (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, directory BLOB NOT NULL, data BLOB NOT NULL);
  CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    layout INTEGER NOT NULL REFERENCES layouts,
    times TEXT NOT NULL,
    attributes BLOB NOT NULL
  );
  CREATE TABLE chunks (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    block INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (segment, block)
  );
  CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    scope TEXT NOT NULL,
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    position INTEGER NOT NULL,
    stated_time INTEGER
  );
  CREATE INDEX snapshots_by_time ON snapshots (time);
  CREATE INDEX snapshots_by_scope ON snapshots (scope, time);
  CREATE INDEX snapshots_by_segment ON snapshots (segment);
  CREATE TABLE failed_captures (after INTEGER PRIMARY KEY, count INTEGER NOT NULL, message TEXT NOT NULL, remedy TEXT);
  CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rule TEXT NOT NULL,
    entity TEXT,
    name TEXT,
    message TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER
  );
  CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    entity TEXT NOT NULL,
    title TEXT NOT NULL,
    type TEXT NOT NULL,
    digest BLOB NOT NULL UNIQUE
  );
  CREATE TABLE records (
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    stage TEXT NOT NULL,
    lane TEXT NOT NULL,
    position INTEGER NOT NULL,
    number INTEGER NOT NULL,
    identity INTEGER,
    parent INTEGER,
    data BLOB NOT NULL,
    PRIMARY KEY (batch, stage, lane, position)
  );
  CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, entity TEXT, kind TEXT NOT NULL, text TEXT NOT NULL);
`;

export interface TraceIdentity {
  system: string;
  instance: string;
}

export const isSameInstance = (a: TraceIdentity, b: TraceIdentity) =>
  a.system === b.system && a.instance === b.instance;

export function createTraceFile(path: string, identity: TraceIdentity): Database {
  const db = new Sqlite(path);
  db.pragma('auto_vacuum = INCREMENTAL');
  db.transaction(() => {
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${FORMAT_VERSION}`);
    db.exec(SCHEMA);
    writeMeta(db, 'system', identity.system);
    writeMeta(db, 'instance', identity.instance);
  })();
  return db;
}

/** Such a file is for SQLite alone to open: closing any other handle on it drops all of this process's locks on it. */
export function mayBeLocked(path: string): boolean {
  return /(-shm|\.lock)$/.test(path) || existsSync(`${path}-wal`);
}

/** Leaves one file that also opens on read-only media, unless others still have it open; then the last of them does. */
export function closeTraceFile(db: Database): void {
  try {
    if (db.pragma('journal_mode', { simple: true }) === 'wal' && !isLeased(db.name)) {
      db.pragma('busy_timeout = 0');
      db.pragma('wal_checkpoint(TRUNCATE)');
      db.pragma('journal_mode = DELETE');
    }
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError)) throw error;
  } finally {
    db.close();
  }
}

/** Reads the header itself, since SQLite may leave files beside a database that it merely opens. */
export function isTraceFile(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  if (mayBeLocked(path)) {
    const db = new Sqlite(path, { readonly: true });
    try {
      return db.pragma('application_id', { simple: true }) === APPLICATION_ID;
    } catch {
      return false;
    } finally {
      db.close();
    }
  }
  const header = Buffer.alloc(72);
  const file = openSync(path, 'r');
  try {
    readSync(file, header);
  } finally {
    closeSync(file);
  }
  return header.toString('latin1', 0, 15) === 'SQLite format 3' && header.readUInt32BE(68) === APPLICATION_ID;
}

export function openTraceFile(path: string): Database {
  if (!statSync(path, { throwIfNoEntry: false })) throw new UserError(`${path} does not exist.`);
  if (!isTraceFile(path)) {
    throw new UserError(`${path} is not a Headwater trace. To make one from captures, use "headwater import".`);
  }
  const db = new Sqlite(path, { fileMustExist: true });
  try {
    // A trace may come from anyone, so its schema gets no say in what runs.
    db.pragma('trusted_schema = OFF');
    db.pragma('synchronous = FULL');
    db.pragma('secure_delete = ON');
    // So that a plain copy of the file holds each commit.
    db.pragma('wal_autocheckpoint = 1');
    const version = db.pragma('user_version', { simple: true }) as number;
    if (version > FORMAT_VERSION) {
      throw new UserError(
        `${path} has trace format ${version}, and this Headwater reads up to ${FORMAT_VERSION}. Update Headwater.`,
      );
    }
    readIdentity(db);
    return db;
  } catch (error) {
    db.close();
    throw explainDamage(path, error);
  }
}

/** For a quick look, which needs no index. */
export function withTraceFile<Result>(path: string, read: (db: Database) => Result): Result {
  using cleanup = new DisposableStack();
  return read(cleanup.adopt(openTraceFile(path), closeTraceFile));
}

/** Runs `work` with this much patience for other connections, in place of the usual five seconds. */
export function withPatience<Result>(db: Database, wait: Millis, work: () => Result): Result {
  const usual = db.pragma('busy_timeout', { simple: true });
  db.pragma(`busy_timeout = ${wait}`);
  try {
    return work();
  } finally {
    db.pragma(`busy_timeout = ${usual}`);
  }
}

/**
 * Moves all commits from the log into the file itself, and leaves no old page in the log. It outwaits the page's
 * queries, but not an export: the next call then catches up.
 */
export function emptyLog(db: Database): void {
  withPatience(db, 200, () => db.pragma('wal_checkpoint(TRUNCATE)'));
}

/** Turns the errors that a damaged file causes into a plain message, and passes others through. */
export function explainDamage(path: string, error: unknown): unknown {
  const code = String((error as { code?: unknown } | null)?.code);
  const isGarbled =
    error instanceof SyntaxError ||
    (error instanceof Sqlite.SqliteError && /^(malformed|no such (table|column))/.test(error.message));
  if (!isGarbled && !/^(SQLITE_(CORRUPT|NOTADB)|ZSTD_error|Z_BUF_ERROR)/.test(code)) return error;
  return new UserError(
    `${path} is damaged or incomplete, perhaps from a copy that was cut short. It was left as it is.`,
  );
}

/** Null if it can be changed. The samples belong to the installation, and stay as they were shipped. */
export function whyUnwritable(path: string): string | null {
  const file = realpathSync(path);
  if (file.startsWith(realpathSync(inPackage('traces')) + sep)) return 'This trace is a sample';
  try {
    // SQLite puts its journal beside the file.
    for (const place of [file, dirname(file)]) accessSync(place, constants.W_OK);
    return null;
  } catch {
    return 'This trace or its folder is read-only';
  }
}

export function readIdentity(db: Database): TraceIdentity {
  return { system: readMeta(db, 'system') ?? '', instance: readMeta(db, 'instance') ?? '' };
}

export function readMeta(db: Database, key: string): string | undefined {
  return db.prepare<[string], string>('SELECT value FROM meta WHERE key = ?').pluck().get(key);
}

export function writeMeta(db: Database, key: string, value: string): void {
  db.prepare('INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)').run(key, value);
}
