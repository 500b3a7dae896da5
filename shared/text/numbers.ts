const GROUPED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** "12,400". */
export function formatCount(count: number): string {
  return GROUPED.format(count);
}

/** "12,400/s", "0.25/s". */
export function formatRate(perSecond: number): string {
  return `${perSecond < 10 ? Number(perSecond.toPrecision(2)) : formatCount(perSecond)}/s`;
}

/** "0.29". Rounded down, so that what is under a threshold reads so. A share that is measured above 1 is 1. */
export function formatShare(share: number): string {
  return (Math.floor(Math.min(1, share) * 100 + 1e-9) / 100).toFixed(2);
}

export function plural(noun: string): string {
  return noun.endsWith('tex') ? `${noun.slice(0, -2)}ices` : /(ch|s)$/.test(noun) ? `${noun}es` : `${noun}s`;
}

/** "1 PE", "3 PEs". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural(noun)}`;
}

/** The analysis wants the median of a few rates thousands of times in each capture, and this spares it any garbage. */
const few = new Float64Array(32);

/** The upper one of an even count, since a sample that caught the start of trouble reads low. */
export function median(values: readonly number[]): number | null {
  const { length } = values;
  if (length === 0) return null;
  if (length > few.length) return Float64Array.from(values).sort()[length >> 1]!;
  for (let index = 0; index < length; index++) {
    const value = values[index]!;
    let at = index;
    for (; at > 0 && few[at - 1]! > value; at--) few[at] = few[at - 1]!;
    few[at] = value;
  }
  return few[length >> 1]!;
}

export function sum<Item>(items: Iterable<Item>, value: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += value(item);
  return total;
}

export function maxBy<Item>(items: Iterable<Item>, value: (item: Item) => number): Item | undefined {
  let best: Item | undefined;
  for (const item of items) if (best === undefined || value(item) > value(best)) best = item;
  return best;
}
