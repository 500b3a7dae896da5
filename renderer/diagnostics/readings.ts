import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { metricNames } from '../../shared/model/metrics.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type MetricRole, own, type Vocabulary } from '../../shared/model/vocabulary.ts';
import { formatShare } from '../../shared/text/numbers.ts';
import { apiQuery } from '../api/queries.ts';
import { compact, fileSize } from '../format.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';

const NONE: Record<EntityId, number> = {};

/** What each node, link and host reports for a role at the cursor, and in which unit. A counter gives its rate. */
export function useReadings(role: MetricRole) {
  const { path, vocabulary } = useTrace();
  const time = useDebugger(({ cursor }) => cursor.time);
  const metrics = [...metricNames(vocabulary)(role)];
  const { data = NONE } = useQuery({
    ...apiQuery('readings', { trace: path, time, metrics }),
    enabled: metrics.length > 0,
    placeholderData: keepPreviousData,
  });
  return { of: data, any: Object.keys(data).length > 0, unit: own(vocabulary.metrics, metrics[0])?.unit ?? '' };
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
