import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { DEFAULT_PREFERENCES, type Home, type Preferences } from '../../shared/api/api.ts';
import { PREFERENCES } from '../../shared/api/requests.ts';
import { messageOf } from '../../shared/text/errors.ts';
import { inPackage, inUserFolder } from '../paths.ts';

const FILE = 'settings.json';
const RECENT_KEPT = 500;

const STORED = z.object({
  preferences: PREFERENCES.partial().catch({}),
  recent: z.array(z.object({ path: z.string(), name: z.string(), openedAt: z.number() })).catch([]),
});

type Settings = Pick<Home, 'preferences' | 'recent'>;

/** Kept on the server's side, since the page's origin changes with the port. */
function load(): Settings {
  const { preferences, recent } = STORED.safeParse(readUserFile(FILE)).data ?? { preferences: {}, recent: [] };
  return { preferences: { ...DEFAULT_PREFERENCES, ...preferences }, recent };
}

export function readSettings(): Settings {
  const { preferences, recent } = load();
  return { preferences, recent: recent.filter(({ path }) => existsSync(path)) };
}

export function setPreferences(changed: Partial<Preferences>): Preferences {
  const settings = load();
  const preferences = { ...settings.preferences, ...changed };
  writeUserFile(FILE, { ...settings, preferences });
  return preferences;
}

export function noteOpened(path: string): void {
  if (path.startsWith(inPackage('traces'))) return;
  const settings = load();
  const others = settings.recent.filter((entry) => entry.path !== path);
  const recent = [{ path, name: basename(path), openedAt: Date.now() }, ...others].slice(0, RECENT_KEPT);
  try {
    writeUserFile(FILE, { ...settings, recent });
  } catch (error) {
    // A home folder that cannot be written is no reason not to show the trace.
    console.error(`The list of recent traces was not saved: ${messageOf(error)}`);
  }
}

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
