import * as z from 'zod';
import { type Millis, SECOND } from '../../shared/text/time.ts';
import { parseJson, ShapeError } from './json.ts';

/** With the metric's name as `__name__`. Within one import, one series has one such object. */
export type Labels = Readonly<Record<string, string | undefined>>;
export type TakeSample = (labels: Labels, time: Millis, value: number) => void;

/** Checked in place, since a copy of each takes several times the memory. */
const LABELS = z.custom<Labels>((value) => !!value && Object.values(value).every((text) => typeof text === 'string'));
const SAMPLE = z.tuple([z.number(), z.string()]);
const SERIES = z.object({
  metric: LABELS,
  values: z.array(SAMPLE).optional(),
  value: SAMPLE.optional(),
});
const REPLY = z.object({
  status: z.literal('success'),
  data: z.object({ result: z.array(SERIES) }),
  warnings: z.array(z.string()).nullish(),
  isPartial: z.boolean().optional(),
});

const [RESULT, METRIC, VALUES] = ['"result":[', '{"metric":', ',"values":['];
const AFTER_LABELS = `}${VALUES}[`;

/** Text in which no series ends for so long is written in some other way. */
const LONGEST_SERIES = 2 ** 20;

interface Known {
  json: string;
  labels: Labels;
  /** The one that followed it last time. Replies list their series in one order, and comparing is quicker than hashing. */
  next?: Known;
}

/** One reply, which may come in any pieces. */
export interface Reply {
  add(text: string): void;
  /** Returns why samples may be missing, if the server says so. Throws a ShapeError, perhaps after some were taken. */
  end(): string | undefined;
}

/** Reads the replies of the query API. */
export class ReplyReader {
  readonly #known = new Map<string, Known>();
  readonly #texts = new Map<string | undefined, string | undefined>();

  read(text: string, take: TakeSample): string | undefined {
    const reply = this.begin(take);
    reply.add(text);
    return reply.end();
  }

  /**
   * Series that are written as Prometheus writes them are taken as they come, and only the rest is kept. JSON.parse
   * would need all of the text, and make three objects of each of millions of samples.
   */
  begin(take: TakeSample): Reply {
    let [head, rest, isCompact] = ['', '', true];
    const place: { last?: Known } = {};
    return {
      add: (text) => {
        rest += text;
        if (!isCompact) return;
        const first = head ? 0 : rest.indexOf(RESULT + METRIC) + RESULT.length;
        if (head || first >= RESULT.length) {
          head ||= rest.slice(0, first);
          rest = rest.slice(this.#readCompact(rest, first, place, take));
        }
        isCompact = rest.length < LONGEST_SERIES;
      },
      end: () => {
        const { data, warnings, isPartial } = parseJson(head + rest, REPLY);
        for (const { metric, value, values = value ? [value] : [] } of data.result) {
          const labels = this.labelsOf(JSON.stringify(metric));
          for (const [time, text] of values) take(labels, Math.round(time * SECOND), Number(text));
        }
        return warnings?.[0] ?? (isPartial ? 'some of its storage did not answer' : undefined);
      },
    };
  }

  labelsOf(json: string): Labels {
    return this.#knownBy(json).labels;
  }

  #knownBy(json: string): Known {
    let known = this.#known.get(json);
    if (!known) {
      const labels: Record<string, string | undefined> = parseJson(json, LABELS);
      // Thousands of series have each name, job and host.
      for (const [name, text] of Object.entries(labels))
        labels[name] = this.#texts.get(text) ?? this.#texts.set(text, text).get(text);
      // A copy, since a slice would keep the whole reply in memory.
      known = { json: Buffer.from(json).toString(), labels, next: undefined };
      this.#known.set(known.json, known);
    }
    return known;
  }

  /** Returns where the first series begins that it has not taken. */
  #readCompact(text: string, from: number, place: { last?: Known }, take: TakeSample): number {
    let at = from;
    while (text.startsWith(METRIC, at)) {
      const labelsEnd = text.indexOf(AFTER_LABELS, at) + 1;
      const end = labelsEnd && text.indexOf(']]', labelsEnd);
      if (end <= 0 || text[end + 2] !== '}' || end + 3 >= text.length) break;
      const json = text.slice(at + METRIC.length, labelsEnd);
      const { last } = place;
      const known = last?.next?.json === json ? last.next : this.#knownBy(json);
      if (last) last.next = known;
      place.last = known;
      for (at = labelsEnd + VALUES.length; at < end; ) {
        const open = text.indexOf('"', at);
        const close = text.indexOf('"', open + 1);
        if (open < 0 || close < 0 || close > end) throw new ShapeError('a sample in it is no time and text');
        take(known.labels, Math.round(numberIn(text, at + 1, open - 1) * SECOND), numberIn(text, open + 1, close));
        at = close + 3;
      }
      at = end + (text[end + 3] === ',' ? 4 : 3);
    }
    return at;
  }
}

const EXACT_DIGITS = 15;

function numberIn(text: string, from: number, to: number): number {
  if (to - from > EXACT_DIGITS) return Number(text.slice(from, to));
  let digits = 0;
  let scale = 0;
  for (let at = from; at < to; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      scale *= 10;
    } else if (text[at] === '.' && scale === 0) scale = 1;
    else return Number(text.slice(from, to));
  }
  return digits / (scale || 1);
}
