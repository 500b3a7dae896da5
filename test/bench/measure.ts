import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

export const BIN = resolve(import.meta.dirname, '../../bin/headwater.js');

const TELL_PEAK = 'process.on("exit", () => console.error("peak", String(process.resourceUsage().maxRSS)))';
/** Makes a Node process say on stderr how much memory it took at most; `peakIn` reads that, in MB. */
export const MEASURED = ['--import', `data:text/javascript,${encodeURIComponent(TELL_PEAK)}`];
export const peakIn = (stderr) => Math.round([...stderr.matchAll(/peak (\d+)/g)].at(-1)[1] / 1024);

export function timed(program, words, { status = 0 } = {}) {
  const began = performance.now();
  const result = spawnSync(program, words, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (result.error || result.status !== status) throw new Error(`${program} failed: ${result.error ?? result.stderr}`);
  return { seconds: (performance.now() - began) / 1000, stderr: result.stderr };
}

/** With a `cap` in MB, the kernel refuses the process more writable memory than that. */
export function headwater(words, { status = 0, cap = 0 } = {}) {
  const command = [process.execPath, ...MEASURED, BIN, ...words];
  const [program, ...rest] = cap > 0 ? ['prlimit', `--data=${cap * 2 ** 20}`, ...command] : command;
  const { seconds, stderr } = timed(program, rest, { status });
  return { seconds, stderr, peak: peakIn(stderr) };
}

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

export const tell = (measure, figure) => console.log(`${measure.padEnd(46)} ${figure}`);
