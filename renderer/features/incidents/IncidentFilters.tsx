import type { ChangeEvent } from 'react';
import type { Overview } from '../../../shared/api/api.ts';
import { type Incident, SEVERITIES } from '../../../shared/model/incidents.ts';
import { messageOf } from '../../../shared/text/errors.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useTrace } from '../../session/session.ts';
import { clockTime, readTime } from '../../session/times.ts';

/** As typed or chosen. An empty part matches everything. */
export const NO_FILTER = { group: '', severity: '', from: '', to: '' };

export type Filter = typeof NO_FILTER;

export function matching(incidents: Incident[], overview: Overview, { group, severity, from, to }: Filter): Incident[] {
  const earliest = timeIn(from, overview).time ?? -Infinity;
  const latest = timeIn(to, overview).time ?? Infinity;
  return incidents.filter(
    (incident) =>
      (!group || incident.groups.some(({ entity }) => entity === group)) &&
      (!severity || incident.severity === severity) &&
      incident.start <= latest &&
      (incident.end ?? Infinity) >= earliest,
  );
}

function timeIn(text: string, overview: Overview): { time?: number; error?: string } {
  try {
    return text.trim() ? { time: readTime(text, overview) } : {};
  } catch (error) {
    return { error: messageOf(error) };
  }
}

export function IncidentFilters({ filter, onChange }: { filter: Filter; onChange(filter: Filter): void }) {
  const trace = useTrace();
  const { overview } = trace;
  const bound = (part: keyof Filter) => ({
    className: 'field',
    value: filter[part],
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
      onChange({ ...filter, [part]: event.target.value }),
  });
  const timeBox = (part: 'from' | 'to', example: number) => {
    const { error } = timeIn(filter[part], overview);
    return (
      <input
        {...bound(part)}
        aria-label={capitalised(part)}
        aria-invalid={error !== undefined}
        title={error}
        placeholder={`${part} ${clockTime(example)}`}
      />
    );
  };
  return (
    <div className="incident-filters">
      <select {...bound('group')} aria-label={capitalised(trace.noun('group'))}>
        <option value="">Any {trace.noun('group')}</option>
        {trace.groups.map(({ entity, name }) => (
          <option key={entity} value={entity}>
            {name}
          </option>
        ))}
      </select>
      <select {...bound('severity')} aria-label="Severity">
        <option value="">Any severity</option>
        {SEVERITIES.toReversed().map((severity) => (
          <option key={severity}>{severity}</option>
        ))}
      </select>
      {timeBox('from', overview.start)}
      {timeBox('to', overview.end)}
    </div>
  );
}
