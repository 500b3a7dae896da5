import { stopIfAsked } from '../stopping.ts';

/** More than the largest capture, which may be all that an archive holds. */
const MAX_BARREN_BYTES = 512 * 2 ** 20;
/** Logs and programs that lie between captures shrink by 20 or so. */
const MAX_RATIO = 100;

export class ExpansionError extends Error {
  override message =
    `it expands more than ${MAX_RATIO} times, to over ${MAX_BARREN_BYTES / 2 ** 20} MB with no capture in it`;
}

/** Captures shrink by any factor, so an archive is refused only if it expands hugely to something that holds none. */
export class Expansion {
  readonly #signal: AbortSignal | undefined;
  #packed = 0;
  #barren = 0;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  readonly noteCapture = (): void => {
    this.#barren = 0;
  };

  async *packed(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of bytes) {
      this.#packed += chunk.length;
      yield chunk;
    }
  }

  async *unpacked(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of bytes) {
      this.#barren += chunk.length;
      if (this.#barren > Math.max(MAX_BARREN_BYTES, MAX_RATIO * this.#packed)) throw new ExpansionError();
      await stopIfAsked(this.#signal);
      yield chunk;
    }
  }
}
