import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from '@commander-js/extra-typings';
import { VERSION } from '../engine/version.ts';
import { UserError } from '../shared/text/errors.ts';
import { addAnalysisCommands } from './commands/analysis.ts';
import { addDiffCommand } from './commands/diff.ts';
import { addExpectCommand } from './commands/expect.ts';
import { addExportCommand } from './commands/export.ts';
import { addHistoryCommand } from './commands/history.ts';
import { addImportCommand } from './commands/import.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addLagCommand } from './commands/lag.ts';
import { addLogsCommand } from './commands/logs.ts';
import { addNoteCommand } from './commands/note.ts';
import { addRecordCommand } from './commands/record.ts';
import { addRecordsCommand } from './commands/records.ts';
import { addReportCommand } from './commands/report.ts';
import { addRisksCommand } from './commands/risks.ts';
import { addRunsCommand } from './commands/runs.ts';
import { addThresholdsCommand } from './commands/thresholds.ts';
import { addViewCommands } from './commands/view.ts';
import { warn } from './terminal/output.ts';

// With memory to spare, V8 lets garbage grow to several times what is in use before it collects.
setFlagsFromString('--heap-growing-percent=40');
// Compiling takes a core from the work, and larger units of it run no faster here.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=450');
// V8 sometimes takes what is made for each capture to be long-lived, and an import then runs a quarter slower.
setFlagsFromString('--no-allocation-site-pretenuring');

const [FAILED, WRONG_USAGE] = [1, 2];

const program = new Command('headwater')
  .description('Replays what happened in a stream-processing system, and says why.')
  .version(VERSION)
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();
for (const add of [
  addViewCommands,
  addImportCommand,
  addRecordCommand,
  addInspectCommands,
  addAnalysisCommands,
  addLogsCommand,
  addRisksCommand,
  addHistoryCommand,
  addExpectCommand,
  addNoteCommand,
  addLagCommand,
  addDiffCommand,
  addRunsCommand,
  addRecordsCommand,
  addReportCommand,
  addExportCommand,
  addThresholdsCommand,
]) {
  add(program);
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') warn(`headwater: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : FAILED);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  else {
    const isExpected = error instanceof UserError || (error instanceof Error && 'code' in error);
    warn(`headwater: ${isExpected ? error.message : ((error as Error).stack ?? error)}`);
    process.exitCode = FAILED;
  }
}
