import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { listSamples } from '../../engine/samples.ts';
import { openTraceFile } from '../../engine/store/trace-file.ts';
import { UserError } from '../../shared/text/errors.ts';

/** Loaded on demand, since the server's libraries would slow every other command's start. */
const viewer = () => import('../terminal/viewer.ts');

export function addViewCommands(program: Command): void {
  program
    .command('open')
    .description('open a trace or captures in the desktop window, or else in the browser')
    .argument('[inputs...]', 'a trace, or captures to import')
    .action(async (inputs) => (await viewer()).openViewer(inputs.map(existing)));

  program
    .command('serve')
    .description('serve the debugger on loopback, and print its URL')
    .argument('[trace]')
    .option('--port <number>', 'by default any free one', port)
    .action(async (trace, options) => {
      if (trace) openTraceFile(trace).close();
      await (await viewer()).serve(trace ? [resolve(trace)] : [], options);
    });

  program
    .command('demo')
    .description('open a simulated incident')
    .option('--live', 'attach to a simulated instance instead, and inject faults into it')
    .action(async ({ live }) => (await viewer()).openViewer(live ? 'live demo' : [listSamples()[0]!.path]));
}

function existing(path: string): string {
  if (!existsSync(path)) throw new UserError(`${path} does not exist.`);
  return resolve(path);
}

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('A port is a number up to 65535.');
  return Number(text);
}
