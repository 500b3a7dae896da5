import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { ROOT } from '../support/command.ts';
import { analysisOf } from '../support/stored-content.ts';

// Where the analysis changes on purpose, raise ANALYSIS_VERSION and run vitest with -u.
test.for(['connection-cut', 'flink', 'host-lost', 'pe-crash', 'slow-operator'])(
  'the sample %s gives the events and incidents that are pinned',
  async (name) => {
    using trace = new Trace(join(ROOT, `traces/${name}.hwtrace`));
    trace.reindex({}, 'temp');
    await expect(analysisOf(trace)).toMatchFileSnapshot(join(ROOT, `test/fixtures/samples/${name}.txt`));
  },
);
