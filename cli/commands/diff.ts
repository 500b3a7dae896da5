import type { Command } from '@commander-js/extra-typings';
import type { Trace } from '../../engine/index/trace.ts';
import type { Comparison, Difference, Moment } from '../../shared/api/review.ts';
import { fieldOf, healthChangeOf, relativeChange, valuesOf } from '../../shared/api/review-words.ts';
import { counted, formatCount } from '../../shared/text/numbers.ts';
import { dateAndTime } from '../../shared/text/time.ts';
import { jsonOption, timeIn, timeText, withTrace } from '../terminal/options.ts';
import { printJson, printLines, table } from '../terminal/output.ts';

const CHANGES_SHOWN = 4;

export function addDiffCommand(program: Command): void {
  program
    .command('diff')
    .description('show what differs between two moments, or between two runs')
    .argument('<trace>')
    .option('--from <time>', 'the first moment; by default the start, or with --other the end', timeText)
    .option('--to <time>', 'the second moment, in the other trace if there is one', timeText, 'end')
    .option('--other <trace>', 'another run, matched by application and operator names')
    .option('--all', `list every change, not only the ${CHANGES_SHOWN} most telling of each entity`)
    .addOption(jsonOption())
    .action((path, { from, to, other, all, json }) =>
      withTrace(path, undefined, async (first) => {
        const { compare } = await import('../../engine/queries/compare/compare.ts');
        const against = (second: Trace) => {
          const start = timeIn(first, from ?? (other === undefined ? 'start' : 'end'));
          const comparison = compare(first, start, second, timeIn(second, to));
          return json ? printJson(comparison) : printLines(describe(comparison, all ? undefined : CHANGES_SHOWN));
        };
        return other === undefined ? against(first) : withTrace(other, undefined, against);
      }),
    );
}

function describe({ before, after, differences, alike, notCompared }: Comparison, most?: number): string[] {
  const when = ({ trace, time }: Moment) => `${before.trace === after.trace ? '' : `${trace} at `}${dateAndTime(time)}`;
  const verdict =
    differences.length === 0
      ? 'Nothing differs beyond noise.'
      : `${counted(differences.length, 'difference')}; ${formatCount(alike)} alike.`;
  return [
    `${when(before)} → ${when(after)} UTC`,
    verdict,
    ...notCompared.map((kind) => `Not compared: only one side has a ${kind} capture.`),
    ...differences.flatMap((difference) => describeDifference(difference, most)),
  ];
}

function describeDifference(difference: Difference, most?: number): string[] {
  const { entity, name, cause, changes } = difference;
  const headline = [healthChangeOf(difference), cause && `cause of an incident: ${cause}`].filter(Boolean).join('; ');
  const rows = changes
    .slice(0, most)
    .map((change) => [
      fieldOf(change),
      `${valuesOf(change).join(' → ')} ${change.type === 'rate' ? relativeChange(change) : ''}`,
      change.entity === entity ? '' : change.name,
    ]);
  const more = changes.length - rows.length;
  return [
    '',
    `${name}${headline && `: ${headline}`}  [${entity}]`,
    ...table(rows, '  '),
    ...(more > 0 ? [`  and ${more} more`] : []),
  ];
}
