import { UserError } from '../../shared/text/errors.ts';
import { DAY, dateAndTime as dateAndTimeIn, MINUTE, type Millis, parseTime, SECOND } from '../../shared/text/time.ts';
import { useApp } from './app.ts';

const ZONES = { utc: 'UTC', local: new Intl.DateTimeFormat().resolvedOptions().timeZone };
const zoneNames = new Intl.DateTimeFormat(undefined, { timeZoneName: 'short' });

/** The IANA name of the zone that times are shown in. */
export function zone(): string {
  return ZONES[useApp.getState().preferences.zone];
}

/** "UTC", "CET" or "GMT+9". */
export function zoneLabel(time: Millis): string {
  return zone() === 'UTC' ? 'UTC' : zoneNames.formatToParts(time).find(({ type }) => type === 'timeZoneName')!.value;
}

/** "2026-03-14 14:02:35", in the chosen zone. */
export function dateAndTime(time: Millis): string {
  return dateAndTimeIn(time, zone());
}

/** "14:02:35", in the chosen zone. */
export function clockTime(time: Millis): string {
  return dateAndTime(time).slice(11);
}

/** With the month and day where the trace is longer than a day. */
export function timeWithin({ start, end }: { start: Millis; end: Millis }, time: Millis): string {
  return end - start > DAY ? dateAndTime(time).slice(5) : clockTime(time);
}

/** Reads a time as the page shows it: in the chosen zone, unless it names its own. */
export function readTime(text: string, { start, end }: { start: Millis; end: Millis }): Millis {
  if (zone() === 'UTC' || !/:[\d.]+\s*$/.test(text) || /[+-]\d\d:\d\d\s*$/.test(text))
    return parseTime(text, { start, end });
  const onTheWall = (time: Millis) => time - new Date(time).getTimezoneOffset() * MINUTE;
  const shown = parseTime(text, { start: onTheWall(start), end: onTheWall(end) });
  // Without its Z, an ISO time is read as local.
  return Date.parse(new Date(shown).toISOString().slice(0, -1));
}

export function readTimeInTrace(text: string, { start, end }: { start: number; end: number }): number {
  const time = readTime(text, { start, end });
  // Times are shown to the second, so the one shown for the first snapshot may lie just before it.
  if (time > start - SECOND && time <= end) return Math.max(start, time);
  const side = time < start ? 'before' : 'after';
  throw new UserError(
    `That is ${side} this trace, which runs from ${dateAndTime(start)} to ${dateAndTime(end)} ${zoneLabel(end)}.`,
  );
}
