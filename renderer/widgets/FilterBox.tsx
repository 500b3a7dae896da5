import './filter-box.css';
import { Combobox, ComboboxItem, ComboboxPopover, useComboboxStore, useStoreState } from '@ariakit/react';
import { useQuery } from '@tanstack/react-query';
import { type LucideIcon, Search } from 'lucide-react';
import { type KeyboardEvent, useEffect, useEffectEvent, useId, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { type Candidate, type Completion, complete } from '../../shared/filter/complete.ts';
import type { FilterError } from '../../shared/filter/errors.ts';
import type { KnownNames } from '../../shared/filter/names.ts';
import type { Extent } from '../../shared/filter/parser.ts';
import { apiQuery } from '../api/queries.ts';
import type { Trace } from '../session/trace.ts';
import { useSettled } from '../ui/useSettled.ts';
import { type FilterUse, mistakeIn } from './filter-mistakes.ts';
import { withZone } from './filter-times.ts';

const CANDIDATES_SHOWN = 40;

/** For what has fields of its own, as log entries do. */
export interface Dialect {
  complete(text: string, caret: number, names: KnownNames): Completion;
  mistakeIn(text: string, names?: KnownNames, extent?: Extent): FilterError | null;
}

const dialectOf = (use: FilterUse): Dialect => ({
  complete: (...typed) => complete(...typed, use === 'events' || use === 'break' ? 'events' : 'entities'),
  mistakeIn: (text, ...known) => mistakeIn(text, use, ...known),
});

interface FilterBoxProps {
  /** Gives the names. Without one, all that any system has are offered. */
  trace?: Trace;
  label: string;
  /** What the filter is tested on. It decides which names are offered and allowed. */
  target: FilterUse | Dialect;
  value: string;
  onChange(text: string): void;
  /** Typing has paused on a text that may be sent to the server. */
  onValid?(text: string): void;
  /** Enter was pressed on a valid text. */
  onSubmit?(text: string): void;
  /** Gets the keys that completion does not take. */
  onKeyDown?(event: KeyboardEvent): void;
  /** Most of what is typed here is a name, so it counts as a filter only once it has an operator. */
  namesFirst?: boolean;
  id?: string;
  title?: string;
  placeholder?: string;
  icon?: LucideIcon;
}

/** A box for the filter language, which completes names and points at mistakes. */
export function FilterBox({ trace, label, target, value, icon: Icon = Search, ...props }: FilterBoxProps) {
  const { onChange, onValid, onSubmit, onKeyDown, namesFirst, ...attributes } = props;
  const [focused, setFocused] = useState(false);
  // An idle box asks for nothing, at opening or as a recording grows.
  const { data: names } = useQuery({ ...apiQuery('filterNames', { trace: trace?.path }), enabled: focused });
  const isName = namesFirst && !/[=<>]|rate\(/.test(value);
  const zoned = withZone(value, trace?.overview);
  const input = useRef<HTMLInputElement>(null);
  const mistakeId = useId();
  const [caret, setCaret] = useState(0);
  const [insisting, setInsisting] = useState(false);
  const store = useComboboxStore({ value, placement: 'bottom-start' });
  const wanted = useStoreState(store, 'open');

  const offering = wanted && names && !isName;
  const dialect = typeof target === 'string' ? dialectOf(target) : target;
  const completion = offering && dialect.complete(value, caret, names);
  const offered = completion ? completion.candidates.slice(0, CANDIDATES_SHOWN) : [];
  const mistake = isName ? null : dialect.mistakeIn(value, names, trace?.overview);
  // What is still being typed is not yet a mistake.
  const pointed = mistake && (insisting || offered.length === 0 || mistake.end < caret - 1) ? mistake : null;
  const candidates = pointed ? [] : offered;
  // With nothing typed of the next word, Tab leaves the box as it always does.
  const first = completion && completion.start < caret ? candidates[0] : undefined;

  const valid = useSettled(names && !mistake ? value : null);
  const report = useEffectEvent((text: string) => onValid?.(withZone(text, trace?.overview)));
  useEffect(() => {
    if (valid !== null) report(valid);
  }, [valid]);

  const change = (text: string, at: number) => {
    setCaret(at);
    setInsisting(false);
    onChange(text);
  };
  const accept = ({ insert }: Candidate) => {
    if (!completion) return;
    const at = completion.start + insert.length;
    flushSync(() => change(value.slice(0, completion.start) + insert + value.slice(completion.end).trimStart(), at));
    input.current!.setSelectionRange(at, at);
    store.setActiveId(null);
  };
  const onKey = (event: KeyboardEvent) => {
    // An empty box has nothing to keep, so Escape leaves it at once.
    if (event.key === 'Escape' && value === '') return store.hide();
    const active = candidates[Number(store.item(store.getState().activeId)?.element?.dataset.candidate)];
    const taken =
      event.key === 'Tab' && !event.shiftKey ? (active ?? first) : event.key === 'Enter' ? active : undefined;
    if (taken) accept(taken);
    else if (event.key === 'Escape' && candidates.length > 0) store.hide();
    else if (event.key === 'Enter') {
      store.hide();
      setInsisting(true);
      if (!mistake) onSubmit?.(zoned);
    } else return candidates.length > 0 ? undefined : onKeyDown?.(event);
    event.preventDefault();
  };

  return (
    <div className="search-box filter-box">
      <Icon size={12} />
      <Combobox
        ref={input}
        store={store}
        className="field"
        aria-label={label}
        aria-invalid={pointed !== null}
        aria-expanded={candidates.length > 0}
        aria-describedby={pointed ? mistakeId : undefined}
        placeholder={label}
        {...attributes}
        spellCheck={false}
        showOnClick={false}
        setValueOnChange={false}
        onChange={({ target }) => change(target.value, target.selectionStart ?? 0)}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart ?? 0)}
        onFocus={({ currentTarget }) => {
          currentTarget.select();
          setFocused(true);
        }}
        onBlur={() => {
          setFocused(false);
          if (zoned !== value) onChange(zoned);
        }}
        onKeyDownCapture={onKey}
      />
      <ComboboxPopover
        store={store}
        className="popover completions"
        aria-label="Completions"
        hidden={candidates.length === 0}
        hideOnEscape={false}
        autoFocusOnHide={false}
        gutter={4}
        fixed
        unmountOnHide
      >
        {candidates.map((candidate, index) => (
          <ComboboxItem key={candidate.label} data-candidate={index} onClick={() => accept(candidate)} focusOnHover>
            <code>{candidate.label}</code>
            <span className="muted clip">{candidate.detail}</span>
            {index === 0 && first && <kbd>Tab</kbd>}
          </ComboboxItem>
        ))}
      </ComboboxPopover>
      {pointed && (
        <p id={mistakeId} className="filter-mistake error-bubble" role="alert">
          <MistakeText text={value} mistake={pointed} />
        </p>
      )}
    </div>
  );
}

export function MistakeText({ text, mistake: { message, start, end } }: { text: string; mistake: FilterError }) {
  return (
    <>
      <code className="pointed-at">
        {text.slice(0, start)}
        <mark>{text.slice(start, end) || ' '}</mark>
        {text.slice(end)}
      </code>
      {message}
    </>
  );
}
