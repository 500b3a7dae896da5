import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { Trace } from '../../engine/index/trace.ts';
import { paceOf } from '../../engine/queries/overview/pace.ts';
import { readStatus } from '../../engine/store/annotations.ts';
import { explainDamage } from '../../engine/store/trace-file.ts';
import { inOneView } from '../../engine/store/transaction.ts';
import { THRESHOLDS, type Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import { cutOffNotice } from '../../shared/api/live.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { dateAndTime, isoTime, type Millis, parseDuration, parseTime } from '../../shared/text/time.ts';
import { progressReporter, warn } from './output.ts';

export const jsonOption = () => new Option('--json', 'print JSON, for programs');

export const thresholdOption = () =>
  new Option('--set <name=value>', 'judge by another threshold; "headwater thresholds" lists them').argParser(
    (text, earlier: Partial<Thresholds> | undefined): Partial<Thresholds> => {
      const [name = '', given = ''] = text.split('=');
      if (!Object.hasOwn(THRESHOLDS, name))
        throw new InvalidArgumentError(`Use one of ${Object.keys(THRESHOLDS).join(', ')}.`);
      const value = Number(given);
      if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('The value must be a number above 0.');
      return { ...earlier, [name]: value };
    },
  );

/** An option's text, kept as it is once `parse` has accepted it. */
export function checkedBy(parse: (text: string) => unknown): (text: string) => string {
  return (text) => {
    try {
      parse(text);
      return text;
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

/** Checks the form now. What a clock time means depends on the trace. */
export const timeText = checkedBy((text) => parseTime(text, { start: 0, end: 0 }));

export const atOption = () =>
  new Option('--at <time>', 'epoch seconds, ISO 8601, a clock time in UTC, "start" or "end"')
    .argParser(timeText)
    .default('end');

export function timeIn(trace: Trace, text: string): Millis {
  const extent = trace.extent();
  const time = parseTime(text, extent);
  const range = `The trace runs from ${isoTime(extent.start)} to ${isoTime(extent.end)}.`;
  if (time < extent.start) throw new UserError(`${isoTime(time)} is before the first snapshot. ${range}`);
  if (time > extent.end + 2 * (paceOf(trace).interval ?? 0))
    warn(`${isoTime(time)} is after the last snapshot, which is used instead. ${range}`);
  return time;
}

/** Opens a trace for one command. */
export async function withTrace(
  path: string,
  thresholds: Partial<Thresholds> | undefined,
  use: (trace: Trace) => Promise<void> | void,
) {
  const open = () => {
    using onProgress = progressReporter();
    return new Trace(path, { thresholds, onProgress });
  };
  using trace = open();
  try {
    await inOneView(trace.db, () => {
      if (readStatus(trace.db).cutOff)
        warn(`The recording is cut off. ${cutOffNotice(`${dateAndTime(trace.extent().end)} UTC`)}`);
      return use(trace);
    });
  } catch (error) {
    throw explainDamage(path, error);
  }
}

import bytes from 'bytes';

export function positive(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 86_400))
    throw new InvalidArgumentError('It must be a number above 0, and at most 86400.');
  return Number(text);
}

export function whole(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function size(text: string): number {
  const parsed = /^[\d.]+\s*[kmgt]?b$/i.test(text) ? bytes.parse(text) : null;
  if (!parsed) throw new InvalidArgumentError('Write a size such as 500MB or 2GB.');
  return parsed;
}

export function keepLength(text: string): void {
  if (parseDuration(text) === 0) throw new UserError('A recording must keep something.');
}

export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}
