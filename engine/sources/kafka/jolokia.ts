import * as z from 'zod';
import { parseJson, ShapeError } from '../../transport/json.ts';
import { epochMillis, type MetricLine } from '../../transport/prometheus-text.ts';
import { documentsIn, jsonIn } from '../json-documents.ts';
import type { Parsed } from './observation.ts';
import { scrapeOf } from './scrape.ts';

const REPLY = z.object({
  request: z
    .object({ mbean: z.string().optional(), attribute: z.union([z.string(), z.array(z.string())]).nullish() })
    .optional(),
  value: z.unknown().optional(),
  timestamp: z.number().optional(),
  status: z.number(),
});
const REPLIES = z.union([REPLY.transform((reply) => [reply]), z.array(REPLY)], { error: 'not a reply of Jolokia' });

type Reply = z.infer<typeof REPLY>;

export const isJolokia = (head: string) =>
  !!jsonIn(head) && /"(request|value)"\s*:\s*\{/.test(head) && /"kafka\.[\w.*]+:[^"]*[=*]/.test(head);

/** Reads one reply, a list of them, or several of these in a row. */
export function parseJolokia(text: string): Parsed {
  const all = [...documentsIn(text)].flatMap((document) => roundsIn(parseJson(document.text, REPLIES)));
  const observations = all.flatMap((replies) => {
    // Errors come for each request, and are usual: only a controller has a controller's MBeans.
    const answered = replies.filter(({ status }) => status === 200);
    const scrape = scrapeOf(answered.flatMap(metricLinesOf));
    return scrape ? { ...scrape, time: epochMillis(answered[0]!.timestamp ?? 0) } : [];
  });
  if (observations.length > 0) return { observations, remarks: [] };
  const failed = all.flat().find(({ status }) => status !== 200);
  const instead = failed ? `, but Jolokia’s error ${failed.status}` : '';
  throw new ShapeError(`it holds no metrics of a Kafka broker${instead}`);
}

/** A request that comes again in a list begins another scrape. */
function roundsIn(replies: Reply[]): Reply[][] {
  const [rounds, asked] = [[[]] as Reply[][], new Set<string>()];
  for (const reply of replies) {
    const request = JSON.stringify(reply.request ?? entriesOf(reply.value)[0]?.[0] ?? null);
    if (asked.has(request)) {
      rounds.push([]);
      asked.clear();
    }
    asked.add(request);
    rounds.at(-1)!.push(reply);
  }
  return rounds;
}

const entriesOf = (value: unknown) => (typeof value === 'object' && value !== null ? Object.entries(value) : []);

function metricLinesOf({ request, value }: Reply): MetricLine[] {
  const { mbean, attribute } = request ?? {};
  const beans: [string, unknown][] =
    mbean === undefined || /[*?]/.test(mbean)
      ? entriesOf(value)
      : [[mbean, typeof attribute === 'string' && typeof value !== 'object' ? { [attribute]: value } : value]];
  return beans.flatMap(([bean, attributes]) => {
    const [, domain, properties = ''] = /^([^:]*):(.*)$/s.exec(bean) ?? [];
    const pairs = [...properties.matchAll(/([^,=]+)=("(?:[^"\\]|\\.)*"|[^,]*)/g)];
    const { type = '', ...labels } = Object.fromEntries(pairs.map(([, key, text]) => [key!.toLowerCase(), text!]));
    // Named as the JMX exporter does without rules. Text has no value, but its MBean's name may hold the broker's id.
    return entriesOf(attributes).map(([name, value]) => ({
      name: `${domain}_${type}_${name}`.replace(/\W/g, '_'),
      labels: labels.name === 'ClusterId' && typeof value === 'string' ? { ...labels, clusterid: value } : labels,
      value: typeof value === 'number' ? value : Number.NaN,
    }));
  });
}
