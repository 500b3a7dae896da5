import { Server } from 'lucide-react';
import { memo } from 'react';
import { useRate, useSession } from '../../session/session.ts';
import { perSecond } from '../../ui/format.ts';
import { SIGN_ICONS } from '../../ui/signs.tsx';
import { causesIn } from '../incidents/causes.ts';
import { AlertBadge, EventPointer, HopBadge, IconBadge } from './badges.tsx';
import { type ShapeProps, useDrawn, useFigures } from './drawn.ts';
import { arrowHead, curveOn } from './geometry.ts';
import { NODE_HEIGHT, type NodeShape, type StepShape } from './group-layout.ts';
import { HEAT_STEPS } from './heat.ts';
import { type Label, SMALL_REDUCTION, shortened, widthOf } from './labels.ts';
import { graphView } from './view.ts';

const KEY_GAP = 4;

export const Node = memo(function Node(props: ShapeProps<NodeShape> & { hosted: boolean }) {
  const { shape, involvement, origin, alerted, near, hosted } = props;
  const { entry, label, more, inside, x, y, width, height } = shape;
  const { health, outlined, current, attributes } = useDrawn(entry, involvement);
  const { shown, step, heatText } = useFigures(entry.entity, near);
  const rate = useSession((state) => (shown ? state.flows.rateOf(entry.entity) : undefined));
  const coloured = graphView.use(({ colouring }) => colouring.by !== 'condition');
  const flowing = coloured ? (heatText ?? '') : rate === undefined ? '' : perSecond(rate);
  const key = useSession(({ trace, scene }) => trace.coordinatorTitle(entry, scene) ?? trace.keyText(entry));
  // One that is only marked as a cause still runs, and its rate is the news.
  const runs = useSession(({ trace, scene }) => trace.health(entry, scene).sign === 'up');
  // The small line is set in smaller type than `shortened` measures.
  const room = (width - 17) * SMALL_REDUCTION;
  const withRate = `${health.label} ${flowing}`.trim();
  const trouble = health.sign === 'absent' ? 'absent' : widthOf(withRate) <= room ? withRate : health.label;
  const detail = runs || heatText ? flowing : trouble;
  // An answer says itself where it begins.
  const isCause = useSession((state) => !origin && causesIn(state).get(entry.entity)?.provisional === false);
  const fits = widthOf(key) + KEY_GAP + widthOf(detail) <= room;
  return (
    <g className="node" {...attributes} data-heat={step} transform={`translate(${x},${y})`}>
      <title>{[entry.name, health.label, flowing].filter(Boolean).join('\n')}</title>
      {outlined && <rect className="outline" x={-2.5} y={-2.5} width={width + 5} height={height + 5} rx={8} />}
      <rect className="body" width={width} height={height} rx={6} />
      {step !== undefined && (
        <rect className="heat-bar" x={5} y={height - 4.5} width={((width - 10) * step) / HEAT_STEPS} height={2.5} />
      )}
      <Name label={label} width={width} height={NODE_HEIGHT} />
      <g className="near">
        <text className="small end" x={width - 8} y={17}>
          {more}
        </text>
        {fits && (
          <text className="small" x={9} y={31.5}>
            {key}
          </text>
        )}
        <text className={fits ? 'small detail end' : 'small detail'} x={fits ? width - 8 : 9} y={31.5}>
          {shortened(detail, room)}
        </text>
      </g>
      {inside?.arrows.map(({ points, tip }) => (
        <g key={`${points}`} className="feed">
          <path d={`M${points[0]}${curveOn(points)}`} />
          <path className="head" d={arrowHead(points.at(-1)!, tip)} />
        </g>
      ))}
      {inside?.steps.some(({ entry }) => entry.feeds && !entry.isWired) && (
        <text className="small end near caveat" x={width - 8} y={height - 7}>
          arrows inferred
        </text>
      )}
      {inside?.steps.map((step) => (
        <Step key={step.entry.entity} shape={step} />
      ))}
      {health.sign !== 'up' && health.sign !== 'absent' && (
        <IconBadge at={[width - 5, -1]} icon={SIGN_ICONS[health.sign]} level={health.level} />
      )}
      {alerted && <AlertBadge at={[5, height + 1]} />}
      {hosted && <IconBadge at={[width - 5, height + 1]} icon={Server} level="host" />}
      {involvement && (
        <HopBadge at={involvement.hop === 0 ? [width / 2, -9] : [3, -3]} involvement={involvement} origin={origin} />
      )}
      {isCause && <HopBadge at={[width / 2, -9]} involvement={{ hop: 0 }} origin="cause" />}
      {/* Between the alert's badge and the rate. */}
      {current && <EventPointer at={[21, height]} />}
    </g>
  );
});

function Name({ label, width, height }: { label: Label; width: number; height: number }) {
  const top = height / 2 + 5.5 - 8.5 * (label.lines.length - 1);
  return (
    <>
      <text className="name near" x={9} y={height / 2 - 3}>
        {label.text}
      </text>
      <text className="name middle">
        <tspan x={width / 2} y={top}>
          {label.lines[0]}
        </tspan>
        <tspan x={width / 2} y={top + 17}>
          {label.lines[1]}
        </tspan>
      </text>
    </>
  );
}

function Step({ shape: { entry, label, x, y, width, height } }: { shape: StepShape }) {
  const selected = useSession(({ trace, selection }) => trace.enclosing(selection, 'step')?.entity === entry.entity);
  const cost = useSession(({ flows }) => flows.of(entry.entity).cost);
  const rate = useRate(entry.entity);
  return (
    <g className="step" data-entity={entry.entity} data-selected={selected} transform={`translate(${x},${y})`}>
      <title>{cost === undefined ? entry.name : `${entry.name}\n${cost}% of the time`}</title>
      <rect className="step-body" width={width} height={height} rx={4} />
      <Name label={label} width={width} height={height} />
      <g className="near">
        <text className="small" x={9} y={29}>
          {cost !== undefined && `${Math.round(cost)}%`}
        </text>
        <text className="small end" x={width - 8} y={29}>
          {rate !== undefined && perSecond(rate)}
        </text>
      </g>
    </g>
  );
}
