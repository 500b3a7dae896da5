import { memo, useMemo } from 'react';
import { worstFirst } from '../../../shared/model/incident-record.ts';
import type { Incident } from '../../../shared/model/incidents.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { useCurrentIncident } from '../../session/answers.ts';
import { showIncident } from '../../session/questions.ts';
import { useTrace } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { SEVERITY_LEVELS } from '../../ui/signs.tsx';
import { groupNameOf } from '../incidents/causes.ts';
import { type Scale, scrubbing } from './scale.ts';

const INCIDENT_HEIGHT = 17;
const MOST_INCIDENT_ROWS = 3;
/** As in timeline.css. */
const NARROWEST_BAR = 4;

export function IncidentBars({ scale }: { scale: Scale }) {
  const trace = useTrace();
  const { incidents, end } = trace.overview;
  const current = useCurrentIncident();
  const rows = useMemo(() => rowsOf(incidents), [incidents]);
  // Of narrow ones that would cover each other, only the worst is drawn. The list holds all.
  const drawn = useMemo(() => {
    const places = Map.groupBy(incidents, ({ id, start, end: over }, index) => {
      const [left, right] = [scale(start), scale(over ?? end)];
      if (right < 0 || left > scale.range()[1]!) return null;
      return right - left > NARROWEST_BAR ? id : `${rows[index]} ${Math.floor(left / NARROWEST_BAR)}`;
    });
    return new Set([...places].flatMap(([place, those]) => (place === null ? [] : worstFirst(those)[0]!)));
  }, [incidents, rows, scale, end]);
  return (
    <div className="incident-bars" style={{ height: (Math.max(...rows) + 1) * INCIDENT_HEIGHT + 5 }}>
      <div {...scrubbing(scale)} />
      {incidents.map((incident, index) => {
        const isCurrent = incident.id === current;
        return (
          (isCurrent || drawn.has(incident)) && (
            <Bar key={incident.id} incident={incident} row={rows[index]!} {...{ trace, scale, isCurrent }} />
          )
        );
      })}
    </div>
  );
}

type BarProps = { trace: Trace; incident: Incident; scale: Scale; row: number; isCurrent: boolean };

const Bar = memo(function Bar({ trace, incident, scale, row, isCurrent }: BarProps) {
  const { root, severity, start, end } = incident;
  // What began out of view keeps its name in view.
  const [left, right] = [Math.max(-3, scale(start)), scale(end ?? trace.overview.end)];
  const job = groupNameOf(trace.at(start), root);
  const text = right - left > 48 && `${trace.at(start).briefName(root)} ${root.headline}${job ? ` in ${job}` : ''}`;
  return (
    <button
      type="button"
      className="clip"
      tabIndex={-1}
      aria-current={isCurrent}
      data-level={SEVERITY_LEVELS[severity]}
      data-ongoing={end === null}
      title={job ? `In ${job}: ${root.summary}` : root.summary}
      aria-label={text ? undefined : `${root.name} ${root.headline}`}
      style={{ left, width: right - left, top: 4 + row * INCIDENT_HEIGHT }}
      onClick={() => showIncident(incident)}
    >
      {text}
    </button>
  );
});

/** Each incident takes the first row that is free by its start, or else the one that frees first. */
function rowsOf(incidents: Incident[]): number[] {
  const ends: Millis[] = Array(MOST_INCIDENT_ROWS).fill(-Infinity);
  return incidents.map(({ start, end }) => {
    const free = ends.findIndex((taken) => taken <= start);
    const row = free < 0 ? ends.indexOf(Math.min(...ends)) : free;
    ends[row] = Math.max(ends[row]!, end ?? Infinity);
    return row;
  });
}
