import type { LiveTrace } from '../../index/live-trace.ts';
import { addWarning } from '../../store/annotations.ts';
import type { Sight } from './sight.ts';

/** Keeps a recording's warnings in its trace. Those from before the first capture wait for there to be one. */
export class WarningLog {
  readonly #sight: Sight;
  readonly #waiting = new Set<string>();
  #live: LiveTrace | undefined;

  constructor(sight: Sight) {
    this.#sight = sight;
  }

  storeIn(live: LiveTrace): void {
    this.#live = live;
    for (const message of this.#waiting) this.add(message);
  }

  add(message: string): void {
    const live = this.#live;
    try {
      if (live) live.write(() => addWarning(live.trace.db, this.#sight.now(live), message));
      else this.#waiting.add(message);
    } catch {
      // It has been reported. If the trace cannot be written, the next snapshot ends the recording with the reason.
    }
  }
}
