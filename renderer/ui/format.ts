import type { Overview } from '../../shared/api/api.ts';
import { own, type Vocabulary } from '../../shared/model/vocabulary.ts';
import { formatShare } from '../../shared/text/numbers.ts';
import { duration } from '../../shared/text/time.ts';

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

/** Percent of one processor, from milliseconds of its time a second. */
export function processorShare(millisPerSecond: number): number {
  return millisPerSecond / 10;
}

const BYTES: Record<string, number> = { bytes: 1, KB: 1024 };

/** "1.2k/s", "41%", "356 MB", "80 ms". */
export function amount(value: number, unit = ''): string {
  const [, quantity = '', per = ''] = /^(.*?)(\/s)?$/.exec(unit)!;
  const bytes = own(BYTES, quantity);
  if (bytes) return (value === 0 ? '0 kB' : fileSize(value * bytes)) + per;
  if (unit === 'share') return formatShare(value);
  if (unit === 'flag') return value > 0 ? 'yes' : 'no';
  if (unit === '%') return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)}%`;
  if (unit === 'ms' && value >= 1000) return `${compact(value / 1000)} s`;
  if (unit === 's' && value < 1) return `${compact(value * 1000)} ms`;
  return `${compact(value)}${quantity && ` ${quantity}`}${per}`;
}

/** Of a gauge's value or a counter's rate. That something counts the system's items goes without saying. */
export function unitOf({ metrics, items }: Vocabulary, metric: string): string {
  const { unit = '', type } = own(metrics, metric) ?? {};
  return `${unit.startsWith(items) ? unit.slice(items.length) : unit}${type === 'counter' ? '/s' : ''}`;
}
