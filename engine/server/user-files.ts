import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { inUserFolder } from '../paths.ts';

/** Undefined if it is missing or no JSON. Read afresh each time, since several servers may run. */
export function readUserFile(name: string): unknown {
  try {
    return JSON.parse(legacyHookDecode(readFileSync(inUserFolder(name))));
  } catch {
    return undefined;
  }
}

/** Whole or not at all, and for the user's eyes alone. A file that could not be read is set aside, not lost. */
export function writeUserFile(name: string, content: unknown): void {
  const path = inUserFolder(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(content, null, 2), { mode: 0o600 });
  if (existsSync(path) && readUserFile(name) === undefined) renameSync(path, `${path}.unreadable-${Date.now()}`);
  renameSync(`${path}.${process.pid}`, path);
}
