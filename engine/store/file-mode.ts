import { chmodSync, chownSync, statSync, writeFileSync } from 'node:fs';

/**
 * Creates an empty file that will take the place of `replaced`, with that one's owner and permissions. If there is no
 * such file, it is at least as private as the `source` of its content.
 */
export function createLike(path: string, replaced: string, source?: string): void {
  const old = statSync(replaced, { throwIfNoEntry: false });
  const mode = old ? 0o600 : 0o600 | (source ? statSync(source).mode & 0o066 : 0o044);
  writeFileSync(path, '', { flag: 'wx', mode });
  if (!old) return;
  try {
    chownSync(path, process.getuid?.() === 0 ? old.uid : -1, old.gid);
    chmodSync(path, (old.mode & 0o777) | 0o600);
  } catch {
    // Its group is not ours to give, so it stays private.
  }
}
