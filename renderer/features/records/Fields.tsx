import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type { Stop } from '../../../shared/api/records.ts';
import { compareRecords, type FieldComparison, shownValue, summaryOfChanges } from '../../../shared/records/changes.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { cached } from '../../api/queries.ts';
import { useTrace } from '../../session/session.ts';
import { Checkbox, optionsOf, Select } from '../../ui/inputs.tsx';
import { Pending } from '../../ui/sections.tsx';
import { StackTrace } from '../../widgets/StackTrace.tsx';
import { FateTag } from './RecordList.tsx';
import { type RecordCursor, recordsView } from './store.ts';

const MARKS: Record<FieldComparison['change'], string> = { added: '+', removed: '−', changed: '~', same: '' };

/** A record's fields, against those that it had at the node before or at any earlier one. */
export function Fields({ cursor: { batch, path, stop } }: { cursor: RecordCursor }) {
  const trace = useTrace();
  const { baseline, onlyChanges } = recordsView.use();
  const earlier = path.slice(0, path.indexOf(stop));
  const from = earlier.find((each) => each === baseline) ?? earlier.at(-1);
  const contentOf = ({ number }: Stop) => cached('record', { trace: trace.path, batch: batch.id, number });
  const { data, error } = useQuery({
    queryKey: ['fields', trace.path, batch.id, from?.number, stop.number],
    queryFn: () => Promise.all([from && contentOf(from), contentOf(stop)]),
    placeholderData: keepPreviousData,
  });
  const body = useRef<HTMLDivElement>(null);
  // The panel is low, and what changed may be far down a long record.
  useEffect(() => {
    const pane = data && body.current;
    const first = pane?.querySelector('.record-error, tr:not([data-change="same"])')?.getBoundingClientRect();
    if (!pane || !first) return;
    const { top, bottom } = pane.getBoundingClientRect();
    if (first.top < top || first.bottom > bottom) pane.scrollTop += first.top - top;
  }, [data]);
  if (!data) return <Pending error={error} />;
  const [before, after] = data;
  const all = compareRecords(before, after);
  const rows = onlyChanges && before ? all.filter(({ change }) => change !== 'same') : all;
  return (
    <section className="record-fields" aria-label="Fields">
      <header className="row">
        <FateTag stop={stop} />
        <span className="clip" role="status">
          {before
            ? capitalised(summaryOfChanges(all))
            : after.fieldsLeftOut
              ? 'Fields not kept'
              : stop.isOrphan
                ? 'First seen here'
                : 'Made here'}
        </span>
        {from && (
          <Select
            label="Compare with"
            value={from === baseline ? from.number : ''}
            onChange={(value) =>
              recordsView.set({ baseline: earlier.find(({ number }) => `${number}` === value) ?? null })
            }
          >
            <option value="">in this {trace.noun('node')}</option>
            {optionsOf(earlier, ({ number, name }) => [number, `since ${name}`])}
          </Select>
        )}
        <span className="spacer" />
        <Checkbox checked={onlyChanges} onChange={(checked) => recordsView.set({ onlyChanges: checked })}>
          Only changes
        </Checkbox>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <div ref={body} tabIndex={0}>
        {stop.candidates > 1 && (
          <p className="muted">
            Any of {stop.candidates} records with the same id may be its parent. This one is paired by their order.
          </p>
        )}
        {after.error && (
          <div className="record-error">
            <p className="inked" data-level="error">
              {after.error.message}
            </p>
            {after.error.stackTrace && <StackTrace text={after.error.stackTrace} />}
          </div>
        )}
        {after.fieldsLeftOut && (
          <p className="muted">Only its error was kept. To keep the fields of error records, say so when you attach.</p>
        )}
        <table>
          <tbody>
            {rows.map((row) => (
              <Row key={row.path} row={row} />
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Row({ row: { path, change, before, after } }: { row: FieldComparison }) {
  const [was, is] = change === 'changed' ? [before!, after!] : [null, (after ?? before)!];
  const Value = change === 'removed' ? 'del' : change === 'same' ? 'span' : 'ins';
  return (
    <tr data-change={change}>
      <td title={change}>{MARKS[change]}</td>
      <th scope="row">{path}</th>
      <td>
        {was && (
          <>
            <del>{shownValue(was)}</del> →{' '}
          </>
        )}
        <Value>{shownValue(is)}</Value>
      </td>
      <td className="muted">{was && was.type !== is.type ? `${was.type} → ${is.type}` : is.type}</td>
    </tr>
  );
}
