import { parentPort, workerData } from 'node:worker_threads';
import type { ImportProgress, TaskStatus } from '../../shared/api/api.ts';
import { messageOf } from '../../shared/text/errors.ts';
import { writeExport } from '../export/write-export.ts';
import { importCaptures } from '../import/import.ts';
import { Trace } from '../index/trace.ts';
import type { Job } from './tasks.ts';

const job: Job = workerData;
const tell = (status: TaskStatus) => parentPort!.postMessage(status);
const onProgress = (progress: ImportProgress) => tell({ state: 'running', progress });

try {
  if (job.type === 'import') {
    tell({ state: 'done', trace: job.output, report: await importCaptures({ ...job, onProgress }) });
  } else {
    using trace = new Trace(job.path, { onProgress });
    trace.extent();
    if (job.type === 'export') {
      // One view of the trace throughout, whatever a recorder commits meanwhile.
      trace.db.exec('BEGIN');
      await writeExport(trace, job.what, { path: job.output }, onProgress);
      trace.db.exec('COMMIT');
    }
    tell({ state: 'done', trace: job.path, report: null });
  }
} catch (error) {
  tell({ state: 'failed', error: messageOf(error) });
}
