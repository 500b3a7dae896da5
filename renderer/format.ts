import type { Overview } from '../shared/api/api.ts';
import { DAY, dateAndTime as dateAndTimeIn, duration, MINUTE, type Millis, parseTime } from '../shared/text/time.ts';
import { useApp } from './state/app.ts';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** "1,234,567". A string is an integer beyond 2^53. */
export function exact(value: number | string): string {
  return whole.format(typeof value === 'string' ? BigInt(value) : value);
}

/** "1.23M". */
export function compact(value: number): string {
  return short.format(Math.round(value * 100) / 100).replace('K', 'k');
}

export function perSecond(rate: number): string {
  return `${compact(rate)}/s`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${compact(bytes / 1e6)} MB` : `${compact(bytes / 1e9)} GB`;
}

export function lasted({ start, end }: { start: number; end: number | null }): string {
  return end === null ? 'ongoing' : duration(end - start);
}

/** "No captures for 40 s", with the reason if the recorder knew it. */
export function aboutGap({ start, end, failure }: Overview['gaps'][number]): string {
  const reason = failure ? `: ${[failure.message, failure.remedy].filter(Boolean).join(' ')}` : '';
  return `No captures for ${duration(end - start)}${reason}`;
}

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
