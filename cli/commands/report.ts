import { extname } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { writeExport } from '../../engine/export/write-export.ts';
import type { Trace } from '../../engine/index/trace.ts';
import { resolveEntity } from '../../engine/queries/entities/resolve.ts';
import { subjectIn } from '../../shared/analysis/answers/lookup.ts';
import { own } from '../../shared/model/vocabulary.ts';
import { UserError } from '../../shared/text/errors.ts';
import { dateAndTime } from '../../shared/text/time.ts';
import { withTrace } from '../terminal/options.ts';
import { stopSignal } from '../terminal/signals.ts';

const FORMATS = { '.html': 'html', '.htm': 'html', '.md': 'markdown', '.markdown': 'markdown' } as const;
const CANDIDATES_SHOWN = 20;

export function addReportCommand(program: Command): void {
  program
    .command('report')
    .description('write a post-mortem that can be read without Headwater')
    .argument('<trace>')
    .requiredOption('-o, --output <file>', 'HTML or Markdown, by its ending: .html or .md')
    .option('--incident <incident>', 'only this one: its id, or the entity at its root')
    .option('--force', 'replace the file if it exists')
    .action((path, { output, incident, force }, command) => {
      const format =
        own(FORMATS, extname(output).toLowerCase()) ?? command.error('error: the file must end in .html or .md');
      return withTrace(path, undefined, (trace) => {
        const id = incident === undefined ? undefined : findIncident(trace, incident);
        return writeExport(trace, { format, incident: id }, { path: output, force, signal: stopSignal() });
      });
    });
}

function findIncident(trace: Trace, text: string): number {
  const all = trace.incidents();
  const subject = /^\d+$/.test(text) ? undefined : subjectIn(trace, resolveEntity(trace, text));
  const found = all.filter(({ id, root }) =>
    subject ? subjectIn(trace, root.entity) === subject : id === Number(text),
  );
  if (found.length === 1) return found[0]!.id;
  const choices = (found.length > 0 ? found : all)
    .slice(0, CANDIDATES_SHOWN)
    .map(({ id, start, root }) => `\n  ${id}  ${dateAndTime(start)} UTC  ${root.name} ${root.headline}`);
  const problem = found.length > 0 ? `"${text}" is the root of several incidents.` : `There is no incident "${text}".`;
  throw new UserError(problem + (choices.length > 0 ? ` Give one of these ids:${choices.join('')}` : ''));
}
