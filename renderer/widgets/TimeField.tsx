import { useState } from 'react';
import { messageOf } from '../../shared/text/errors.ts';
import type { Millis } from '../../shared/text/time.ts';
import { clockTime, dateAndTime, readTimeInTrace } from '../session/times.ts';
import { onKeys } from '../ui/keys.ts';

interface TimeFieldProps {
  label: string;
  time: Millis;
  within: { start: Millis; end: Millis };
  onChange(time: Millis): void;
}

/** Takes what was typed on Enter, or when it is left. The date shows only where the trace has more than one. */
export function TimeField({ label, time, within: { start, end }, onChange }: TimeFieldProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const isDated = dateAndTime(start).slice(0, 10) !== dateAndTime(end).slice(0, 10);
  const shown = isDated ? dateAndTime(time) : clockTime(time);
  const commit = (input: HTMLInputElement) => {
    if (typed === null) return;
    try {
      onChange(readTimeInTrace(typed, { start, end }));
      setTyped(null);
    } catch (error) {
      input.setCustomValidity(messageOf(error));
    }
  };
  const insist = (input: HTMLInputElement) => {
    commit(input);
    input.reportValidity();
  };
  return (
    <input
      className="field number time-field"
      aria-label={label}
      data-dated={isDated}
      autoComplete="off"
      spellCheck={false}
      value={typed ?? shown}
      onChange={({ target }) => {
        target.setCustomValidity('');
        setTyped(target.value);
      }}
      onFocus={({ target }) => target.select()}
      onBlur={({ target }) => commit(target)}
      onKeyDown={onKeys({ Enter: insist })}
    />
  );
}
