import type { Overview } from '../../../shared/api/api.ts';
import { type Incident, SEVERITIES } from '../../../shared/model/incidents.ts';
import { messageOf } from '../../../shared/text/errors.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useTrace } from '../../session/session.ts';
import { clockTime, readTime } from '../../session/times.ts';
import { optionsOf, Select, TextInput } from '../../ui/inputs.tsx';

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
    value: filter[part],
    onChange: (value: string) => onChange({ ...filter, [part]: value }),
  });
  const timeBox = (part: 'from' | 'to', example: number) => {
    const { error } = timeIn(filter[part], overview);
    return (
      <TextInput
        {...bound(part)}
        label={capitalised(part)}
        aria-invalid={error !== undefined}
        title={error}
        placeholder={`${part} ${clockTime(example)}`}
      />
    );
  };
  return (
    <div className="incident-filters">
      <Select {...bound('group')} label={capitalised(trace.noun('group'))}>
        <option value="">Any {trace.noun('group')}</option>
        {optionsOf(trace.groups, ({ entity, name }) => [entity, name])}
      </Select>
      <Select {...bound('severity')} label="Severity">
        <option value="">Any severity</option>
        {optionsOf(SEVERITIES.toReversed(), (severity) => [severity, severity])}
      </Select>
      {timeBox('from', overview.start)}
      {timeBox('to', overview.end)}
    </div>
  );
}
