import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { captureTimes, type Schedule } from '../capture/captures.ts';
import type { Random } from '../model/random.ts';
import type { CaseOptions, FaultName } from './random-case.ts';
import { LIFTING } from './site.ts';

/** These show only as a change, so they never come before the first capture. */
const NEED_BASELINE: FaultName[] = ['restart', 'job-cancelled', 'surge', 'pressure-failure', 'restarts-used-up'];
const TWO_STAGES: FaultName[] = ['pressure-failure', 'restarts-used-up'];
const NEVER_END: FaultName[] = ['crash', 'restarts-used-up', 'job-cancelled'];
const ALWAYS_END: FaultName[] = ['crash-restarted', 'restart', 'crash-loop', 'link-flapping'];
/** A fault, and the quiet before and after it, each last at least this long and this many captures. */
const STAGE = { length: 60 * SECOND, captures: 4 };

/** Lays faults out in time, by the captures that will really be taken. */
export class Timeline {
  /** Of jobs, as far as they have been needed. */
  readonly captures: Millis[] = [];
  readonly #upcoming: Iterator<{ at: Millis }>;
  readonly #random: Random;
  readonly #from: Millis;
  readonly #baselineTaken: Millis;
  #lastEnd: Millis | null = null;

  constructor(seed: number, schedule: Required<Schedule>, random: Random) {
    this.#upcoming = captureTimes(seed, { ...schedule, hosts: false });
    this.#random = random;
    this.#from = schedule.from;
    this.#baselineTaken = this.#stageFrom(schedule.from);
  }

  next(kind: FaultName, { timing, heals }: CaseOptions) {
    const random = this.#random;
    let earliest = this.#baselineTaken;
    if (timing === 'apart' && this.#lastEnd !== null) earliest = this.#stageFrom(this.#lastEnd);
    if (timing === 'before' && !NEED_BASELINE.includes(kind)) earliest = 30 * SECOND;
    const start = earliest + SECOND * random.integer(0, 10);
    const seen = this.#stageFrom(Math.max(start, this.#from));
    const end = TWO_STAGES.includes(kind) ? this.#stageFrom(seen) : seen;
    this.#lastEnd = Math.max(end, this.#lastEnd ?? 0);
    const ends = ALWAYS_END.includes(kind) || (!NEVER_END.includes(kind) && (heals ?? random.chance(0.6)));
    return { start, seen, end, ends };
  }

  /** The time of the last capture. */
  finish(): Millis {
    return this.#stageFrom(this.#lastEnd ?? this.#stageFrom(this.#stageFrom(this.#baselineTaken)));
  }

  /** The end of a stage that begins at `start`. */
  #stageFrom(start: Millis): Millis {
    const length = STAGE.length + SECOND * this.#random.integer(0, 30);
    this.#takeUpTo(start + length);
    const first = this.captures.findIndex((time) => time > start);
    while (this.captures.length < first + STAGE.captures) this.#take();
    const enough = this.captures.slice(first + STAGE.captures - 1).find((time) => time >= start + length)!;
    const end = enough + LIFTING + SECOND * this.#random.integer(0, 5);
    this.#takeUpTo(end);
    return end;
  }

  #takeUpTo(time: Millis): void {
    while ((this.captures.at(-1) ?? 0) < time) this.#take();
  }

  #take(): void {
    const { value, done } = this.#upcoming.next();
    if (done) throw new RangeError('Too few captures are taken for any fault to be seen.');
    this.captures.push(value.at);
  }
}
