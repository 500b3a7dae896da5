import { keepLatest } from '../../text/lists.ts';
import { median } from '../../text/numbers.ts';
import { HOUR, MINUTE, type Millis } from '../../text/time.ts';

/** So many minutes make a stretch, and so many stretches are kept. */
const STRETCH = 10;
const STRETCHES_KEPT = 12;
const HOURS_KEPT = 8 * 24;
/** After a break this long, the minutes before it say nothing of the next. */
const BREAK = 10 * MINUTE;
const SHORT_BREAK = 2.5 * MINUTE;
const RISE_HALF_LIFE = 3 * 24 * HOUR;

/** No tide is taken to lose this much in so many minutes. */
const BELOW_RECENT = 1 / 6;
const RECENT_MINUTES = 4;
/** A tide may lose this much in a quarter of the time that it has been watched, or in an hour. */
const BELOW_FLOOR = 1 / 3;
const FEWEST_MINUTES_FOR_FLOOR = 15;
/** No tide is taken to lose this much within two hours, nor to run this much lower than on another day. */
const BELOW_TOP = 1 / 8;
const BELOW_OTHER_DAYS = 1 / 5;

/** The lowest level that was held for three readings, and the typical one. */
type Summary = [low: number, typical: number];

/** The levels at which a flow has run while all was well, in less detail the older they are. */
export interface Levels {
  /** Of the minute that is being filled. */
  total: number;
  span: Millis;
  at: Millis;
  /** The lowest that it has held in that minute, and its last two readings. */
  low: number;
  last: number[];
  /** Oldest first. The last `fresh` of them come after the last break. */
  minutes: Summary[];
  fresh: number;
  resumedAt: Millis;
  /** A short break has come since the last of them. */
  isStale: boolean;
  stretches: Summary[];
  /** The lowest of all that is older, and when that was noted. */
  lowest?: [level: number, at: Millis];
  /** The largest factor by which it has risen within two minutes. What rises so may also fall so. */
  steepestRise: number;
  /** The lowest minute of each hour up to `at`, or null if it had none. */
  hours?: (number | null)[];
}

/** A level that is surprisingly low. */
export interface Fall {
  /** What it should have been, and below what it is a surprise. */
  usual: number;
  limit: number;
  /** How long it may have been falling. */
  within: Millis;
  /** Set when only other days show it to be low: whether the same day of the week is among them. */
  knowsWeekday?: boolean;
}

export function newLevels(at: Millis, keepsHours: boolean): Levels {
  const hours = keepsHours ? { hours: [null] } : {};
  return {
    total: 0,
    span: 0,
    at,
    low: 0,
    last: [],
    minutes: [],
    fresh: 0,
    resumedAt: 0,
    isStale: false,
    stretches: [],
    steepestRise: 1,
    ...hours,
  };
}

/** Takes the level of the `span` up to `at`. */
export function learnLevel(levels: Levels, level: number, span: Millis, at: Millis): void {
  if (at - levels.at > BREAK + span) [levels.total, levels.span, levels.fresh, levels.resumedAt] = [0, 0, 0, at];
  if (at - levels.at > SHORT_BREAK + span) levels.isStale = true;
  const { hours, last } = levels;
  for (let passed = Math.min(HOURS_KEPT, hourOf(at) - hourOf(levels.at)); passed > 0; passed--) hours?.push(null);
  levels.at = Math.max(at, levels.at);
  if (last.length === 0) last.push(level, level);
  const held = Math.max(level, last[0]!, last[1]!);
  levels.low = levels.span === 0 ? held : Math.min(levels.low, held);
  keepLatest(last, level, 2);
  levels.total += level * span;
  levels.span += span;
  if (levels.span >= MINUTE) endMinute(levels, at);
}

function endMinute(levels: Levels, at: Millis): void {
  const { hours, minutes, stretches } = levels;
  const mean = rounded(levels.total / levels.span);
  const low = Math.min(mean, rounded(levels.low));
  // How it starts up after a long rest says nothing of how it may fall.
  const rise = at - levels.resumedAt < 2 * BREAK ? 1 : mean / Math.min(mean, ...latest(levels, 2).map(([low]) => low));
  levels.steepestRise = Math.max(rise, levels.steepestRise ** (0.5 ** (levels.span / RISE_HALF_LIFE)));
  [levels.total, levels.span, levels.fresh] = [0, 0, Math.min(levels.fresh + 1, STRETCH)];
  levels.isStale = false;
  minutes.push([low, mean]);
  if (hours) levels.hours = [...hours.slice(-HOURS_KEPT, -1), Math.min(low, hours.at(-1) ?? low)];
  if (minutes.length < 2 * STRETCH) return;
  const oldest = minutes.splice(0, STRETCH);
  stretches.push([Math.min(...oldest.map(([low]) => low)), median(oldest.map(([, mean]) => mean))!]);
  if (stretches.length <= STRETCHES_KEPT) return;
  const [oldLow] = stretches.shift()!;
  const { lowest } = levels;
  if (!lowest || oldLow <= lowest[0] || at - lowest[1] > HOURS_KEPT * HOUR) levels.lowest = [oldLow, at];
}

/** The faster a flow falls, the less it need fall. `suddenShare` is for a fall from one minute to the next. */
export function fallTo(
  levels: Levels,
  level: number,
  time: Millis,
  suddenShare: number,
  interval: Millis,
): Fall | undefined {
  if (levels.minutes.length === 0) return undefined;
  return (
    suddenFall(levels, level, time, suddenShare, interval) ??
    fallBelowFloor(levels, level) ??
    fallFromTop(levels, level) ??
    fallBelowOtherDays(levels, level, time)
  );
}

