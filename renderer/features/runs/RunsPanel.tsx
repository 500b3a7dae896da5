import './runs.css';
import { useQueries } from '@tanstack/react-query';
import type { Launch, Run, RunSummary, Totals } from '../../../shared/api/review.ts';
import { outcomeOf } from '../../../shared/api/review-words.ts';
import type { Level } from '../../../shared/model/health.ts';
import { hasRole, kindWithRole, own } from '../../../shared/model/vocabulary.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { duration, type Millis } from '../../../shared/text/time.ts';
import { apiQuery, useApi } from '../../api/queries.ts';
import { selectAndReveal, showAt } from '../../session/questions.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime, dateAndTime } from '../../session/times.ts';
import { compact, exact } from '../../ui/format.ts';
import { Clipped } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { NumberCell, type TreeRow, TreeTable } from '../../widgets/TreeTable.tsx';
import { RepeatedRunsPanel } from './RepeatedRunsPanel.tsx';
import { runsView } from './store.ts';

const TOTALS = ['in', 'out', 'dropped'] as const;

/** Each job's run, and under it its lifecycle and the launches of its nodes. */
export function RunsPanel() {
  const trace = useTrace();
  const open = runsView.use(({ openRuns }) => openRuns);
  const { data: runs, error } = useApi('runs', { trace: trace.path });
  const summaries = useQueries({
    queries: [...open].map((entity) => apiQuery('runSummary', { trace: trace.path, entity })),
  });
  if (!runs) return <p className="empty">{error?.message ?? 'Reading the runs…'}</p>;
  if (runs.length === 0) return <p className="empty">The captures hold no {trace.noun('group')}.</p>;

  const rows = runs.flatMap((run): TreeRow[] => {
    const { entity, name } = run;
    const summary = summaries.find(({ data }) => data?.entity === entity)?.data;
    const toggle = () => runsView.set({ openRuns: open.symmetricDifference(new Set([entity])) });
    const row: TreeRow = {
      key: entity,
      entity,
      depth: 1,
      fold: { open: open.has(entity), toggle },
      title: (
        <Clipped
          text={name}
          hint={[name, run.application, counted(run.nodes, trace.noun('node'))].filter(Boolean).join('\n')}
        />
      ),
      cells: () => <RunCells run={run} />,
      pick: () => selectAndReveal(entity),
    };
    return summary ? [row, ...lifecycleRows(summary), ...launchRows(summary)] : [row];
  });
  const counting = `${capitalised(trace.vocabulary.items)} counted within this trace`;
  const head = (
    <>
      <span>{capitalised(trace.noun('group'))}</span>
      <span>State</span>
      <span data-numeric>First seen</span>
      <span data-numeric>For</span>
      <span />
      {TOTALS.map((total) => (
        <span key={total} data-numeric title={counting}>
          {capitalised(total)}
        </span>
      ))}
      <span data-numeric>Restarts</span>
    </>
  );
  return <TreeTable label="Runs" className="runs" head={head} rows={rows} />;
}

/** A job that never changed its state has said all in its own row. */
function lifecycleRows({ entity, lifecycle }: RunSummary): TreeRow[] {
  return (lifecycle.length > 1 ? lifecycle : []).map(({ time, state }, index) => ({
    key: `${entity} ${time}`,
    entity,
    depth: 2,
    title: <Clipped muted text={index === 0 ? 'First seen as' : state === null ? 'Left the captures' : 'Became'} />,
    cells: () => (
      <>
        <span>{state ?? 'gone'}</span>
        <Time of="At" time={time} />
      </>
    ),
    pick: () => showAt(entity, time),
  }));
}

