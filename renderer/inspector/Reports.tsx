import { useShallow } from 'zustand/react/shallow';
import { reportIn } from '../../shared/model/reports.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import { capitalised } from '../../shared/text/strings.ts';
import { visibleLines } from '../../shared/text/visible.ts';
import { dateAndTime } from '../format.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { CopyButton } from '../ui/buttons.tsx';
import { Section } from './parts.tsx';

/** What the system has reported of an entity up to the cursor, the latest first; or the entity, if it is a report. */
export function Reports({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const isOwn = entry.role === 'report';
  const entries = isOwn ? [entry] : trace.children(entry.entity, 'report');
  const present = useDebugger(useShallow(({ scene }) => entries.map(({ entity }) => scene[entity]?.attributes)));
  return entries
    .flatMap((each, index) => (present[index] ? [{ ...each, ...reportIn(present[index]) }] : []))
    .sort((one, other) => other.time - one.time)
    .map(({ entity, kind, time, part, message, stackTrace }) => (
      <Section
        key={entity}
        title={`${capitalised(trace.nounOfKind(kind))}${part ? ` in ${part}` : ''}`}
        aside={<time className="muted">{dateAndTime(time)}</time>}
      >
        <p className="report-message">{message}</p>
        {stackTrace && <StackTrace text={stackTrace} open={isOwn} />}
      </Section>
    ));
}

export function StackTrace({ text, open }: { text: string; open?: boolean }) {
  return (
    <details className="stack-trace" open={open}>
      <summary>Stack trace</summary>
      <CopyButton text={text} label="Copy the stack trace" />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <pre tabIndex={0}>{visibleLines(text)}</pre>
    </details>
  );
}
