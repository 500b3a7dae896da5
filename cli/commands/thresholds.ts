import type { Command } from '@commander-js/extra-typings';
import { storedThresholds } from '../../engine/index/schema.ts';
import { takeLease } from '../../engine/store/lease.ts';
import { THRESHOLDS, type Thresholds, withDefaults } from '../../shared/analysis/signals/thresholds.ts';
import { jsonOption, thresholdOption, withTrace } from '../terminal/options.ts';
import { printJson, printLines, progressReporter, table } from '../terminal/output.ts';

export function addThresholdsCommand(program: Command): void {
  const command = program
    .command('thresholds')
    .description('list the thresholds of the analysis, or change them for one trace')
    .argument('[trace]')
    .addOption(thresholdOption())
    .option('--reset', 'go back to the defaults')
    .addOption(jsonOption());
  command.action((path, { set, reset, json }) => {
    if (path === undefined) return set || reset ? command.error('error: name the trace to change') : print({}, json);
    return withTrace(path, undefined, (trace) => {
      if (set || reset) {
        using _lease = takeLease(path);
        using onProgress = progressReporter();
        trace.reindex({ ...(reset ? {} : storedThresholds(trace.db)), ...set }, 'main', onProgress);
      }
      return print(storedThresholds(trace.db), json);
    });
  });
}

function print(changed: Partial<Thresholds>, json = false): Promise<void> {
  const values = withDefaults(changed);
  const all = Object.entries(THRESHOLDS).map(([name, { value, reason }]) => ({
    name,
    value: values[name as keyof Thresholds],
    default: value,
    reason,
  }));
  if (json) return printJson(all);
  const changedFrom = (row: (typeof all)[number]) => (row.value === row.default ? '' : ` (default ${row.default})`);
  return printLines(table(all.map((row) => [row.name, row.value + changedFrom(row), row.reason])));
}
