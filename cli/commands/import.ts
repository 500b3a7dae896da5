import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { messageOf } from '../../shared/text/errors.ts';
import { counted } from '../../shared/text/numbers.ts';
import { DAY, type Millis, parseDuration, parseTime } from '../../shared/text/time.ts';
import { jsonOption, thresholdOption } from '../terminal/options.ts';
import { printJson, printLines, progressReporter, warn } from '../terminal/output.ts';
import { stopSignal } from '../terminal/signals.ts';
import { askForPassword } from './record.ts';

export function addImportCommand(program: Command): void {
  program
    .command('import')
    .description('turn captures, logs or history from Prometheus into one trace')
    .argument('[inputs...]', 'files, folders, archives, or - for standard input')
    .requiredOption('-o, --output <trace>', 'the trace to write')
    .addOption(new Option('--append', 'add to the trace if it exists').conflicts('force'))
    .option('--force', 'replace the trace if it exists')
    .option('--log-zone <zone>', 'of stamps in logs that name none, such as +02:00 or Europe/Berlin')
    .addOption(thresholdOption())
    .addOption(jsonOption())
    .optionsGroup('History from Prometheus:')
    .option('--prometheus <url>', 'the server, with its path if it has one')
    .option('--from <time>', 'ISO 8601, epoch seconds, a clock time in UTC, or how long ago, as in 12h', pastTime)
    .option('--to <time>', 'the same (default: now)', pastTime)
    .option('--match <matchers>', 'only series with these labels, as in \'instancename="prod"\'', several)
    .option('--system <name>', 'streams, flink or kafka, if it holds several')
    .option('--edges <url or file>', 'a Flink cluster or job archive, from which to take the edges')
    .option('--edges-user <name>', 'for that cluster; its password is in HEADWATER_EDGES_PASSWORD')
    .option('--tenant <id>', 'for Mimir: sent as X-Scope-OrgID')
    .option('-U, --user <name>', 'the user to log in as; the password is asked for, or is in HEADWATER_PASSWORD')
    .option('--ca <file>', 'the certificate of a private authority')
    .action(async (inputs, options, command) => {
      const { output, append, force, logZone, set, json, edges, edgesUser, prometheus: url, ...history } = options;
      const { from, to = Date.now(), ca: caFile, ...rest } = history;
      // An authority may also be that of the cluster which gives the edges.
      const stray = Object.keys(history).find((name) => !(edges && name === 'ca'));
      if (!url && inputs.length === 0) command.error('error: name what to import: files, or --prometheus');
      if (!url && stray) command.error(`error: --${stray} goes with --prometheus`);
      if (url && from === undefined) command.error('error: --prometheus needs --from');
      if (edgesUser && !edges) command.error('error: --edges-user goes with --edges');
      const credentials = { password: url && (await askForPassword(rest.user)) };
      // Left alone, V8 sets 128 MB aside for young objects in each thread. The first flag is for the analysis's.
      setFlagsFromString('--min-semi-space-size=16');
      setFlagsFromString('--semi-space-growth-factor=1');
      const { importCaptures } = await import('../../engine/import/import.ts');
      const report = await (async () => {
        using onProgress = progressReporter();
        return await importCaptures({
          inputs,
          prometheus: url ? { ...rest, url, from: from!, to, caFile, credentials } : undefined,
          edges: edges ? { path: edges, user: edgesUser, caFile } : undefined,
          output,
          mode: append ? 'append' : force ? 'force' : undefined,
          thresholds: set,
          logZone,
          signal: stopSignal(),
          onProgress,
          onSkipped: ({ file, line, reason }) =>
            warn(`Skipped ${file}${line === null ? '' : `, line ${line}`}: ${reason}.`),
        });
      })();
      const { imported, logs, duplicates, unrelated, skipped, remarks } = report;
      for (const remark of remarks) warn(remark);
      if (duplicates > 0) warn(`Left out ${counted(duplicates, 'duplicate')}.`);
      if (unrelated > 0) warn(`Passed over ${counted(unrelated, 'unrelated file')}.`);
      const lost = skipped.length > 0 ? `; skipped ${skipped.length} that could not be read` : '';
      const parts = [imported > 0 || !logs ? counted(imported, 'snapshot') : [], logs ? counted(logs, 'log') : []];
      if (json) await printJson(report);
      else if (!imported && !logs && !lost) await printLines([`Added no snapshot to ${output}.`]);
      else await printLines([`Imported ${parts.flat().join(' and ')} into ${output}${lost}.`]);
    });
}

const several = (text: string, earlier: string[] = []) => [...earlier, text];

/** A clock time is that of the last 24 hours. */
function pastTime(text: string): Millis {
  const now = Date.now();
  try {
    if (text === 'now') return now;
    if (/^-?[\d.]+\s*[a-z]+$/.test(text)) return now - parseDuration(text.replace('-', ''));
    return parseTime(text, { start: now - DAY + 1, end: now });
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
