import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../../shared/text/errors.ts';
import { MINUTE, type Millis } from '../../../shared/text/time.ts';
import { mayBeLocked } from '../../store/trace-file.ts';
import { type FileMemory, isDue, type Stamp } from './watch-file.ts';

/** By then a file has shown up in its folder's listing, even through an NFS cache. */
const SETTLED = 2 * MINUTE;
/** How far before a clock that stepped back files are read again. */
const REWIND = 10 * MINUTE;
const FILES_PER_TURN = 500;
/** Not captures, and this process may lock one at any moment. */
const DATABASE = /(-wal|-journal|\.hwtrace|\.hwtrace\.partial)$/i;

/**
 * Times are ctimes: the file system sets them when a file arrives, whereas rsync and cp -p carry an old mtime along.
 * Files up to `readUpTo` are forgotten, so that this does not grow with the folder.
 */
interface FolderMemory {
  inode: number;
  changed: Millis;
  readUpTo: Millis;
  files: [name: string, memory: FileMemory][];
  unreadable?: true;
}

interface ChangedFile extends Stamp {
  path: string;
  /** What may be known of it: under its name, or under another before a log was rotated. */
  earlier: FileMemory[];
  remember(memory: FileMemory): void;
}

export interface Scan {
  /** By path. Takes the place of the last one once every changed file is remembered. */
  folders: Map<string, FolderMemory>;
  changed: ChangedFile[];
  problems: string[];
}

/** Throws if `root` itself cannot be listed. */
export async function scanFolders(root: string, known: Scan['folders'], signal: AbortSignal): Promise<Scan> {
  const scan: Scan = { folders: new Map(), changed: [], problems: [] };
  const visited = new Set<string>();
  const queue = [root];
  for (const folder of queue) {
    try {
      const real = realpathSync(folder);
      if (visited.has(real)) continue;
      visited.add(real);
      for (const inner of await scanFolder(folder, known.get(folder), scan, signal)) queue.push(inner);
    } catch (error) {
      if (folder === root || signal.aborted) throw error;
      if (!existsSync(folder)) continue;
      const before = known.get(folder);
      if (!before?.unreadable) scan.problems.push(`${folder} cannot be read: ${messageOf(error)}`);
      scan.folders.set(folder, { inode: 0, changed: 0, readUpTo: 0, files: [], ...before, unreadable: true });
    }
  }
  return scan;
}

/** Returns the folders in it. */
async function scanFolder(folder: string, known: FolderMemory | undefined, scan: Scan, signal: AbortSignal) {
  const { ino: inode, ctimeMs: changed } = statSync(folder);
  const before = known?.inode === inode ? known : { changed, readUpTo: 0, files: [] };
  const readUpTo = changed < before.changed ? Math.min(before.readUpTo, changed - REWIND) : before.readUpTo;
  const memory: FolderMemory = { inode, changed, readUpTo, files: [] };
  const byName = new Map<string, FileMemory>(before.files);
  const byInode = new Map(byName.values().map((file) => [file.inode, file]));
  const folders: string[] = [];

  for (const [index, name] of readdirSync(folder).entries()) {
    if (index % FILES_PER_TURN === 0) await setImmediate(undefined, { signal });
    const path = join(folder, name);
    const stats = statsOf(path);
    if (stats?.isDirectory()) folders.push(path);
    if (!stats?.isFile()) continue;
    const stamp = { inode: stats.ino, size: stats.size, changed: stats.ctimeMs };
    const file = byName.get(name);
    if (file && !isDue(file, stamp)) memory.files.push([name, file]);
    else if ((file || stamp.changed > readUpTo) && !isDatabase(path)) {
      const earlier = [file, byInode.get(stamp.inode)].filter((candidate) => candidate !== undefined);
      scan.changed.push({ ...stamp, path, earlier, remember: (read) => memory.files.push([name, read]) });
    }
  }
  scan.folders.set(folder, memory);
  return folders;
}

/** Through a link, which counts as arriving when it was made. Undefined for what has gone, or leads nowhere. */
function statsOf(path: string): Stats | undefined {
  const own = lstatSync(path, { throwIfNoEntry: false });
  if (!own?.isSymbolicLink()) return own;
  const target = existsSync(path) ? statSync(path) : undefined;
  return target && Object.assign(target, { ctimeMs: Math.max(own.ctimeMs, target.ctimeMs) });
}

function isDatabase(path: string): boolean {
  const names = existsSync(path) ? [path, realpathSync(path)] : [path];
  return names.some((name) => DATABASE.test(name) || mayBeLocked(name));
}

/** Moves the mark past the files that need no memory of their own. Logs keep theirs, since they may grow again. */
export function forgetSettledFiles(folder: FolderMemory): void {
  folder.files = folder.files.filter(([, file]) => {
    const age = Math.max(folder.changed - file.changed, Date.now() - file.readAt);
    // Never past the folder's own time, which falls with the clock while the times of earlier files stay ahead.
    const settled = age >= SETTLED && file.changed <= folder.changed;
    if (!settled || file.captures > 2 || file.waitingSince !== undefined) return true;
    folder.readUpTo = Math.max(folder.readUpTo, file.changed);
    return false;
  });
}
