import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { UserError } from '../../shared/text/errors.ts';

/** Long enough to outwait someone who is only checking. */
const WAIT_MS = 300;

function lockPath(trace: string): string {
  const real = existsSync(trace) ? realpathSync(trace) : trace;
  return join(dirname(real), `.${basename(real)}.lock`);
}

export const isBusy = (error: unknown) => error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY');

/**
 * The right to change a trace's snapshots. It is a lock on an empty database beside the trace, so the operating system
 * takes it back the moment its holder dies, and nobody has to guess whether a process id is still alive.
 */
export function takeLease(trace: string): Disposable {
  const path = lockPath(trace);
  mkdirSync(dirname(path), { recursive: true });
  const lock = new Sqlite(path, { timeout: WAIT_MS });
  const file = statSync(path, { throwIfNoEntry: false })?.ino;
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    throw isBusy(error) ? new UserError(`${trace} is being recorded or imported into by another Headwater.`) : error;
  }
  if (statSync(path, { throwIfNoEntry: false })?.ino !== file || file === undefined) {
    // The last holder removed the file while we waited, so this lock would stop nobody.
    lock.close();
    return takeLease(trace);
  }
  return {
    [Symbol.dispose]() {
      if (!lock.open) return;
      // Windows cannot remove an open file; elsewhere, removing it first leaves no moment in which two could hold it.
      if (process.platform === 'win32') lock.close();
      rmSync(path, { force: true });
      lock.close();
    },
  };
}

export function isLeased(trace: string): boolean {
  let lock: Sqlite.Database | undefined;
  try {
    lock = new Sqlite(lockPath(trace), { readonly: true, timeout: 0 });
    lock.pragma('schema_version');
    return false;
  } catch (error) {
    return isBusy(error);
  } finally {
    lock?.close();
  }
}
