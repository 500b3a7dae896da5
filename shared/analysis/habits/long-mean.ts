import { DAY, type Millis } from '../../text/time.ts';

/** So long that it does not follow what creeps in. */
const MEMORY = 2 * DAY;

export interface LongMean {
  mean: number;
  variance: number;
  /** How much time it is the mean of. */
  span: Millis;
}

/** Changes the one `before`, if there is one. */
export function addToMean(before: LongMean | undefined, value: number, span: Millis): LongMean {
  if (!before) return { mean: value, variance: 0, span };
  const known = Math.min(before.span + span, Math.max(span, MEMORY));
  const { mean, variance } = blended(before, value, span / known);
  before.mean = mean;
  before.variance = variance;
  before.span = known;
  return before;
}

/** A mean and variance in which `value` has this `weight`, and all before it the rest. */
export function blended({ mean, variance }: Omit<LongMean, 'span'>, value: number, weight: number) {
  const deviation = value - mean;
  return { mean: mean + weight * deviation, variance: (1 - weight) * (variance + weight * deviation ** 2) };
}
