import { impact } from '../../../shared/analysis/answers/impact.ts';
import { inZone } from '../../../shared/analysis/answers/lookup.ts';
import { why } from '../../../shared/analysis/answers/why.ts';
import type { WithCoverage } from '../../../shared/model/coverage.ts';
import type { ImpactAnswer, WhyAnswer } from '../../../shared/model/incidents.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { notObserved } from './not-observed.ts';

/** No causes mean no trouble only if `observed` is true. */
export function askWhy(trace: Trace, entity: EntityId, time: Millis, zone?: string): WithCoverage<WhyAnswer> {
  const lack = notObserved(trace, entity, time, zone);
  return { ...why(inZone(trace, zone), entity, time), observed: !lack, notObserved: lack };
}

export function askImpact(trace: Trace, entity: EntityId, time: Millis, zone?: string): WithCoverage<ImpactAnswer> {
  const [answer, lack] = [impact(inZone(trace, zone), entity, time), notObserved(trace, entity, time, zone)];
  const summary = lack && answer.affects === null ? lack.summary : answer.summary;
  return { ...answer, summary, observed: !lack, notObserved: lack };
}
