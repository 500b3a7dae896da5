import * as z from 'zod';
import type { Credentials } from '../../shared/model/recording.ts';
import { UserError } from '../../shared/text/errors.ts';
import { HOUR, MINUTE, type Millis, SECOND } from '../../shared/text/time.ts';
import { Endpoint, parsedReply, RequestError, type RequestOptions } from './endpoint.ts';
import { type Labels, ReplyReader, type TakeSample } from './prometheus-reply.ts';
import { PUSH_TIME, type Scrape, ScrapeSorter } from './prometheus-scrapes.ts';

export interface PrometheusSettings {
  url: string;
  user?: string;
  caFile?: string;
  /** For Mimir, Cortex and their like. */
  tenant?: string;
  timeoutSeconds?: number;
}

export interface Span {
  from: Millis;
  to: Millis;
}

/** The samples after `from`, up to `to`, or why they are not to be had whole. */
export type Window = Span & Read;
type Read = { scrapes: Scrape[] } | { gap: string };

/** A little longer than the server's own limit, so that it is the one to say what took too long. */
const TIMEOUT_SECONDS = 130;
const WINDOW = { first: MINUTE, shortest: 10 * SECOND, longest: HOUR };
/** About 25 MB of JSON, which the server builds whole. */
const SAMPLES_PER_WINDOW = 400_000;
/** So that the server works on one while the reply to another is read. */
const WINDOWS_AHEAD = 2;
const MOST_FAILURES_IN_A_ROW = 12;
/** Asking for less does not help against these. */
const isRefusal = ({ status = 500 }: RequestError) => status >= 300 && status < 408 && status !== 400;

