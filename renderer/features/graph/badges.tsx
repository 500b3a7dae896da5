import { BellRing, type LucideIcon } from 'lucide-react';
import type { Level } from '../../../shared/model/health.ts';
import { useSession } from '../../session/session.ts';
import type { Point } from './geometry.ts';
import type { Involvement } from './spotlight.ts';

/** Errors are square and the rest round, for a view from too far out to make out the icon. */
export function IconBadge({ at, icon: Icon, level }: { at: Point; icon: LucideIcon; level: Level | 'host' }) {
  return (
    <g transform={`translate(${at})`}>
      <g className="badge icon-badge" data-level={level}>
        <rect x={-8.5} y={-8.5} width={17} height={17} rx={level === 'error' ? 4 : 8.5} />
        <Icon x={-5} y={-5} size={10} strokeWidth={level === 'host' || Icon === BellRing ? 2.4 : 3.4} />
      </g>
    </g>
  );
}

export function AlertBadge({ at }: { at: Point }) {
  return (
    <g className="alert-badge">
      <IconBadge at={at} icon={BellRing} level="error" />
    </g>
  );
}

/** The number of a hop, hollow until the cursor comes to it. Hop 0 is named instead. */
export function HopBadge({ at, involvement, origin }: { at: Point; involvement: Involvement; origin: string }) {
  const { hop, time } = involvement;
  const reached = useSession(({ cursor }) => time === undefined || cursor.time >= time);
  if (hop === undefined) return null;
  const width = hop === 0 ? 44 : hop > 9 ? 22 : 17;
  return (
    <g transform={`translate(${at})`}>
      <g className="badge hop-badge" data-hop={hop} data-reached={reached}>
        <rect x={-width / 2} y={-8.5} width={width} height={17} rx={8.5} />
        <text y={3.8}>{hop === 0 ? origin : hop}</text>
      </g>
    </g>
  );
}

/** Points up at what the current event happened to. */
export function EventPointer({ at }: { at: Point }) {
  return (
    <g transform={`translate(${at})`}>
      <path className="badge event-pointer" d="M0,1 7,11H-7Z" />
    </g>
  );
}
