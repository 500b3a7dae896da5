import { kindWithRole } from '../../../model/vocabulary.ts';
import { formatRate, plural, sum } from '../../../text/numbers.ts';
import type { Node, Step } from '../../signals/graph.ts';
import { worstStep } from '../../signals/timed-pressure.ts';
import { rateEvidence } from '../evidence.ts';
import { type Diagnosis, named, placeOf, type Scan } from '../finding.ts';
import type { Common } from './bottleneck-diagnosis.ts';

/** The one parallel step that has no time to spare, while the others do. */
export function stragglerOf({ thresholds }: Scan, node: Node): Step | undefined {
  const { step, percent } = worstStep(node, 'engaged');
  const others = node.steps.filter((other) => other !== step && other.time.engaged !== null);
  const theirs = sum(others, ({ time }) => time.engaged!) / others.length;
  return percent >= theirs * thresholds.hotChannelFactor ? step : undefined;
}

/** It either gets more than its share, or takes longer over the same. */
export function asStraggler({ vocabulary, thresholds }: Scan, node: Node, step: Step, common: Common): Diagnosis {
  const { noun } = kindWithRole(vocabulary, 'step');
  const others = node.steps.filter((other) => other !== step);
  const [rate, othersRate] = [step.intake.rate ?? 0, sum(others, ({ intake }) => intake.rate ?? 0) / others.length];
  const siblings = others.slice(0, 2).flatMap((other) => rateEvidence(other, other.intake, `another ${noun}`));
  const theirs = others.length > 1 ? `the other ${plural(noun)} averaged` : `the other ${noun} took`;
  const verdict =
    rate > 0 && rate >= othersRate * thresholds.hotChannelFactor
      ? {
          kind: 'hot-channel' as const,
          headline: 'became a hot spot',
          detail: `it took ${formatRate(rate)} while ${theirs} ${formatRate(othersRate)}`,
        }
      : {
          kind: rate === 0 ? ('hung' as const) : ('slow' as const),
          headline: rate === 0 ? 'hung' : 'slowed down',
          detail: `the rest of ${node.name} had time to spare`,
        };
  return {
    ...common,
    ...verdict,
    root: named(step),
    origins: [named(node)],
    evidence: [...common.evidence, ...rateEvidence(step, step.intake), ...siblings],
    place: placeOf(node, null, step.hostKey),
  };
}
