import { z } from 'zod';
import type { ReviewApi } from '../../../shared/api/review.ts';
import { UserError } from '../../../shared/text/errors.ts';
import { formatCount } from '../../../shared/text/numbers.ts';
import { estimateRows } from '../../export/csv.ts';
import { runSummaries, runsOf } from '../../queries/runs/runs.ts';
import { type Methods, method, ofTrace, reading, text, time, zone } from './define.ts';

/** About 2 GB, which must fit the server's temporary folder and then the browser. */
const MAX_DOWNLOAD_ROWS = 10_000_000;

const moment = ofTrace.extend({ time });
const EXPORT = z.discriminatedUnion('format', [
  z.object({ format: z.enum(['html', 'markdown']), incident: z.int().optional(), zone }),
  z.object({ format: z.literal('csv'), from: time, to: time, entity: text.optional() }),
  z.object({ format: z.literal('trace'), from: time, to: time, recordFields: z.boolean().optional() }),
]);

export const reviewMethods: Methods<ReviewApi> = {
  compare: method(z.object({ before: moment, after: moment }), (request, { comparer }) => comparer.compare(request)),
  runs: reading(ofTrace, runsOf),
  runSummary: reading(
    ofTrace.extend({ entity: text, number: z.int().default(1) }),
    (trace, { entity, number }) => runSummaries(trace, entity, number)[0]!,
  ),
  startExport: method(ofTrace.extend({ what: EXPORT }), ({ trace, what }, session) => {
    const rows = what.format === 'csv' ? session.traces.read(trace, (open) => estimateRows(open, what)) : 0;
    if (rows > MAX_DOWNLOAD_ROWS) {
      throw new UserError(
        `That is about ${formatCount(rows)} rows, and a download holds up to ${formatCount(MAX_DOWNLOAD_ROWS)}. Choose less, or use "headwater export", which has no limit.`,
      );
    }
    return { task: session.tasks.startExport(trace, what) };
  }),
};
