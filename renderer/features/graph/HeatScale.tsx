import { X } from 'lucide-react';
import { useLayoutEffect, useMemo } from 'react';
import { own } from '../../../shared/model/vocabulary.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useCursorQuery } from '../../session/queries.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { amount, unitOf } from '../../ui/format.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { congestionOf, HEAT_STEPS, heatOf, ratesOf } from './heat.ts';
import type { Layout } from './layout.ts';
import { type Colouring, colourBy, graphView } from './view.ts';

const STEPS = Array.from({ length: HEAT_STEPS + 1 }, (_, step) => step);

/** Colours the graph by a figure for as long as it shows, and says what the colours stand for. */
export function HeatScale({ layout, colouring }: { layout: Layout; colouring: Colouring }) {
  const trace = useTrace();
  const { vocabulary } = trace;
  const flows = useSession((state) => state.flows);
  const metric = colouring.by === 'metric' ? colouring.metric : undefined;
  const { data: readings, error } = useCursorQuery('readings', { metrics: [metric ?? ''] }, metric !== undefined);
  const unit = metric ? unitOf(vocabulary, metric) : colouring.by === 'rate' ? '/s' : '%';
  const { heat, top } = useMemo(() => {
    if (colouring.by === 'rate') return heatOf(ratesOf(layout, flows), unit, layout);
    if (colouring.by === 'congestion') return heatOf(congestionOf(trace, flows), unit, layout);
    return heatOf(new Map(Object.entries(readings ?? {})), unit, layout);
  }, [trace, layout, colouring, flows, readings, unit]);
  const heatLegend = `Coloured by ${metric ?? colouring.by}, from 0 to ${amount(top, unit)}`;
  useLayoutEffect(() => graphView.set({ heat, heatLegend }), [heat, heatLegend]);
  useLayoutEffect(() => () => graphView.set({ heat: new Map(), heatLegend: null }), []);

  const hint = metric
    ? own(vocabulary.metrics, metric)?.description
    : colouring.by === 'rate'
      ? `${capitalised(vocabulary.items)} sent, or else taken in`
      : `A ${trace.noun('node')} shows the worst ${trace.noun('link')} into it`;
  return (
    <aside className="heat-scale row" aria-label="Colour scale">
      <strong className="clip" title={hint}>
        {metric ?? capitalised(colouring.by)}
      </strong>
      {heat.size === 0 ? (
        <span className="muted clip">{error?.message ?? 'no values here'}</span>
      ) : (
        <span className="muted number">
          0
          {STEPS.map((step) => (
            <i key={step} data-heat={step} />
          ))}
          {amount(top, unit)}
        </span>
      )}
      <IconButton icon={X} label="Colour by condition again" onClick={() => colourBy({ by: 'condition' })} />
    </aside>
  );
}
