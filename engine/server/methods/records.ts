import { z } from 'zod';
import type { RecordsApi } from '../../../shared/api/records.ts';
import { batchesOf, recordOf, stopsOf } from '../../queries/records/records.ts';
import { type Methods, ofTrace, reading } from './define.ts';

const ofBatch = ofTrace.extend({ batch: z.int() });

export const recordsMethods: Methods<RecordsApi> = {
  batches: reading(ofTrace, (trace) => batchesOf(trace)),
  stops: reading(ofBatch, (trace, { batch }) => stopsOf(trace, batch)),
  record: reading(ofBatch.extend({ number: z.int() }), (trace, { batch, number }) => recordOf(trace, batch, number)),
};
