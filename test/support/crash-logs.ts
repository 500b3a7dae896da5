// A trace of a crash, to which tests add logs.
import { copyFileSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { Trace } from '../../engine/index/trace.ts';
import { logEntries } from '../../engine/queries/logs/entries.ts';
import { askWhy } from '../../engine/queries/overview/answers.ts';
import { workspace } from './command.ts';
import { importCrash, traced, writeFiles } from './logs.ts';

export const at = (time) => Date.parse(`2026-03-12T${time}Z`);
export const PE = 'job:1/pe:2';

/** Once for a file of tests. */
export async function crashForLogs() {
  const scratch = mkdtempSync(join(tmpdir(), 'headwater-logs-'));
  afterAll(() => rmSync(scratch, { recursive: true }));
  const crash = await importCrash(scratch);
  return { crash, withLogs: (...lots) => addLogs(crash, lots) };
}

/** To a copy of the trace, a lot at a time. */
async function addLogs(crash, lots) {
  const { path } = workspace();
  copyFileSync(crash, path('t'));
  const reports = [];
  for (const [index, { logZone, modified, ...files }] of lots.entries()) {
    const inputs = [writeFiles(path(`logs${index}`), Object.entries(files))];
    if (modified) for (const name of Object.keys(files)) utimesSync(join(inputs[0], name), 0, modified / 1000);
    reports.push(await importCaptures({ inputs, output: path('t'), mode: 'append', logZone }));
  }
  const trace = new Trace(path('t'));
  onTestFinished(() => trace[Symbol.dispose]());
  const entries = (selection = {}) => [...logEntries(trace, selection)];
  return { trace, path, report: reports.at(-1), entries, cause: askWhy(trace, 'job:1/pe:3', at('14:02:00')).causes[0] };
}

export const JAVA = ['java.lang.IllegalStateException: no customer', '\tat com.x.LookUp.run(LookUp.java:9)'];
export const CAUSED = [
  'Caused by: java.sql.SQLException: connection refused',
  '\tat com.x.Pool.get(Pool.java:3)',
  '\t... 4 more',
];
export const stack = (time, lines = [...JAVA, ...CAUSED]) => lines.map((line) => traced(time, 'ERROR', line)).join('');
export const banner = (time, name) =>
  `12 Mar 2026 ${time} =========  SIGNAL ${name}     ========\n00400000-00401000 r-xp 0 fd:00 1 /bin/pec\n`;
export const TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    x[k]\nKeyError: 7\n';
