import { countersOf } from '../../../shared/analysis/signals/catalog.ts';
import type { FieldChange } from '../../../shared/api/review.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import { type MetricMeaning, own } from '../../../shared/model/vocabulary.ts';
import type { World } from '../../../shared/model/world.ts';
import { median, sum } from '../../../shared/text/numbers.ts';
import { indexAtOrBefore, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { Rates } from '../metrics/rates.ts';
import { seriesOf } from '../metrics/series.ts';
import { paceOf } from '../overview/pace.ts';

/** A move must be this share of the larger value, and this many times the usual step between captures. */
const LEAST_SHARE = 0.25;
const LEAST_STEPS = 4;
/** Percentages wander at their low end, where a share of the value is nothing. So do small counts, as of queues. */
const LEAST_POINTS = 25;
const LEAST_UNITS = 12;
/** On each side of a moment, to learn the usual step from. */
const CAPTURES_AROUND = 6;

type Values = (number | null)[];
type Movement = Omit<Extract<FieldChange, { before: number }>, 'entity' | 'name'>;

export type Measured = ReturnType<ReturnType<typeof metricsAround>>;

/** Gives an entity's metrics at and around one moment. */
export function metricsAround(trace: Trace, world: World) {
  const { vocabulary } = trace;
  const { times, interval } = paceOf(trace);
  const at = indexAtOrBefore(times, world.time);
  const window = { from: times[at - CAPTURES_AROUND], to: times[at + CAPTURES_AROUND] };
  // The first capture has no rates, so it borrows those of the second.
  const rated = at < 1 && times[1] ? trace.reader.worldAt(times[1]) : world;
  const rates = new Rates(trace);

  function rateOf({ entity }: EntityState, names: readonly string[]): number | null {
    const state = rated.get(entity);
    return state ? rates.of(state, names) : null;
  }

  return (state: EntityState) => ({
    vocabulary,
    state,
    seconds: (interval ?? SECOND) / SECOND,
    rate: (metric: string) => rateOf(state, [metric]),
    series: (metric: string) => seriesOf(trace, { entity: state.entity, metric, ...window }),
    /** What a node takes in or, if it only sends, what it sends. */
    throughput(): number | null {
      const inputs = countersOf(vocabulary, state, 'input');
      const counters = inputs.length > 0 ? inputs : countersOf(vocabulary, state, 'output');
      const names = metricNames(vocabulary)(inputs.length > 0 ? 'tuplesIn' : 'tuplesOut');
      const each = counters.map((counter) => rateOf(counter, names));
      return each.length === 0 || each.includes(null) ? null : sum(each, (rate) => rate!);
    },
  });
}

/**
 * The metrics of one entity that moved by more than they do from one capture to the next. Where a change of health
 * explains it, a rate's history is not consulted, which spares most of the reading in a large outage.
 */
export function movements(
  before: Measured,
  after: Measured,
  { hasSameIds, isExplained }: { hasSameIds: boolean; isExplained: boolean },
): Movement[] {
  const earlier = new Map(before.state.metrics().map(({ series, value }) => [series.name, Number(value)]));
  return after.state.metrics().flatMap(({ series: { name: field }, value }): Movement | never[] => {
    const [was, is] = [earlier.get(field), Number(value)];
    if (was === undefined || (was === 0 && is === 0)) return [];
    const meaning = own(after.vocabulary.metrics, field);
    const history = () => [before.series(field), after.series(field)];

    if (meaning ? meaning.type === 'counter' : was !== is && onlyRises(history())) {
      const [from, to] = [before.rate(field), after.rate(field)];
      // Few events vary by chance, by about the root of their number.
      const chance = 3 * Math.sqrt(Math.max(from ?? 0, to ?? 0) / after.seconds);
      const slopes = () => (isExplained ? [] : history().map(slopesOf));
      if (from !== null && to !== null && hasMoved(from, to, chance, slopes))
        return { type: 'rate', field, before: from, after: to };
      const isErrorCount = meaning?.role === 'breaks' || meaning?.role === 'dropped';
      return isErrorCount && hasSameIds && was !== is ? { type: 'count', field, before: was, after: is } : [];
    }
    const moved = hasMoved(was, is, leastFor(meaning), () => history().map(({ values }) => values));
    return moved ? { type: 'gauge', field, before: was, after: is, unit: meaning?.unit } : [];
  });
}

/** A node's throughput on both sides, if it moved by a fair share. */
export function flowBetween(earlier: Measured, later: Measured): { before: number; after: number } | null {
  const [before, after] = [earlier.throughput(), later.throughput()];
  return before !== null && after !== null && hasMoved(before, after, 0, () => []) ? { before, after } : null;
}

function leastFor(meaning: MetricMeaning | undefined): number {
  return meaning?.unit === '%' ? LEAST_POINTS : meaning ? LEAST_UNITS : 0;
}

/** Reads the history only for what has passed the cheap tests. */
function hasMoved(before: number, after: number, least: number, history: () => Values[]): boolean {
  const distance = Math.abs(after - before);
  if (distance <= least || distance < LEAST_SHARE * Math.max(Math.abs(before), Math.abs(after))) return false;
  // A median, so that the change itself does not pass for noise when it falls within the window.
  return history().every((values) => distance > LEAST_STEPS * (median(stepsOf(values).map(Math.abs).concat(0)) ?? 0));
}

function stepsOf(values: Values): number[] {
  const known = values.filter((value) => value !== null);
  return known.slice(1).map((value, index) => value - known[index]!);
}

function slopesOf({ times, values, rates }: ReturnType<typeof seriesOf>): Values {
  const slope = (value: number | null, at: number) => {
    const earlier = values[at - 1] ?? null;
    return value === null || earlier === null ? null : ((value - earlier) * SECOND) / (times[at]! - times[at - 1]!);
  };
  return rates ?? values.map(slope);
}

/** How a counter that the vocabulary does not know gives itself away. */
function onlyRises(histories: { values: Values }[]): boolean {
  const steps = histories.map(({ values }) => stepsOf(values));
  return steps.flat().every((step) => step >= 0) && steps.some((side) => side.filter(Boolean).length > 2);
}
