import { zstdDecompressSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';

const ZSTD_MAGIC = 0xfd2fb528;

/** Every value in every table of a trace, with its blobs decompressed. */
export function plainContentOf(path) {
  const db = new Sqlite(path, { readonly: true });
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  const values = tables.flatMap((table) => db.prepare(`SELECT * FROM ${table}`).raw().all().flat());
  db.close();
  const isPacked = (value) => Buffer.isBuffer(value) && value.length > 4 && value.readUInt32LE() === ZSTD_MAGIC;
  return values.map((value) => String(isPacked(value) ? zstdDecompressSync(value) : value)).join('\n');
}
