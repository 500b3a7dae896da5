import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { zstdDecompressSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';

const ZSTD_MAGIC = 0xfd2fb528;

/** Every byte of a trace and its log, free pages too, and every value in its tables with the blobs decompressed. */
export function plainContentOf(path) {
  const db = new Sqlite(path, { readonly: true });
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  const values = tables.flatMap((table) => db.prepare(`SELECT * FROM ${table}`).raw().all().flat());
  db.close();
  const isPacked = (value) => Buffer.isBuffer(value) && value.length > 4 && value.readUInt32LE() === ZSTD_MAGIC;
  // In another process, since closing the file here would drop this one's locks on it.
  const bytes = [path, `${path}-wal`]
    .filter(existsSync)
    .map((file) => execFileSync('cat', [file], { maxBuffer: 2 ** 28 }));
  return [...bytes, ...values].map((value) => String(isPacked(value) ? zstdDecompressSync(value) : value)).join('\n');
}
