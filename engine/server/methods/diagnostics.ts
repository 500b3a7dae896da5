import { z } from 'zod';
import type { DiagnosticsApi } from '../../../shared/api/diagnostics.ts';
import { historyOf } from '../../queries/metrics/history.ts';
import { parametersAt } from '../../queries/metrics/parameters.ts';
import { flowMetricsAt, readingsAt } from '../../queries/metrics/readings.ts';
import { linkOutages } from '../../queries/runs/link-outages.ts';
import { mishapsOf } from '../../queries/runs/mishaps.ts';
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
