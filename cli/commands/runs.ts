import type { Command } from '@commander-js/extra-typings';
import type { Trace } from '../../engine/index/trace.ts';
import { resolveGroup } from '../../engine/queries/entities/resolve.ts';
import type { Launch, Run, RunSummary, Totals } from '../../shared/api/review.ts';
import { outcomeOf } from '../../shared/api/review-words.ts';
import { kindWithRole, type Role } from '../../shared/model/vocabulary.ts';
import { formatCount } from '../../shared/text/numbers.ts';
import { capitalised } from '../../shared/text/strings.ts';
import { clockTime, dateAndTime, duration, isoTime } from '../../shared/text/time.ts';
import { jsonOption, withTrace } from '../terminal/options.ts';
import { printJson, printLines, table } from '../terminal/output.ts';

export function addRunsCommand(program: Command): void {
  program
    .command('runs')
    .description('list the runs of each job or pipeline with what passed through, or those of one in detail')
    .argument('<trace>')
    .argument('[job]', 'a name or an id')
    .addOption(jsonOption())
    .action((path, job, { json }) =>
      withTrace(path, undefined, async (trace) => {
        const { runSummaries } = await import('../../engine/queries/runs/runs.ts');
        const runs = runSummaries(trace, job && resolveGroup(trace, job));
        if (json) return printJson(runs.map((run) => ({ ...run, submitted: run.submitted && isoTime(run.submitted) })));
        const describeAll = kindWithRole(trace.vocabulary, 'group').runsRepeatedly ? describeRepeated : describe;
        return printLines(runs.length === 0 ? ['No runs.'] : describeAll(trace, runs, job !== undefined));
      }),
    );
}

function describe(trace: Trace, runs: RunSummary[], inDetail: boolean): string[] {
  const { vocabulary } = trace;
  const last = trace.extent().end;
  const heading = (role: Role) => capitalised(kindWithRole(vocabulary, role).noun);
  const columns = ['First seen (UTC)', 'For', 'In', 'Out', 'Dropped'];
  const cells = ({ start, end, beganEarlier, totals }: (Run | Launch) & { totals: Totals }) => [
    dateAndTime(start),
    `${beganEarlier || end === null ? '≥ ' : ''}${duration((end ?? last) - start)}`,
    ...[totals.in, totals.out, totals.dropped].map((count) => (count === null ? '-' : formatCount(count))),
  ];
  const detail = ({ submitted, lifecycle, launches }: RunSummary) => [
    '',
    ...(submitted === null ? [] : [`${dateAndTime(submitted)}  submitted`]),
    ...lifecycle.map(({ time, state }) => `${dateAndTime(time)}  ${state ?? 'gone'}`),
    '',
    ...table([
      [heading('node'), 'Launch', vocabulary.fields.launch, heading('host'), ...columns, 'State'],
      ...launches.map((launch) => [
        launch.name,
        String(launch.number),
        launch.id ?? '-',
        launch.host ?? '-',
        ...cells(launch),
        launch.ending ?? launch.state ?? '',
      ]),
    ]),
  ];
  return [
    ...table([
      [heading('group'), 'State', ...columns, 'Restarts', 'Incidents'],
      ...runs.map((run) => [run.name, outcomeOf(run), ...cells(run), String(run.restarts), String(run.incidents)]),
    ]),
    ...(inDetail ? runs.flatMap(detail) : []),
    '',
    `Totals are the ${vocabulary.items} counted within this trace.`,
  ];
}

function describeRepeated(trace: Trace, runs: RunSummary[], inDetail: boolean): string[] {
  const heading = (role: Role) => capitalised(kindWithRole(trace.vocabulary, role).noun);
  const columns = ['In', 'Out', 'Errors', 'Batches', 'ms/batch'];
  const cells = (totals: Totals) =>
    [totals.in, totals.out, totals.errors, totals.batches, totals.batchTime].map((n) =>
      n == null ? '-' : formatCount(n),
    );
  const last = trace.extent().end;
  const row = (run: RunSummary) => [
    run.name,
    String(run.number),
    outcomeOf(run),
    dateAndTime(run.start),
    `${run.beganEarlier || run.end === null ? '≥ ' : ''}${duration((run.end ?? last) - run.start)}`,
    ...cells(run.totals),
    run.error?.slice(0, 80) ?? '',
  ];
  const detail = ({ number, lifecycle, error, launches }: RunSummary) => [
    '',
    `Run ${number}: ${lifecycle.map(({ time, state }) => `${clockTime(time)} ${state ?? 'gone'}`).join(', ')}`,
    ...(error ? [`  ${error}`] : []),
    ...table(
      [
        ...(launches.length > 0 ? [[heading('node'), ...columns]] : []),
        ...launches.map(({ name, totals, ending }) => [name, ...cells(totals), ending ?? '']),
      ],
      '  ',
    ),
  ];
  return [
    ...table([[heading('group'), 'Run', 'State', 'First seen (UTC)', 'For', ...columns, 'Error'], ...runs.map(row)]),
    ...(inDetail ? runs.flatMap(detail) : []),
  ];
}
