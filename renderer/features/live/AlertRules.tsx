import { Plus, X } from 'lucide-react';
import { SEVERITIES, type Severity } from '../../../shared/model/incidents.ts';
import type { AlertRule } from '../../../shared/model/recording.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { Select } from '../../ui/inputs.tsx';
import { FilterBox } from '../../widgets/FilterBox.tsx';
import { type FormRule, keyed } from './attach-form.ts';

const BLANK_RULES: AlertRule[] = [
  { name: 'Condition', when: '' },
  { name: 'Incident', on: 'incident' },
  { name: 'Blind', on: 'blind' },
];

export function AlertRules({ rules, onChange }: { rules: FormRule[]; onChange(rules: FormRule[]): void }) {
  const add = (blank: AlertRule) => {
    let name = blank.name;
    for (let number = 2; rules.some((rule) => rule.name === name); number++) name = `${blank.name} ${number}`;
    onChange([...rules, keyed({ ...blank, name })]);
  };
  return (
    <div className="alert-rules wide">
      {rules.map((rule, index) => (
        <fieldset key={rule.key} aria-label={`Rule ${index + 1}`}>
          <Rule rule={rule} onChange={(changed) => onChange(rules.with(index, changed))} />
          <IconButton icon={X} label="Remove the rule" onClick={() => onChange(rules.toSpliced(index, 1))} />
        </fieldset>
      ))}
      <p>
        {BLANK_RULES.map((blank) => (
          <button
            key={blank.name}
            type="button"
            className="button small"
            aria-label={`Add a rule: ${blank.name}`}
            onClick={() => add(blank)}
          >
            <Plus size={12} /> {blank.name}
          </button>
        ))}
      </p>
    </div>
  );
}

function Rule({ rule, onChange }: { rule: FormRule; onChange(rule: FormRule): void }) {
  const name = (
    <input
      className="field"
      aria-label="Name"
      required
      value={rule.name}
      onChange={({ target }) => onChange({ ...rule, name: target.value })}
    />
  );
  if ('on' in rule && rule.on === 'incident') {
    return (
      <>
        {name}
        <Select
          className="rule-severity"
          label="Least severity"
          value={rule.severity ?? 'minor'}
          onChange={(value) => onChange({ ...rule, severity: value as Severity })}
        >
          {SEVERITIES.toReversed().map((severity) => (
            <option key={severity} value={severity}>
              {{ critical: 'A critical', major: 'A major or critical', minor: 'Any' }[severity]} incident begins
            </option>
          ))}
        </Select>
      </>
    );
  }
  return (
    <>
      {name}
      {'when' in rule ? (
        <FilterBox
          label="Condition"
          target="rule"
          placeholder="kind = pe and state != running"
          value={rule.when}
          onChange={(when) => onChange({ ...rule, when })}
        />
      ) : (
        <span>No capture arrives</span>
      )}
      <input
        className="field"
        aria-label="Hold time"
        title="How long it must hold before the alert fires, such as 30s or 5m"
        placeholder="for…"
        value={rule.for ?? ''}
        onChange={({ target }) => onChange({ ...rule, for: target.value })}
      />
    </>
  );
}
