import type { Api } from '../../../shared/api/api.ts';
import { debuggingMethods } from './debugging.ts';
import type { Methods } from './define.ts';
import { diagnosticsMethods } from './diagnostics.ts';
import { liveMethods } from './live.ts';
import { recordsMethods } from './records.ts';
import { replayMethods } from './replay.ts';
import { reviewMethods } from './review.ts';

export const METHODS: Methods<Api> = {
  ...replayMethods,
  ...liveMethods,
  ...debuggingMethods,
  ...diagnosticsMethods,
  ...reviewMethods,
  ...recordsMethods,
};
