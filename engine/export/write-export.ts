import type { ImportProgress } from '../../shared/api/api.ts';
import type { Export } from '../../shared/api/review.ts';
import { UserError } from '../../shared/text/errors.ts';
import { counted } from '../../shared/text/numbers.ts';
import type { Trace } from '../index/trace.ts';
import { notesInFile, notesMissingFrom } from '../store/notes.ts';
import { checkDestination, type Destination, writeText } from './output-file.ts';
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
