import type { Evidence } from '../../../model/incidents.ts';
import { isLagMetric } from '../../../model/lag.ts';
import { NOTICE_LAG } from '../../signals/lags.ts';
import { readingEvidence } from '../evidence.ts';
import type { Scan } from '../finding.ts';
import type { Emitter } from './emitters.ts';

/** The custom metrics that held one value while a source was sending; null for those that varied. */
export type SteadyMetrics = Map<string, number | null>;

function customMetrics({ vocabulary }: Scan, { tracked, node }: Emitter) {
  if (node.probes?.mayHaveCustom === false) return [];
  return tracked.state
    .metrics()
    .filter(({ series }) => series.details?.[vocabulary.customDetail] === 'true')
    .filter(({ series }) => !isLagMetric(vocabulary, series.name))
    .map(({ series, value, changedAt }) => ({ name: series.name, value: Number(value), changedAt }));
}

export function noteSteadyMetrics(scan: Scan, emitter: Emitter, steady: SteadyMetrics): void {
  for (const { name, value, changedAt } of customMetrics(scan, emitter)) {
    const justChanged = emitter.node.collectedAt! - changedAt <= NOTICE_LAG;
    if (!justChanged) steady.set(name, value);
    else if (!steady.has(name)) steady.set(name, null);
  }
}

/** Those that were steady and changed when it fell silent; without a baseline, those that then fell to zero. */
export function changedCustomMetrics(scan: Scan, emitter: Emitter, steady: SteadyMetrics): Evidence[] {
  const stoppedAt = emitter.output.movedAt!;
  return customMetrics(scan, emitter).flatMap((reading) => {
    const before = steady.get(reading.name);
    const changed = before === undefined ? reading.value === 0 : before !== null && before !== reading.value;
    const together = !(reading.changedAt < stoppedAt - NOTICE_LAG);
    return changed && together ? readingEvidence(emitter.tracked, before ?? null, reading, 'a custom metric') : [];
  });
}