/** Nodes that were launched again, or ended before their job, come first. */
function launchRows({ launches, end }: RunSummary): TreeRow[] {
  const endedEarly = (launch: Launch) => launch.end !== null && (end === null || launch.end < end);
  const nodes = [...Map.groupBy(launches, ({ entity }) => entity).values()];
  return nodes
    .sort((one, other) => other.filter(endedEarly).length - one.filter(endedEarly).length)
    .flatMap((ofNode) =>
      ofNode.map((launch): TreeRow => {
        const { entity, name, number, id, host, state, ending, totals } = launch;
        const process = [id && `process ${id}`, host].filter(Boolean).join(' on ');
        return {
          key: `${entity} launch ${number}`,
          entity,
          depth: 2,
          title: (
            <span className="clip" title={`${name}\n${process}`}>
              {name}{' '}
              <span className="muted">
                {ofNode.length > 1 && `launch ${number}`}
                <span className="launch-host">{process && `${ofNode.length > 1 ? ', ' : ''}${process}`}</span>
              </span>
            </span>
          ),
          cells: () => (
            <>
              <span className="inked" data-level={endedEarly(launch) ? 'error' : 'ok'}>
                <Clipped text={ending ?? state ?? ''} />
              </span>
              <Stretch of={launch} spans={[{ ...launch, level: 'ok' }]} />
              <Counts totals={totals} />
            </>
          ),
          pick: () => showAt(entity, launch.end ?? launch.start),
        };
      }),
    );
}

function RunCells({ run }: { run: Run }) {
  const trace = useTrace();
  const { entity, lifecycle, restarts } = run;
  const { data: summary } = useApi('runSummary', { trace: trace.path, entity });
  const state = lifecycle.findLast((step) => step.state !== null)?.state ?? undefined;
  const hasFailed = own(own(trace.vocabulary.kinds, trace.entry(entity)?.kind)?.states, state) === 'failed';
  const submitted = run.submitted === null ? '' : `\nSubmitted ${dateAndTime(run.submitted)}`;
  return (
    <>
      <span className={hasFailed ? 'inked' : undefined} data-level="error">
        <Clipped text={outcomeOf(run)} hint={outcomeOf(run) + submitted} />
      </span>
      <Stretch of={run} spans={trace.overview.lanes.find((lane) => lane.entity === entity)?.spans ?? []} />
      <Counts totals={summary?.totals} />
      <NumberCell of="Restarts">
        {restarts > 0 ? <b>{exact(restarts)}</b> : <span className="muted">0</span>}
      </NumberCell>
    </>
  );
}

function Time({ of, time }: { of: string; time: Millis }) {
  return (
    <NumberCell of={of} hint={dateAndTime(time)}>
      {clockTime(time)}
    </NumberCell>
  );
}

type Span = { start: Millis; end: Millis | null; level: Level };

function Stretch({ of: { start, end, beganEarlier }, spans }: { of: Run | Launch; spans: Span[] }) {
  const { overview } = useTrace();
  const cursor = useSession((state) => state.cursor.time);
  const share = (time: Millis) => (100 * (time - overview.start)) / (overview.end - overview.start || 1);
  const isCut = beganEarlier || end === null;
  return (
    <>
      <Time of="First seen" time={start} />
      <NumberCell of="For" hint={isCut ? 'It reaches beyond this trace' : undefined}>
        {isCut && <span className="muted">≥</span>}
        {duration((end ?? overview.end) - start)}
      </NumberCell>
      <span className="lifespan" aria-hidden="true">
        {spans.map((span) => (
          <i
            key={span.start}
            data-level={span.level}
            style={{ left: `${share(span.start)}%`, right: `${100 - share(span.end ?? overview.end)}%` }}
          />
        ))}
        <b style={{ left: `${share(cursor)}%` }} />
      </span>
    </>
  );
}

function Counts({ totals }: { totals: Totals | undefined }) {
  return TOTALS.map((total) => {
    const count = totals?.[total];
    const hint = count === null ? 'No counter gave a fresh value' : count === undefined ? undefined : exact(count);
    return (
      <NumberCell key={total} of={capitalised(total)} hint={hint}>
        <span className={!count ? 'muted' : total === 'dropped' ? 'inked' : undefined} data-level="error">
          {count === undefined ? '…' : count === null ? '–' : compact(count)}
        </span>
      </NumberCell>
    );
  });
}

export const RUNS_PANEL = dockPanel({
  id: 'runs',
  title: 'Runs',
  keys: ['5'],
  View: Runs,
  when: ({ trace }) => hasRole(trace.vocabulary, 'group'),
});

function Runs() {
  return kindWithRole(useTrace().vocabulary, 'group').runsRepeatedly ? <RepeatedRunsPanel /> : <RunsPanel />;
}
