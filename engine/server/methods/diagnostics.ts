import { z } from 'zod';
import type { DiagnosticsApi } from '../../../shared/diagnostics-api.ts';
import { historyOf } from '../../queries/history.ts';
import { linkOutages } from '../../queries/link-outages.ts';
import { mishapsOf } from '../../queries/mishaps.ts';
import { parametersAt } from '../../queries/parameters.ts';
import { flowMetricsAt, readingsAt } from '../../queries/readings.ts';
import { type Methods, ofTrace, reading, text, time } from './define.ts';

export const diagnosticsMethods: Methods<DiagnosticsApi> = {
  history: reading(ofTrace.extend({ entity: text }), (trace, { entity }) => historyOf(trace, entity)),
  linkOutages: reading(ofTrace.extend({ links: z.array(text), time }), (trace, request) =>
    linkOutages(trace, request.links, request.time),
  ),
  parameters: reading(ofTrace.extend({ time }), (trace, request) => parametersAt(trace, request.time)),
  mishaps: reading(ofTrace, mishapsOf),
  flowMetrics: reading(ofTrace.extend({ time }), (trace, request) => flowMetricsAt(trace, request.time)),
  readings: reading(ofTrace.extend({ time, metrics: z.array(text) }), (trace, request) =>
    readingsAt(trace, request.metrics, request.time),
  ),
};
