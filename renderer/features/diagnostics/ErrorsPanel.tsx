import './diagnostics.css';
import { ERROR_KINDS, type ErrorKind, type NodeErrors } from '../../../shared/api/diagnostics.ts';
import { counted, sum } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { useTraceQuery } from '../../session/queries.ts';
import { showAt } from '../../session/questions.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime, timeWithin } from '../../session/times.ts';
import type { Trace } from '../../session/trace.ts';
import { exact } from '../../ui/format.ts';
import { Clipped, Pending } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { type Column, Table } from '../../widgets/Table.tsx';

const HISTOGRAM_BARS = 60;

function wordsFor(trace: Trace): Record<ErrorKind, { title: string; noun: string; hint: string }> {
  const [link, node, { items }] = [trace.noun('link'), trace.noun('node'), trace.vocabulary];
  const item = items.replace(/s$/, '');
  return {
    outage: { title: 'Down', noun: 'outage', hint: 'Times that it was seen to go down' },
    restart: {
      title: 'Restarts',
      noun: 'restart',
      hint: 'At least: without numbered attempts, several between two snapshots count as one',
    },
    break: { title: 'Breaks', noun: `${link} break`, hint: `Of the ${link}s that it sends on` },
    error: {
      title: 'Errors',
      noun: 'error',
      hint: `Others, such as a reported failure, or beginning to drop ${items}`,
    },
    fault: { title: `${capitalised(node)} errors`, noun: `${node} error`, hint: `Errors that concern no ${item}` },
    rejected: { title: `Error ${items}`, noun: `error ${item}`, hint: `${capitalised(items)} that it sent to error` },
  };
}

export const ERRORS_PANEL = dockPanel({ id: 'errors', title: 'Errors', keys: ['3'], View: ErrorsPanel });

/** Errors and restarts of each node, over the whole trace. */
function ErrorsPanel() {
  const trace = useTrace();
  const { data: rows, error } = useTraceQuery('errors', {});
  if (!rows) return <Pending error={error} />;

  const words = wordsFor(trace);
  const node = trace.noun('node');
  const counts = ERROR_KINDS.filter((kind) => rows.some((row) => row.counts[kind] > 0)).map(
    (kind): Column<NodeErrors> => ({
      ...words[kind],
      width: `${20 + 6 * words[kind].title.length}px`,
      numeric: true,
      heading: (
        <>
          <i className="error-mark" data-kind={kind} />
          {words[kind].title}
        </>
      ),
      cell: (row) => (row.counts[kind] > 0 ? exact(row.counts[kind]) : <span className="muted">–</span>),
    }),
  );
  const columns: Column<NodeErrors>[] = [
    {
      title: capitalised(node),
      width: 'minmax(0, 1fr)',
      cell: ({ entity }) => <Clipped text={trace.entry(entity)?.name ?? entity} />,
    },
    ...counts,
    {
      title: 'Over time',
      width: 'minmax(0, 1.4fr)',
      heading: <Histogram rows={rows} />,
      cell: (row) => <Marks row={row} />,
    },
    { title: 'Latest', width: 'minmax(0, 1.5fr)', cell: (row) => <Latest row={row} /> },
  ];
  return (
    <Table
      label={`Errors and restarts by ${node}`}
      columns={columns}
      rows={rows}
      empty={`No ${node} had an error or a restart in this trace.`}
      onPick={({ entity, marks }, clicked) => {
        const time = Number(clicked?.closest<HTMLElement>('[data-time]')?.dataset.time ?? marks[0]!.time);
        showAt(entity, time);
      }}
    />
  );
}

function shareOfTrace({ overview: { start, end } }: Trace, time: Millis): number {
  return (time - start) / Math.max(1, end - start);
}

function CursorLine() {
  const share = useSession(({ trace, cursor }) => shareOfTrace(trace, cursor.time));
  return <i className="strip-cursor" style={{ left: `${100 * share}%` }} />;
}

function Marks({ row }: { row: NodeErrors }) {
  const trace = useTrace();
  const words = wordsFor(trace);
  // The rarer are drawn over the commoner.
  const marks = row.marks.toSorted((one, other) => ERROR_KINDS.indexOf(other.kind) - ERROR_KINDS.indexOf(one.kind));
  return (
    <span className="strip" aria-hidden="true">
      <CursorLine />
      {marks.map(({ kind, time, count }) => (
        <i
          key={`${kind} ${time}`}
          className="error-mark"
          data-kind={kind}
          data-time={time}
          style={{ left: `${100 * shareOfTrace(trace, time)}%` }}
          title={`${clockTime(time)}: ${counted(count, words[kind].noun)}`}
        />
      ))}
    </span>
  );
}

/** All rows together. */
function Histogram({ rows }: { rows: NodeErrors[] }) {
  const trace = useTrace();
  const slots = Map.groupBy(
    rows.flatMap(({ marks }) => marks),
    ({ time }) => Math.round(HISTOGRAM_BARS * shareOfTrace(trace, time)),
  );
  const bars = [...slots].map(([slot, marks]) => ({ slot, total: sum(marks, ({ count }) => count) }));
  const highest = Math.max(...bars.map(({ total }) => total));
  const { start, end } = trace.overview;
  const label = `All together, from ${clockTime(start)} to ${clockTime(end)}; the highest bar is ${exact(highest)}`;
  return (
    <span className="strip histogram" role="img" aria-label={label} title={label}>
      <CursorLine />
      {bars.map(({ slot, total }) => (
        <b key={slot} style={{ left: `${(100 * slot) / HISTOGRAM_BARS}%`, height: `${(100 * total) / highest}%` }} />
      ))}
    </span>
  );
}

function Latest({ row: { entity, last } }: { row: NodeErrors }) {
  const trace = useTrace();
  const part = trace.entry(last.entity === entity ? null : last.entity);
  return (
    <>
      <time className="muted" data-time={last.time}>
        {timeWithin(trace.overview, last.time)}
      </time>
      <Clipped text={part && !last.summary.includes(part.label) ? `${part.label}: ${last.summary}` : last.summary} />
    </>
  );
}
