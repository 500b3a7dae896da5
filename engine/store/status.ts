import type { Database } from 'better-sqlite3';
import type { LiveState, RecordingStatus } from '../../shared/api/live.ts';
import { isLeased } from './lease.ts';
import { readMeta, writeMeta } from './trace-file.ts';

const KEY = 'recorder';

/** How a recorder tells those who follow its trace, perhaps from another process, how it is doing. */
export function writeStatus(db: Database, status: RecordingStatus): void {
  const text = JSON.stringify(status);
  if (text !== readMeta(db, KEY)) writeMeta(db, KEY, text);
}

/** At an orderly stop. */
export function clearStatus(db: Database): void {
  db.prepare('DELETE FROM meta WHERE key = ?').run(KEY);
}

/** A status that no recorder stands behind was left by one that died, or was copied along with the file. */
export function readStatus(db: Database): Pick<LiveState, 'recording' | 'cutOff'> {
  const status: RecordingStatus | null = JSON.parse(readMeta(db, KEY) ?? 'null');
  if (!status || isLeased(db.name)) return { recording: status, cutOff: false };
  return { recording: null, cutOff: true };
}

/** So that a slice with the end of a recording that was cut off says so too. */
export function carryStatus(from: Database, to: Database): void {
  if (readStatus(from).cutOff) writeMeta(to, KEY, readMeta(from, KEY)!);
}