const MATCHER = /\s*([a-z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,"'{}]+))\s*(?:,|$)/giy;

/** Reads `label="value",other=~"a.*"`. Braces may be given, and quotes left out, since shells eat them. */
export function parseMatchers(given: string): string[] {
  const text = given.trim().replace(/^\{(.*)\}$/s, '$1');
  const found = [...text.matchAll(MATCHER)];
  if (found.map(([all]) => all).join('') !== text)
    throw new UserError(`${given} does not match labels. Write label="value", with commas between several.`);
  return found.map(([, label, operator, quoted, single, bare]) =>
    quoted === undefined ? label! + operator + JSON.stringify(single ?? bare) : `${label}${operator}"${quoted}"`,
  );
}

/** `names` is a regular expression. */
export const selectorOf = (names: string, matchers: string[]) =>
  `{${[`__name__=~${JSON.stringify(names)}`, ...matchers]}}`;

/** The query API of Prometheus, and of the servers that speak it. It only reads. */
export class Prometheus {
  readonly name: string;
  readonly #endpoint: Endpoint;
  readonly #options: RequestOptions;
  readonly #replies = new ReplyReader();

  constructor(settings: PrometheusSettings, given: Credentials = {}, signal = new AbortController().signal) {
    const { HEADWATER_USER, HEADWATER_PASSWORD: password, HEADWATER_TOKEN: token } = process.env;
    const { tenant, caFile, user = HEADWATER_USER, timeoutSeconds = TIMEOUT_SECONDS } = settings;
    // What is pasted is often the address of one of its pages.
    const url = settings.url.trim().replace(/\/(?:graph|query|api\/v1(?:\/\w*)?)\/?(?:\?.*)?$/, '');
    const credentials = given.password || given.token ? given : { password, token };
    this.#endpoint = new Endpoint(url, { urls: [url], user, caFile, timeoutSeconds }, credentials);
    this.name = this.#endpoint.name;
    this.#options = { signal, isRepeatable: true, headers: tenant ? { 'x-scope-orgid': tenant } : {} };
  }

  /** The series that have samples in the span, and from when to when, to within one of so many `steps`. */
  async extents(selector: string, { from, to }: Span, steps: number): Promise<Map<Labels, Span>> {
    const step = Math.ceil((to - from) / steps / SECOND);
    const range = { start: to / SECOND - (steps - 1) * step, end: to / SECOND, step };
    const spans = new Map<Labels, Span>();
    await this.#query('query_range', { query: `last_over_time(${selector}[${step}s])`, ...range }, (labels, time) =>
      spans.set(labels, { from: spans.get(labels)?.from ?? time - step * SECOND, to: time }),
    );
    return spans;
  }

  /** From the index alone, so it is cheap, and may list some that lie a few hours outside the span. */
  async series(selector: string, { from, to }: Span): Promise<Labels[]> {
    const path = pathOf('series', { 'match[]': selector, start: from / SECOND, end: to / SECOND });
    const shape = z.object({ data: z.array(z.record(z.string(), z.string())) });
    return (await this.#endpoint.json(path, shape, this.#options)).data;
  }

  /** Raw samples, since `query_range` repeats some and skips others. The next windows are fetched while one is used. */
  async *windows(selector: string, { from, to }: Span): AsyncGenerator<Window> {
    const selectors = [selector];
    if ((await this.series(PUSH_TIME, { from, to })).length > 0) selectors.push(PUSH_TIME);
    let [length, longest, failures, asked] = [WINDOW.first, WINDOW.longest, 0, from - 1];
    const coming: (Span & { reply: Promise<Read | Error> })[] = [];
    const askUpTo = (count: number) => {
      while (coming.length < count && asked < to) {
        const span = { from: asked, to: Math.min(to, asked + length) };
        coming.push({ ...span, reply: this.#window(selectors, span).catch((error: Error) => error) });
        asked = span.to;
      }
    };
    for (askUpTo(1); coming.length > 0; ) {
      const { reply, ...span } = coming.shift()!;
      let read = await reply;
      if (read instanceof Error) {
        if (!(read instanceof RequestError) || isRefusal(read) || ++failures > MOST_FAILURES_IN_A_ROW) throw read;
        if (span.to - span.from > WINDOW.shortest) {
          length = longest = Math.max(WINDOW.shortest, Math.floor((span.to - span.from) / 2));
          // A server in trouble is asked one thing at a time.
          await Promise.all(coming.splice(0).map((each) => each.reply));
          asked = span.from;
          askUpTo(1);
          continue;
        }
        read = { gap: read.message.replace(/\?\S*/, '').replace(/\.$/, '') };
      } else {
        const samples = 'gap' in read ? SAMPLES_PER_WINDOW : read.scrapes.reduce((n, s) => n + s.values.length, 0);
        // What was too much once may have been a passing trouble.
        [failures, longest] = [0, Math.min(WINDOW.longest, 1.25 * longest)];
        const fitting = (span.to - span.from) * Math.min(4, SAMPLES_PER_WINDOW / samples);
        length = Math.floor(Math.max(WINDOW.shortest, Math.min(longest, fitting)));
      }
      askUpTo(longest < WINDOW.longest ? 1 : WINDOWS_AHEAD);
      yield { ...span, ...read };
    }
  }

  async #window(selectors: string[], { from, to }: Span): Promise<Read> {
    const sorter = new ScrapeSorter();
    for (const selector of selectors) {
      // Thanos would take thinned data, and VictoriaMetrics shift the time.
      const query = { query: `${selector}[${to - from}ms]`, time: to / SECOND, max_source_resolution: 0, nocache: 1 };
      // Before version 3, a range holds its start too.
      const lack = await this.#query('query', query, (labels, time, value) => {
        if (time > from) sorter.take(labels, time, value);
      });
      if (lack) return { gap: `its reply was partial: ${lack}` };
    }
    return { scrapes: sorter.drain() };
  }

  async #query(method: string, parameters: object, take: TakeSample): Promise<string | undefined> {
    const [reply, subject] = [this.#replies.begin(take), `The reply of ${this.name}`];
    const hear = (text: string) => parsedReply(subject, () => reply.add(text));
    await this.#endpoint.text(pathOf(method, parameters), { ...this.#options, hear });
    return parsedReply(subject, reply.end);
  }
}

const pathOf = (method: string, parameters: object) =>
  `/api/v1/${method}?${new URLSearchParams(Object.entries(parameters))}`;
