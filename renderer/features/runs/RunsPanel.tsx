import './runs.css';
import { useQueries, useQuery } from '@tanstack/react-query';
import { type GroupRun, type RunSummary, statesOf, type Totals, totalsShown } from '../../../shared/api/runs.ts';
import type { Run } from '../../../shared/model/runs.ts';
import type { HealthSpan } from '../../../shared/model/scene.ts';
import { hasRole } from '../../../shared/model/vocabulary.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { duration, type Millis } from '../../../shared/text/time.ts';
import { apiQuery } from '../../api/queries.ts';
import { useTraceQuery } from '../../session/queries.ts';
import { selectAndReveal, showAt } from '../../session/questions.ts';
import { sessionState, slice, useSession, useTrace } from '../../session/session.ts';
import { dateAndTime, timeWithin } from '../../session/times.ts';
import { compact, exact } from '../../ui/format.ts';
import { Clipped, Pending } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { NumberCell, type TreeRow, TreeTable } from '../../widgets/TreeTable.tsx';

export const RUNS_PANEL = dockPanel({
  id: 'runs',
  title: 'Runs',
  keys: ['5'],
  View: RunsPanel,
  when: ({ trace }) => hasRole(trace.vocabulary, 'group'),
});

const runsView = slice('runs', () => ({ open: new Set() as ReadonlySet<string> }));

const idOf = ({ entity, number }: Run) => `${entity} ${number}`;

/** Each group's runs, the latest first. Under each are its lifecycle and the runs of its nodes. */
function RunsPanel() {
  const trace = useTrace();
  const { open } = runsView.use();
  const { data: runs, error } = useTraceQuery('runs', {});
  const summaries = useQueries({
    queries: (runs ?? [])
      .filter((run) => open.has(idOf(run)))
      .map(({ entity, number }) => apiQuery('runSummary', { trace: trace.path, entity, number })),
  });
  if (!runs) return <Pending error={error} />;
  if (runs.length === 0) return <p className="empty">The captures show no run of a {trace.noun('group')}.</p>;

  const showsRestarts = runs.some(({ restarts }) => restarts > 0);
  const rows = [...Map.groupBy(runs, ({ entity }) => entity).values()].flatMap((ofGroup) =>
    ofGroup.toReversed().flatMap((run): TreeRow[] => {
      const [key, { entity, name, number, application, nodes }] = [idOf(run), run];
      const summary = summaries.find(({ data }) => data && idOf(data) === key)?.data;
      const row: TreeRow = {
        key,
        entity,
        depth: 1,
        fold: { open: open.has(key), toggle: () => runsView.set({ open: open.symmetricDifference(new Set([key])) }) },
        title: (
          <>
            <Clipped
              text={name}
              hint={[name, application, counted(nodes, trace.noun('node'))].filter(Boolean).join('\n')}
            />
            {ofGroup.length > 1 && <span className="muted">run {number}</span>}
          </>
        ),
        cells: () => <GroupCells run={run} showsRestarts={showsRestarts} />,
        pick: () => showRun(run),
      };
      return summary ? [row, ...lifecycleRows(summary), ...nodeRows(summary)] : [row];
    }),
  );
  const totals = [...totalsShown(trace.vocabulary).map(({ title }) => title), ...(showsRestarts ? ['Restarts'] : [])];
  const timeWidth = 7.2 * timeWithin(trace.overview, trace.overview.end).length;
  const head = (
    <>
      <span>{capitalised(trace.noun('group'))}</span>
      <span>State</span>
      <span data-numeric>First seen</span>
      <span data-numeric>For</span>
      <span />
      {totals.map((title) => (
        <span key={title} data-numeric title="Counted within this trace">
          {title}
        </span>
      ))}
    </>
  );
  const columns = `minmax(0, 2.6fr) minmax(0, 2fr) ${timeWidth}px 80px minmax(0, 1fr) ${totals.map((title) => `${Math.max(42, 6.5 * title.length)}px`).join(' ')}`;
  return <TreeTable label="Runs" className="runs" columns={columns} head={head} rows={rows} />;
}

/** The cursor stays if it is within the run, and else goes to the run's last state. */
function showRun({ entity, start, end, lifecycle }: Run): void {
  const { time } = sessionState().cursor;
  if (start <= time && time < (end ?? Infinity)) selectAndReveal(entity);
  else showAt(entity, lifecycle.findLast(({ state }) => state !== null)?.time ?? start);
}

/** A group that never changed its state has said all in its own row. */
function lifecycleRows(run: Run): TreeRow[] {
  const { entity, lifecycle } = run;
  return (lifecycle.length > 1 ? lifecycle : []).map(({ time, state }, index) => ({
    key: `${idOf(run)} at ${time}`,
    entity,
    depth: 2,
    title: (
      <Clipped
        className="muted"
        text={index === 0 ? 'First seen as' : state === null ? 'Left the captures' : 'Became'}
      />
    ),
    cells: () => (
      <>
        <span>{state ?? 'gone'}</span>
        <Time of="At" time={time} />
      </>
    ),
    pick: () => showAt(entity, time),
  }));
}

