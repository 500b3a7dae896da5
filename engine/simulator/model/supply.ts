import { drift, jitter } from './random.ts';

/** Seconds of traffic that wait for a source that is held up: a broker keeps much, a live socket little. */
const RETENTION = { broker: 600, live: 2 };

/** The outside world as a source operator meets it. */
export class Supply {
  readonly #key: number;
  readonly #rate: number;
  readonly #retention: number;

  backlog = 0;
  surge = 1;
  silent = false;
  /** What the operator believes of its connection. */
  connected = true;
  exhausted = false;
  /** A consistent region stops its sources to drain and to reset. */
  paused = false;
  readSinceCheckpoint = 0;

  constructor(key: number, rate: number, kind: keyof typeof RETENTION) {
    this.#key = key;
    this.#rate = rate;
    this.#retention = RETENTION[kind];
  }

  arrive(now: number): void {
    if (this.silent || this.exhausted) return;
    const key = this.#key;
    const swing = drift(key, now, 0.15, 90) * drift(key + 1, now, 0.05, 17) * jitter(key + 2, now, 0.08);
    const rate = this.#rate * this.surge;
    this.backlog = Math.min(this.backlog + rate * swing, rate * this.#retention);
  }

  get available(): number {
    return this.paused || !this.connected ? 0 : this.backlog;
  }

  read(tuples: number): void {
    this.backlog -= tuples;
    this.readSinceCheckpoint += tuples;
  }
}
