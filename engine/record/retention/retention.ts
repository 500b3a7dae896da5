import type { Snapshot } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { longestStep, PACE_WINDOW, usualStep } from '../../clock/placing.ts';
import type { LiveTrace } from '../../index/live-trace.ts';
import { placedOf } from '../placement/placement.ts';

/** The longest that a snapshot may follow the one before it, unless captures are missing or the clock has jumped. */
export function longestStepTo(live: LiveTrace, { scope, time }: Snapshot): Millis {
  return longestStep(
    usualStep(
      live
        .latestOf(scope, time, PACE_WINDOW)
        .filter((row) => row.time < time)
        .map(placedOf),
    ),
  );
}

/** Keeps a length of recorded time. Holes do not count, so neither an outage nor a wrong stamp ages what is there. */
export class Retention {
  readonly #live: LiveTrace;
  readonly #keep: Millis;
  /** Newest first. Finding them reads every snapshot's time, so it is done only when there may be another. */
  #holes: { start: Millis; end: Millis }[] | undefined;

  constructor(live: LiveTrace, keep: Millis) {
    [this.#live, this.#keep] = [live, keep];
  }

  forgetHoles(): void {
    this.#holes = undefined;
  }

  /** What is older may go. */
  cutoff(now: Millis, longestStep: Millis): Millis {
    this.#holes ??= this.#live.holes(longestStep);
    let cutoff = now - this.#keep;
    for (const { start, end } of this.#holes) if (end <= now && end > cutoff) cutoff -= end - start;
    return cutoff;
  }
}