/** Nodes that failed, or ended before their group, come first. */
function nodeRows(group: RunSummary): TreeRow[] {
  const isNews = ({ end, outcome }: Run) => outcome === 'failed' || (end ?? Infinity) < (group.end ?? Infinity);
  return [...Map.groupBy(group.launches, ({ entity }) => entity).values()]
    .sort((one, other) => other.filter(isNews).length - one.filter(isNews).length)
    .flatMap((ofNode) =>
      ofNode.map((run): TreeRow => {
        const { entity, name, number, id, host, state, ending, outcome, totals } = run;
        const where = [id && `process ${id}`, host].filter(Boolean).join(' on ');
        return {
          key: `${idOf(group)} ${idOf(run)}`,
          entity,
          depth: 2,
          title: (
            <span className="clip" title={`${name}\n${where}`}>
              {name}{' '}
              <span className="muted">
                {ofNode.length > 1 && `run ${number}`} <span className="run-host">{where}</span>
              </span>
            </span>
          ),
          cells: () => (
            <>
              <span className="inked" data-level={outcome === 'failed' ? 'error' : 'ok'}>
                <Clipped text={ending ?? state ?? ''} />
              </span>
              <Lifetime of={run} spans={[{ ...run, level: 'ok' }]} />
              <Counts totals={totals} />
            </>
          ),
          pick: () => showAt(entity, run.end ?? run.start),
        };
      }),
    );
}

function GroupCells({ run, showsRestarts }: { run: GroupRun; showsRestarts: boolean }) {
  const { path, overview } = useTrace();
  const { entity, number, start, end, outcome, error, submitted, restarts } = run;
  const { data: summary } = useQuery(apiQuery('runSummary', { trace: path, entity, number }));
  const spans = (overview.lanes.find((lane) => lane.entity === entity)?.spans ?? [])
    .map((span) => ({
      ...span,
      start: Math.max(span.start, start),
      end: Math.min(span.end ?? overview.end, end ?? overview.end),
    }))
    .filter((span) => span.start < span.end);
  const hint = [statesOf(run), error, submitted !== null && `Submitted ${dateAndTime(submitted)}`];
  return (
    <>
      <span title={hint.filter(Boolean).join('\n')}>
        <span className={outcome === 'failed' ? 'inked' : undefined} data-level="error">
          {statesOf(run)}
        </span>
        <span className="clip muted">{error}</span>
      </span>
      <Lifetime of={run} spans={spans} />
      <Counts totals={summary?.totals} isPartial={summary?.isPartial} />
      {showsRestarts && (
        <NumberCell of="Restarts">
          {restarts > 0 ? <b>{exact(restarts)}</b> : <span className="muted">0</span>}
        </NumberCell>
      )}
    </>
  );
}

function Time({ of, time }: { of: string; time: Millis }) {
  return (
    <NumberCell of={of} hint={dateAndTime(time)}>
      {timeWithin(useTrace().overview, time)}
    </NumberCell>
  );
}

function Lifetime({ of: { start, end, beganEarlier }, spans }: { of: Run; spans: HealthSpan[] }) {
  const { overview } = useTrace();
  const cursor = useSession((state) => state.cursor.time);
  const share = (time: Millis) => (100 * (time - overview.start)) / (overview.end - overview.start || 1);
  const isCut = beganEarlier || end === null;
  return (
    <>
      <Time of="First seen" time={start} />
      {start === end ? (
        <NumberCell of="For" hint="It was over when first seen">
          <span className="muted">–</span>
        </NumberCell>
      ) : (
        <NumberCell of="For" hint={isCut ? 'It reaches beyond this trace' : undefined}>
          {isCut && <span className="muted">≥</span>}
          {duration((end ?? overview.end) - start)}
        </NumberCell>
      )}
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

function Counts({ totals, isPartial }: { totals: Totals | undefined; isPartial?: boolean }) {
  return totalsShown(useTrace().vocabulary).map(({ key, title }) => {
    const count = totals?.[key];
    const hint = count === null ? 'No counter gave a fresh value' : count === undefined ? undefined : exact(count);
    return (
      <NumberCell key={key} of={title} hint={hint}>
        <span
          className={!count ? 'muted' : key === 'dropped' || key === 'errors' ? 'inked' : undefined}
          data-level="error"
        >
          {count === undefined ? '…' : count === null ? '–' : `${isPartial ? '≥ ' : ''}${compact(count)}`}
        </span>
      </NumberCell>
    );
  });
}
