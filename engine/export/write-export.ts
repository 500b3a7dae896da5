import { existsSync, realpathSync, renameSync, statSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { ImportProgress } from '../../shared/api/api.ts';
import type { Export } from '../../shared/api/review.ts';
import { UserError } from '../../shared/text/errors.ts';
import { counted } from '../../shared/text/numbers.ts';
import type { Trace } from '../index/trace.ts';
import { createLike } from '../store/new-trace.ts';
import { notesInFile, notesMissingFrom } from '../store/notes.ts';
import { isTraceFile } from '../store/trace-file.ts';
import { writeSlice } from './slice.ts';

/** Writes a report, metrics or a slice to a file. Each loads its libraries only when asked for. */
export async function writeExport(
  trace: Trace,
  what: Export,
  { path, force, signal }: Omit<Destination, 'input'>,
  onProgress?: (progress: ImportProgress) => void,
): Promise<void> {
  const destination = { path, force, signal, input: trace.path };
  checkDestination(destination);
  if (what.format === 'trace') {
    // Handing them on could bring back one that was deleted for the export's sake.
    const own = notesMissingFrom(trace.db, notesInFile(path)).length;
    if (own > 0) throw new UserError(`${path} has ${counted(own, 'note')} of its own. Delete it, or use another name.`);
    await writeSlice(trace, path, { ...what, replace: force, signal });
  } else if (what.format === 'csv') {
    const { metricsCsv } = await import('./csv.ts');
    await writeText(destination, metricsCsv(trace, what, onProgress));
  } else {
    const { reportOf } = await import('../report/report.ts');
    await writeText(destination, [await reportOf(trace, what)]);
  }
}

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
