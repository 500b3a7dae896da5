import { useQueries } from '@tanstack/react-query';
import type { Run, RunSummary, Totals } from '../../../shared/api/review.ts';
import { outcomeOf } from '../../../shared/api/review-words.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { duration } from '../../../shared/text/time.ts';
import { apiQuery, useApi } from '../../api/queries.ts';
import { showAt } from '../../session/questions.ts';
import { useTrace } from '../../session/session.ts';
import { clockTime, dateAndTime } from '../../session/times.ts';
import { amount, compact, exact } from '../../ui/format.ts';
import { Clipped } from '../../ui/sections.tsx';
import { NumberCell, type TreeRow, TreeTable } from '../../widgets/TreeTable.tsx';
import { runsView } from './store.ts';

const COLUMNS = { in: 'In', out: 'Out', errors: 'Errors', batches: 'Batches', batchTime: 'Per batch' } as const;

const keyOf = ({ entity, number }: Run) => `${entity} ${number}`;

/** The history of groups that run again and again, the latest first. Under each run is its summary, node by node. */
export function RepeatedRunsPanel() {
  const trace = useTrace();
  const open = runsView.use(({ openRuns }) => openRuns);
  const { data: runs, error } = useApi('runs', { trace: trace.path });
  const summaries = useQueries({
    queries: (runs ?? [])
      .filter((run) => open.has(keyOf(run)))
      .map(({ entity, number }) => apiQuery('runSummary', { trace: trace.path, entity, number })),
  });
  if (!runs) return <p className="empty">{error?.message ?? 'Reading the runs…'}</p>;
  if (runs.length === 0) return <p className="empty">This trace holds no run history and no metrics.</p>;

  const rows = runs.toReversed().flatMap((run): TreeRow[] => {
    const [key, { entity, name, number }] = [keyOf(run), run];
    const summary = summaries.find(({ data }) => data && keyOf(data) === key)?.data;
    const toggle = () => runsView.set({ openRuns: open.symmetricDifference(new Set([key])) });
    const title = (
      <>
        <Clipped text={name} />
        <span className="muted">run {number}</span>
      </>
    );
    const pick = () => showAt(entity, run.lifecycle.at(-1)!.time);
    const row: TreeRow = {
      key,
      entity,
      depth: 1,
      fold: { open: open.has(key), toggle },
      title,
      cells: () => <RunCells run={run} />,
      pick,
    };
    return summary ? [row, ...nodeRows(summary)] : [row];
  });
  const head = (
    <>
      <span>{capitalised(trace.noun('group'))}</span>
      <span>State</span>
      {['Started', 'For', ...Object.values(COLUMNS)].map((title) => (
        <span key={title} data-numeric>
          {title}
        </span>
      ))}
    </>
  );
  return <TreeTable label="Runs" className="repeated-runs" head={head} rows={rows} />;
}

function nodeRows(summary: RunSummary): TreeRow[] {
  return summary.launches.map(({ entity, name, ending, totals }) => ({
    key: `${keyOf(summary)} ${entity}`,
    entity,
    depth: 2,
    title: <Clipped text={name} />,
    cells: () => (
      <>
        <span className="inked" data-level="error">
          {ending}
        </span>
        <span />
        <span />
        <Counts totals={totals} />
      </>
    ),
    pick: () => showAt(entity, summary.lifecycle.at(-1)!.time),
  }));
}

function RunCells({ run }: { run: Run }) {
  const trace = useTrace();
  const { entity, number, lifecycle, error, start, end, beganEarlier } = run;
  const { data: summary } = useApi('runSummary', { trace: trace.path, entity, number });
  const states = lifecycle.map(({ time, state }) => `${clockTime(time)} ${state ?? 'gone'}`);
  return (
    <>
      <span title={[...states, error].filter(Boolean).join('\n')}>
        <span className={error ? 'inked' : undefined} data-level="error">
          {outcomeOf(run)}
        </span>
        <span className="clip muted">{error}</span>
      </span>
      <NumberCell of="Started" hint={beganEarlier ? 'It was under way by then' : undefined}>
        {dateAndTime(start)}
      </NumberCell>
      <NumberCell of="For">
        {(beganEarlier || end === null) && <span className="muted">≥</span>}
        {duration((end ?? trace.overview.end) - start)}
      </NumberCell>
      <Counts totals={summary?.totals} />
    </>
  );
}

function Counts({ totals }: { totals: Totals | undefined }) {
  return (Object.keys(COLUMNS) as (keyof typeof COLUMNS)[]).map((total) => {
    const count = totals?.[total];
    return (
      <NumberCell key={total} of={COLUMNS[total]} hint={count == null ? undefined : exact(count)}>
        <span className={!count ? 'muted' : total === 'errors' ? 'inked' : undefined} data-level="error">
          {!totals ? '…' : count == null ? '–' : total === 'batchTime' ? amount(count, 'ms') : compact(count)}
        </span>
      </NumberCell>
    );
  });
}
