import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Total, Traffic } from '../../../shared/api/status.ts';
import { heldAt } from '../../../shared/model/curves.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { DAY, HOUR, MINUTE, type Millis } from '../../../shared/text/time.ts';
import { sparklineQuery } from '../../api/queries.ts';
import { useSession } from '../../session/session.ts';
import { amount } from '../../ui/format.ts';
import { useHasStayed, useSettled } from '../../ui/useSettled.ts';
import type { Charted } from './lines.ts';

export type Measure = keyof Traffic;

export const MEASURES: Record<Measure, { title: string; unit: string; hint: string }> = {
  input: { title: 'Input', unit: '/s', hint: 'What its sources read, and what it takes from elsewhere' },
  output: { title: 'Output', unit: '/s', hint: 'What its sinks take, and what it sends elsewhere' },
  lag: { title: 'Lag', unit: '', hint: 'What waits for its sources to read it, as they report' },
};

export function trafficChart(about: EntityId, measure: Measure): Charted {
  const { title, unit } = MEASURES[measure];
  return {
    id: `${about} ${title}`,
    title,
    unit,
    about,
    lines: [{ label: title, sources: [{ entity: about, measure }] }],
  };
}

/** "1.2k/s", or "≥ 800/s" where only some of its parts are known. */
export function totalAt(total: Total, unit: string, time: Millis): string {
  const [whole, part] = [heldAt(total, time), heldAt({ times: total.times, values: total.atLeast }, time)];
  return whole !== null ? amount(whole, unit) : part ? `≥ ${amount(part, unit)}` : 'unknown';
}

export interface Period {
  from: Millis;
  to: Millis;
}

const SPANS = [15 * MINUTE, HOUR, 6 * HOUR, DAY];
const FEWEST_CAPTURES = 20;

/** A stretch that holds the cursor. It moves by a third at a time and only at rest, so a step asks for nothing. */
export function useRecentPeriod(): Period {
  const span = useSession(({ trace: { overview } }) => {
    const interval = (overview.end - overview.start) / overview.times.length;
    return SPANS.find((each) => each >= FEWEST_CAPTURES * interval) ?? DAY;
  });
  const step = span / 3;
  const to = useSettled(
    useSession(({ cursor, trace: { overview } }) => {
      const time = Math.max(cursor.time, Math.min(overview.end, overview.start + span - step));
      return Math.ceil(time / step) * step;
    }),
  );
  return { from: to - span, to };
}

/** What is only scrolled or panned past asks for nothing. */
export function useRecentTraffic(entity: EntityId, { from, to }: Period) {
  const trace = useSession((state) => state.trace.path);
  const enabled = useHasStayed();
  return useQuery({ ...sparklineQuery({ trace, entity, from, to }), enabled, placeholderData: keepPreviousData });
}

/** At the cursor, once that lies in the period that was read. It changes far less often than the cursor does. */
export function useTotalText(total: Total | null | undefined, unit: string, { from, to }: Period): string | undefined {
  return useSession(({ cursor: { time } }) =>
    total && time >= from && time <= to ? totalAt(total, unit, time) : undefined,
  );
}
