import { memo, useMemo, useRef } from 'react';
import type { HealthSpan } from '../../../shared/model/scene.ts';
import { selectAndReveal } from '../../session/questions.ts';
import { pointingAt, useSession, useTrace } from '../../session/session.ts';
import { useRowsInView } from '../../ui/useRowsInView.ts';
import { type Scale, scrubbing } from './scale.ts';

const LANE_HEIGHT = 13;

/** A lane of health for each job, those that incidents touch first. */
export function Lanes({ scale }: { scale: Scale }) {
  const trace = useTrace();
  const { lanes, incidents, end } = trace.overview;
  const ref = useRef<HTMLDivElement>(null);
  const troubledFirst = useMemo(() => {
    const involved = new Set(incidents.flatMap(({ groups }) => groups.map(({ entity }) => entity)));
    return lanes.toSorted((one, other) => Number(involved.has(other.entity)) - Number(involved.has(one.entity)));
  }, [lanes, incidents]);
  const selected = useSession(({ selection }) => trace.enclosing(selection, 'group')?.entity);
  const current = troubledFirst.findIndex(({ entity }) => entity === selected);
  const { indices, onScroll } = useRowsInView(ref, { count: lanes.length, rowHeight: LANE_HEIGHT, current });

  return (
    <div ref={ref} className="timeline-lanes" onScroll={onScroll}>
      <div style={{ height: lanes.length * LANE_HEIGHT, paddingTop: (indices[0] ?? 0) * LANE_HEIGHT }}>
        {indices.map((index, position) => {
          const { entity, spans } = troubledFirst[index]!;
          // By place, or the browser would scroll after a lane as troubled ones are put before it, and hide those.
          return (
            <div key={index} className="timeline-row" style={{ height: LANE_HEIGHT }}>
              {/* One stop for Tab, from which the arrow keys scroll the lanes. */}
              <button
                type="button"
                tabIndex={position === 0 ? 0 : -1}
                onClick={() => selectAndReveal(entity)}
                {...pointingAt(entity)}
              >
                <span className="clip">{trace.entry(entity)?.name}</span>
              </button>
              <div {...scrubbing(scale)}>
                <Lane spans={spans} scale={scale} last={scale(end)} />
              </div>
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** The worse the level, the thicker the line. */
const THICKNESS = { ok: 2, warning: 5, error: 9 };

const Lane = memo(function Lane({ spans, scale, last }: { spans: HealthSpan[]; scale: Scale; last: number }) {
  const line = ({ start, end }: HealthSpan) =>
    `M${scale(start)},${LANE_HEIGHT / 2}H${Math.max(scale(start) + 2, end === null ? last : scale(end))}`;
  return (
    <svg height={LANE_HEIGHT} aria-hidden="true">
      {(['ok', 'warning', 'error'] as const).map((level) => (
        <path
          key={level}
          data-level={level}
          strokeWidth={THICKNESS[level]}
          d={spans.map((span) => (span.level === level ? line(span) : '')).join('')}
        />
      ))}
    </svg>
  );
});
