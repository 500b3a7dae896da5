import type { Millis } from '../../../shared/model/snapshot.ts';
import { epochMillis } from './prometheus.ts';

const DATE = String.raw`(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)`;
const CLOCK = String.raw`(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(\.\d{3}(?!\d))?)?`;
const CALENDAR_TIME = new RegExp(
  String.raw`(?<!\d)${DATE}(?:[-_T /\\]| at )?${CLOCK}(Z|(?<=:\d\d|T\d{6})[+-][01]\d:?[0-5]\d|\+[01]\d[-_:]?[0-5]\d)?(?!\d)`,
  'gi',
);
/** Seconds or milliseconds, from 2001 to 2033. */
const EPOCH_TIME = /(?<!\d)1\d{9}(?:\.?\d{3})?(?!\d)/g;

const NUMBERED =
  /(?<![a-z\d])(?:broker|kafka|node|server|stream|b)(?:[-_ ]?id)?[-_= ]?(\d{1,9})(?![a-z\d]|\.\d|-\d\d-\d\d(?!\d))/gi;
const SAYS_NOTHING =
  /^(scrapes?|jmx|jolokia|metrics|prom(etheus)?|kafka|broker|exporter|snapshots?|captures?|txt|json|log|gz|t)$/i;

/** The times in a file's name and in its folder's, which may be a clock time under a folder for the date. */
export function timesIn(path: string): { ofFile?: Millis; ofFolder?: Millis } {
  const [file = '', folder = '', above = ''] = path.split(/[/\\]/).reverse();
  return { ofFile: timeIn(file), ofFolder: timeIn(/^[\d:.-]{4,8}$/.test(folder) ? `${above}/${folder}` : folder) };
}

/** The last, if there are several. Without a zone it is UTC. */
export function timeIn(path: string): Millis | undefined {
  const calendar = [...path.matchAll(CALENDAR_TIME)].map((match) => {
    const [, year, month, day, hour, minute, second = '00', fraction = '', zone = 'Z'] = match;
    const offset = zone.toUpperCase().replace(/(\d\d)\D?(\d\d)/, '$1:$2');
    return {
      at: match.index,
      time: Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}${fraction}${offset}`),
    };
  });
  const epoch = [...path.matchAll(EPOCH_TIME)].map((match) => ({
    at: match.index,
    time: epochMillis(Number(match[0]))!,
  }));
  return [...calendar, ...epoch]
    .filter(({ time }) => !Number.isNaN(time))
    .sort((a, b) => a.at - b.at)
    .at(-1)?.time;
}

/** The 3 of `broker-3`, `kafka03.example.com` or `b-3.cluster`. */
export function numberIn(name: string): string | undefined {
  const digits = [...name.matchAll(NUMBERED)].at(-1)?.[1];
  return digits && `${Number(digits)}`;
}

/** What a file's name, or else its folder's, says of the broker: a number, or some words, which may be none. */
export function brokerIn(path: string): { id: string } | { words: string } {
  const untimed = path.replace(CALENDAR_TIME, (time) => (/[/\\]/.test(time) ? '#/#' : '#')).replace(EPOCH_TIME, '#');
  const [file = '', folder = ''] = untimed.split(/[/\\]/).reverse();
  const id = numberIn(file) ?? numberIn(folder);
  if (id !== undefined) return { id };
  // In a name without a time, a last number counts the scrapes.
  const stem =
    file.includes('#') || /\d\.\d/.test(file)
      ? file
      : file.replace(/(^|[-_ (]|scrape|snapshot|\bt)\d+\)?(?=\.|$)/i, '$1');
  return { words: wordsOf(stem) || wordsOf(folder.includes('#') ? '' : folder) };
}

function wordsOf(name: string): string {
  const words = name.split(/[-_ #,()]+|\.(?!\d)/);
  return words.filter((word) => word && !SAYS_NOTHING.test(word)).join('-');
}