function suddenFall(levels: Levels, level: number, time: Millis, share: number, interval: Millis): Fall | undefined {
  const { minutes, stretches, steepestRise } = levels;
  // A minute that it began high and ended low has a mean that it never held.
  if (level >= 0.75 * minutes.at(-1)![0]) return undefined;
  const away = time - levels.at;
  // Where a minute is a reading or two, the last may have straddled the fall.
  const before = interval < MINUTE / 2 || levels.fresh < 2 ? 0 : minutes.at(-2)![1];
  const lastMinute = away > SHORT_BREAK + interval || levels.isStale ? 0 : Math.max(before, minutes.at(-1)![1]);
  const means = latest(levels, RECENT_MINUTES).map(([, mean]) => mean);
  const recent = away <= BREAK ? Math.max(0, ...means) : 0;
  const usual = Math.max(lastMinute, median(means)!);
  const limit = Math.min(
    Math.max(share * lastMinute, BELOW_RECENT * recent),
    Math.max(lowestOf(levels, stretches.length, minutes.length) / 2, usual / (1.5 * steepestRise)),
  );
  if (level >= limit) return undefined;
  const isAbrupt = level < share * lastMinute && lastMinute > recent / 1.5;
  return isAbrupt ? { usual: lastMinute, limit, within: 0 } : { usual: recent, limit, within: RECENT_MINUTES * MINUTE };
}

function fallBelowFloor(levels: Levels, level: number): Fall | undefined {
  const { minutes, stretches, lowest } = levels;
  const watched = minutes.length + STRETCH * (lowest ? 2 * STRETCHES_KEPT : stretches.length);
  if (watched < FEWEST_MINUTES_FOR_FLOOR) return undefined;
  // The oldest always counts, so most are cleared by that alone.
  if (level >= BELOW_FLOOR * (lowest ?? stretches[0] ?? minutes[0]!)[0]) return undefined;
  const lately = Math.round(watched / 4);
  const before = stretches.length - Math.max(0, Math.ceil((lately - minutes.length) / STRETCH));
  const limit = BELOW_FLOOR * lowestOf(levels, before, minutes.length - lately);
  if (level >= limit) return undefined;
  const usual = minutes[minutes.length - lately - 1]?.[1] ?? stretches[before - 1]?.[1] ?? lowest![0];
  return { usual, limit, within: lately * MINUTE };
}

function fallFromTop(levels: Levels, level: number): Fall | undefined {
  const { minutes, stretches } = levels;
  if (stretches.length === 0 || level >= stretches[0]![0] / 2) return undefined;
  let top = 0;
  for (let index = 1; index < stretches.length; index++) if (stretches[index]![1] >= stretches[top]![1]) top = index;
  const usual = stretches[top]![1];
  const limit = Math.min(BELOW_TOP * usual, lowestOf(levels, top + 1) / 2);
  const within = (minutes.length + STRETCH * (stretches.length - top)) * MINUTE;
  return level < limit ? { usual, limit, within } : undefined;
}

function fallBelowOtherDays(levels: Levels, level: number, time: Millis): Fall | undefined {
  const other = levelOnOtherDays(levels, time);
  if (!other || level >= BELOW_OTHER_DAYS * other.level) return undefined;
  return { usual: other.level, limit: BELOW_OTHER_DAYS * other.level, within: 2 * HOUR, knowsWeekday: other.isWeekly };
}

/** Of all that is older than the stretches, and of so many of those and of the minutes. */
function lowestOf({ lowest: older, stretches, minutes }: Levels, firstStretches: number, firstMinutes = 0): number {
  let lowest = older?.[0] ?? Number.POSITIVE_INFINITY;
  for (let index = 0; index < firstStretches; index++) lowest = Math.min(lowest, stretches[index]![0]);
  for (let index = 0; index < firstMinutes; index++) lowest = Math.min(lowest, minutes[index]![0]);
  return lowest;
}

/** Whether it has lately run about as low without any dip. */
export const hasHeld = ({ minutes }: Levels, level: number) => minutes.at(-1)![0] <= 1.3 * level;

/** The lowest at about this time a week ago or, if that is unknown, on any day since. */
export function levelOnOtherDays(
  { hours, at }: Levels,
  time: Millis,
): { level: number; isWeekly: boolean } | undefined {
  if (!hours || hours.length < 24) return undefined;
  const levelBefore = (days: number) => {
    const index = hours.length - 1 + hourOf(time - HOUR / 2) - hourOf(at) - 24 * days;
    return Math.min(hours[index] ?? Number.NaN, hours[index + 1] ?? Number.NaN) || Number.POSITIVE_INFINITY;
  };
  const isWeekly = Number.isFinite(levelBefore(7));
  let level = levelBefore(7);
  for (let days = 1; days < 7 && !isWeekly; days++) level = Math.min(level, levelBefore(days));
  return Number.isFinite(level) ? { level, isWeekly } : undefined;
}

const latest = ({ minutes, fresh }: Levels, count: number) => minutes.slice(minutes.length - Math.min(count, fresh));
const hourOf = (time: Millis) => Math.floor(time / HOUR);
const rounded = (level: number) => Number(level.toPrecision(3));
