import { memo } from 'react';
import { useSession } from '../../session/session.ts';
import { perSecond } from '../../ui/format.ts';
import { SIGN_ICONS } from '../../ui/signs.tsx';
import { AlertBadge, EventPointer, HopBadge, IconBadge } from './badges.tsx';
import { type ShapeProps, useDrawn, useFigures } from './drawn.ts';
import { STUB_SIZE } from './group-layout.ts';
import type { LinkShape } from './layout.ts';

/**
 * The fourth root keeps a trickle visible beside a flood, on a scale that is the same at every moment. It goes in
 * steps, so that noise in a rate draws nothing anew.
 */
export function linkWidth(rate: number | undefined): number {
  return Math.min(7, 1 + Math.round(0.66 * Math.max(0, rate ?? 0) ** 0.25) / 2);
}

export const Link = memo(function Link({ shape, involvement }: ShapeProps<LinkShape>) {
  const { entry, path, head, tip } = shape;
  const { health, outlined, attributes } = useDrawn(entry, involvement);
  const { hovered, step, heatText } = useFigures(entry.entity, false);
  const width = useSession((state) => linkWidth(state.flows.rateOf(entry.entity)));
  const rate = useSession((state) => (hovered ? state.flows.rateOf(entry.entity) : undefined));
  const figures = new Set([rate !== undefined && perSecond(rate), heatText]);
  const { optional, to, carries } = entry.link;
  const notes = [
    health.label,
    carries === 'replicas' && 'carries replicas',
    optional && 'optional',
    to === null && 'receiver not captured',
  ];
  return (
    <g className="link-shape" {...attributes} data-optional={optional} data-heat={step}>
      <title>{[entry.name, ...notes, ...figures].filter(Boolean).join('\n')}</title>
      <path className={outlined ? 'reach outline' : 'reach'} d={path} />
      <path className="wire" d={path} strokeWidth={health.sign === 'broken' ? 2.5 : width} />
      <path className="head" d={head} />
      {to === null && (
        <g className="stub" transform={`translate(${tip[0] + STUB_SIZE / 2},${tip[1]})`}>
          <circle r={STUB_SIZE / 2} />
          <text y={3.8}>?</text>
        </g>
      )}
    </g>
  );
});

/** Drawn after the nodes, which would else cover them. */
export const LinkBadges = memo(function LinkBadges({ shape, involvement, origin, alerted }: ShapeProps<LinkShape>) {
  const { entry, middle } = shape;
  const { health, current, attributes } = useDrawn(entry, involvement);
  const [x, y] = middle;
  // A node that is down breaks all its links, whose badges would only crowd its own.
  const marked = useSession(({ trace, scene }) => health.level !== 'ok' && !trace.hasDeadEnd(entry, scene));
  if (!marked && !alerted && involvement?.hop === undefined && !current) return null;
  return (
    <g className="link-badges" {...attributes}>
      <title>{`${entry.name}\n${health.label}`}</title>
      {involvement?.hop !== undefined && <path className="leader" d={`M${x},${y}v-40`} />}
      {marked && <IconBadge at={middle} icon={SIGN_ICONS[health.sign]} level={health.level} />}
      {alerted && <AlertBadge at={[x, y + (marked ? 20 : 0)]} />}
      {involvement && <HopBadge at={[x, y - 47]} involvement={involvement} origin={origin} />}
      {current && <EventPointer at={[x, y + 10]} />}
    </g>
  );
});
