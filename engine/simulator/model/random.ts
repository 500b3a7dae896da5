/**
 * A number in [0, 1) that depends only on its arguments. The model draws its noise this way, and not from a sequence,
 * so that two runs that differ by one fault see the same noise everywhere else.
 */
export function noise(key: number, tick: number): number {
  let hash = Math.imul(key ^ Math.imul(tick, 0x9e3779b1), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 15), 0xc2b2ae35);
  hash = Math.imul(hash ^ (hash >>> 13), 0x27d4eb2f);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

/** A factor within `spread` of 1, new at every tick. */
export function jitter(key: number, tick: number, spread: number): number {
  return 1 + spread * (2 * noise(key, tick) - 1);
}

/** A factor within `spread` of 1 that wanders to a new level every `period` ticks. */
export function drift(key: number, tick: number, spread: number, period: number): number {
  const position = tick / period + noise(key, 0);
  const knot = Math.floor(position);
  const from = jitter(key, knot, spread);
  return from + (jitter(key, knot + 1, spread) - from) * (position - knot);
}

/** A seeded sequence, for choices that are made once. */
export class Random {
  readonly #key: number;
  #drawn = 0;

  constructor(seed: number) {
    this.#key = Math.floor(noise(0x51ed270b, seed) * 2 ** 30);
  }

  between(low: number, high: number): number {
    return low + (high - low) * noise(this.#key, this.#drawn++);
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  /** A key for `noise`, or the seed of another sequence. */
  key(): number {
    return this.integer(0, 2 ** 29);
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.integer(0, items.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, rank: this.between(0, 1) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }
}
