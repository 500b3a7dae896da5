import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { area, extent, type ScaleLinear } from 'd3';
import { useMemo } from 'react';
import type { Traffic } from '../../../shared/api/status.ts';
import { type Curve, combined, spliced, thinned } from '../../../shared/model/curves.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import { sum } from '../../../shared/text/numbers.ts';
import { indexAtOrBefore, type Millis } from '../../../shared/text/time.ts';
import { call } from '../../api/client.ts';
import { cached } from '../../api/queries.ts';
import { spanToRead } from '../../session/queries.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { processorShare } from '../../ui/format.ts';
import type { TimeScale } from './TimePlot.tsx';
import { chartZoom } from './view.ts';

type Point = [Millis, number | null];

/** A gauge's value, or a counter's rate unless its `total` is asked for. */
interface MetricRef {
  entity: EntityId;
  metric: string;
  total?: boolean;
}

export type SeriesRef = MetricRef | { entity: EntityId; measure: keyof Traffic };

/** They go by name, so that a line can be stored. */
const COMBINATIONS = {
  sum: (values: number[]) => sum(values, (value) => value),
  delay: ([length, rate]: number[]) => (length === 0 ? 0 : length! / rate!),
  leastShare: (rates: number[]) => Math.min(100, processorShare(Math.min(...rates))),
  greatestShare: (rates: number[]) => Math.min(100, processorShare(Math.max(...rates))),
  processorShare: ([rate]: number[]) => processorShare(rate!),
  ratio: ([one, other]: number[]) => one! / other!,
};

export const TIME_UNIT = 'ms since 1970';

export interface Line {
  label: string;
  sources: SeriesRef[];
  /** Their sum by default. */
  combine?: keyof typeof COMBINATIONS;
}

/** Something that can be charted. */
export interface Charted {
  /** Tells it from all else that can be charted for the same selection. */
  id: string;
  title: string;
  about: EntityId;
  unit: string;
  lines: Line[];
}

export function valueOfLine({ combine = 'sum' }: Line, values: number[]): number {
  return COMBINATIONS[combine](values);
}

export function hasRates({ metrics }: Vocabulary, { sources }: Line): boolean {
  return sources.some((source) =>
    'measure' in source ? source.measure !== 'lag' : !source.total && own(metrics, source.metric)?.type === 'counter',
  );
}

type Span = ReturnType<typeof spanToRead>;

async function fetchCurve(trace: string, source: SeriesRef, span: Span): Promise<Curve> {
  const { entity } = source;
  if ('measure' in source) {
    const { times = [], values = [] } = (await cached('traffic', { trace, entity, ...span }))[source.measure] ?? {};
    return { times, values };
  }
  const { times, values, rates } = await call('series', { trace, entity, metric: source.metric, ...span });
  return { times, values: source.total ? values : (rates ?? values) };
}

/** Of a recording's curve, so many points are read again: a late capture may change them. As many before give rates. */
const REREAD = 20;

async function extend(trace: string, source: SeriesRef, span: Span, known: Curve | undefined): Promise<Curve> {
  if (!known || known.times.length <= 2 * REREAD) return fetchCurve(trace, source, span);
  const fresh = await fetchCurve(trace, source, { ...span, from: known.times.at(-2 * REREAD) });
  return spliced(known, fresh, known.times.at(-REREAD)!);
}

/** Over the time that is shown. Pass the same array for as long as the lines are the same, and key the component by them. */
export function useCurves(lines: Line[], zoom = chartZoom) {
  const { path, overview } = useTrace();
  const isRecording = useSession(({ live }) => live.recording !== null);
  const span = spanToRead(zoom.use(), overview);
  const sources = lines.map((line) => line.sources);
  const { data, error } = useQuery({
    queryKey: ['curves', path, sources, span],
    queryFn({ client, queryKey }): Promise<Curve[][]> {
      const known = isRecording ? client.getQueryData<Curve[][]>(queryKey) : undefined;
      return Promise.all(
        sources.map((parts, line) =>
          Promise.all(parts.map((part, at) => extend(path, part, span, known?.[line]?.[at]))),
        ),
      );
    },
    // A recording's chart stays while its newest values are on their way.
    placeholderData: keepPreviousData,
  });
  const curves = useMemo(
    () => data && lines.map((line, index) => combined(data[index] ?? [], (values) => valueOfLine(line, values))),
    [data, lines],
  );
  return { curves, error };
}

/** Null before the curve begins, and in its gaps. */
export function valueAt({ times, values }: Curve, time: Millis): number | null {
  return values[indexAtOrBefore(times, time)] ?? null;
}

/** What of the curve is in view, with no more points than there are pixels to tell apart. */
export function inView({ times, values }: Curve, x: TimeScale): Curve {
  const [from, to] = x.domain() as [Millis, Millis];
  const [first, end] = [Math.max(0, indexAtOrBefore(times, from)), indexAtOrBefore(times, to) + 2];
  return thinned({ times: times.slice(first, end), values: values.slice(first, end) }, x.invert(1) - x.invert(0));
}

/** The values that a plot must have room for. Nought is among them, unless they are times. */
export function rangeOf(curves: Curve[], unit: string): [number, number] {
  const [low = 0, high = 0] = extent(
    curves.flatMap(({ values }) => values),
    (value) => value,
  );
  return unit === TIME_UNIT ? [low, Math.max(high, low + 1)] : [Math.min(0, low), high > 0 ? high : 1];
}

/** A rate holds over the interval that ends with its snapshot, and any other value over the one that begins with it. */
export function pathsOf({ times, values }: Curve, ofRates: boolean, x: TimeScale, y: ScaleLinear<number, number>) {
  const clamped = x.copy().clamp(true);
  const points = values.flatMap((value, index): Point[] => {
    const ends = ofRates ? [times[index - 1], times[index]] : [times[index], times[index + 1]];
    return ends.map((time = times[index]!) => [time, value]);
  });
  const shape = area<Point>()
    .digits(1)
    .defined(([, value]) => value !== null)
    .x(([time]) => clamped(time))
    .y0(y(Math.max(0, y.domain()[0]!)))
    .y1(([, value]) => y(value!));
  return { fill: shape(points) ?? '', stroke: shape.lineY1().digits(1)(points) ?? '' };
}
