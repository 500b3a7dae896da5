import { existsSync, realpathSync, renameSync, statSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../../shared/text/errors.ts';
import { createLike } from '../store/file-mode.ts';
import { isTraceFile } from '../store/trace-file.ts';

export interface Destination {
  path: string;
  /** The trace that it is made from. */
  input: string;
  force?: boolean;
  signal?: AbortSignal;
}

/** Refuses what must not be overwritten, before any work is done. */
export function checkDestination({ path, input, force }: Destination): void {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`There is no folder ${dirname(path)}.`);
  const [existing, source] = [path, input].map((each) => statSync(each, { bigint: true, throwIfNoEntry: false }));
  const journalOf = join(realpathSync(dirname(path)), basename(path).replace(/-(wal|shm|journal)$/, ''));
  if ((existing?.ino === source?.ino && existing?.dev === source?.dev) || journalOf === realpathSync(input))
    throw new UserError(`${path} belongs to the trace that is being read, and is never overwritten.`);
  if (existing && !existing.isFile()) throw new UserError(`${path} is not a file.`);
  if (existing && !force) throw new UserError(`${path} already exists. Use --force to replace it.`);
}

/** Writes under another name and then renames, so that a failure leaves the old file as it was. */
export async function writeText(destination: Destination, pieces: Iterable<string>): Promise<void> {
  const { input, signal } = destination;
  checkDestination(destination);
  if (isTraceFile(destination.path)) throw new UserError(`${destination.path} is a trace, and is not overwritten.`);
  const path = existsSync(destination.path) ? realpathSync(destination.path) : destination.path;
  const partial = join(dirname(path), `.${basename(path)}.${process.pid}.partial`);
  try {
    createLike(partial, path, input);
    await using file = await open(partial, 'w');
    for (const piece of pieces) {
      await file.appendFile(piece);
      signal?.throwIfAborted();
    }
    await file.close();
    signal?.throwIfAborted();
    checkDestination(destination);
    renameSync(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
