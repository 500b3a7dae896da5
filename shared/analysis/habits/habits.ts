import { DAY, type Millis } from '../../text/time.ts';
import type { Lengths } from './lengths.ts';
import type { Levels } from './levels.ts';
import type { LongMean } from './long-mean.ts';
import type { Recurrence } from './recurrence.ts';

/** Raise it when a `Habit` changes its fields or their meaning. What another version exported is learnt again. */
const VERSION = 1;
/** What has not run for this long is forgotten, and so are the oldest beyond this many. */
const FORGOTTEN_AFTER = 15 * DAY;
const MOST_IDLE = 2000;

/** Of something that sends. */
export interface FlowHabit {
  pauses?: Recurrence;
  /** The custom metrics that changed with its latest pauses. */
  pauseSigns?: string[];
  /** The items that it took in during each pause, and during the last. */
  inputPerPause?: Lengths;
  lastInput?: number;
  /** A source's rate, or what a step sends for each item that it takes. */
  levels?: Levels;
  dips?: Recurrence;
}

/** What is usual for a node over hours and days. It is plain data, of bounded size. */
export interface Habit {
  /** It has been watched for as long as from here to `seenAt`. */
  since: Millis;
  seenAt: Millis;
  /** How much of that had passed when it was first seen at work. Its rhythm can only have been learnt since. */
  restAtFirst?: Millis;
  /** Its rate when it was last untroubled. */
  rate?: number;
  /** The most that it has lately been seen to manage. */
  peak?: number;
  /** Processor milliseconds for each item. */
  cost?: LongMean;
  /** The rate at which others have waited on it without any fault, and whether they always do. */
  limit?: LongMean;
  isStanding?: true;
  /** The share of the time outside incidents in which it had more input than it could handle. */
  overrun?: LongMean;
  /** The times that it took in more than its job could handle, and that it held its senders up by slowing down. */
  bursts?: Recurrence;
  stalls?: Recurrence;
  flows: Record<string, FlowHabit>;
}

/** Thousands that each gained their fields in another order would be slow to read. */
const UNLEARNT = {
  restAtFirst: undefined,
  rate: undefined,
  peak: undefined,
  cost: undefined,
  limit: undefined,
  isStanding: undefined,
  overrun: undefined,
  bursts: undefined,
  stalls: undefined,
};

/** Habits by logical name, so that they outlive the runs that they were learnt from. */
export class Habits {
  /** Twins share a name. */
  private readonly byName = new Map<string, Habit[]>();

  /** `exported` is what an earlier analysis had learnt. */
  constructor(exported?: string) {
    const { version, habits } = JSON.parse(exported ?? '{}');
    if (version === VERSION) this.byName = new Map(habits);
  }

  export(): string {
    const rounded = (_: string, value: unknown) =>
      typeof value === 'number' && !Number.isInteger(value)
        ? Math.abs(value) > 1000
          ? Math.round(value)
          : Number(value.toPrecision(4))
        : value;
    return JSON.stringify({ version: VERSION, habits: [...this.byName] }, rounded);
  }

  /** One that nobody has claimed or kept at this time, and else a new one. */
  claim(name: string, time: Millis): { habit: Habit; idleFor: Millis } {
    const known = this.byName.get(name) ?? [];
    const habit = known.find(({ seenAt }) => seenAt !== time) ?? { ...UNLEARNT, since: time, seenAt: time, flows: {} };
    if (!known.includes(habit)) this.byName.set(name, [...known, habit]);
    const idleFor = time - habit.seenAt;
    Object.assign(habit, { since: habit.since + idleFor, seenAt: time });
    return { habit, idleFor };
  }

  /** Keeps memory flat while applications come and go. */
  forgetIdle(time: Millis): void {
    const idle = [...this.byName.values()].flat().filter(({ seenAt }) => seenAt !== time);
    const oldest = Math.max(time - FORGOTTEN_AFTER, idle.sort((a, b) => b.seenAt - a.seenAt)[MOST_IDLE]?.seenAt ?? 0);
    for (const [name, habits] of this.byName) {
      const kept = habits.filter(({ seenAt }) => seenAt > oldest);
      if (kept.length === 0) this.byName.delete(name);
      else if (kept.length < habits.length) this.byName.set(name, kept);
    }
  }
}
