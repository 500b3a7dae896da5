import { ShapeError } from '../../transport/json.ts';
import { meaningOf } from './beans.ts';
import { numberIn } from './naming.ts';
import type { Parsed } from './observation.ts';
import { parseSamples, type Sample, seriesName } from './prometheus.ts';
import { scrapeOf } from './scrape.ts';
import { SURVEY_METRIC, surveyOf } from './survey.ts';

const KAFKA_METRIC =
  /^(?:[a-z]+_)?kafka_(?:server|controller|network|log|cluster|brokers?|topic|consumergroup)(?:_|$)/i;
/** An exporter's own metrics come first, and may fill all that is seen of a file. */
const FIRST_LINES = /^\s*(?:# (?:HELP|TYPE) )?(?:(?:[a-z]+_)?kafka_[a-z]\w*[ {]|(?:jmx|jvm|java_lang)_\w+[ {])/im;

const ID_LABELS = ['broker_id', 'brokerid', 'kafka_broker_id', 'node_id', 'broker'];
const TARGET_LABELS = ['kubernetes_pod_name', 'pod', 'instance'];

export const isExposition = (head: string) => FIRST_LINES.test(head);

/** Reads a scrape of one exporter, or what Prometheus has gathered from several. */
export function parseExposition(text: string): Parsed {
  const samples = parseSamples(text, KAFKA_METRIC);
  const parsed: Parsed = { observations: [], remarks: [] };
  const { surveyed = [], scraped = [] } = Object.groupBy(samples, ({ name }) =>
    SURVEY_METRIC.test(name) ? 'surveyed' : 'scraped',
  );
  for (const { samples, time } of moments(surveyed, parsed)) parsed.observations.push({ ...surveyOf(samples), time });
  for (const { broker, target, samples: all } of byBroker(scraped)) {
    for (const { samples, time } of moments(all, parsed)) {
      const scrape = scrapeOf(samples);
      if (scrape) parsed.observations.push({ ...scrape, broker: scrape.broker ?? broker, target, time });
    }
  }
  if (parsed.observations.length === 0) throw new ShapeError('it holds no metrics of a Kafka broker');
  return parsed;
}

/** Labels tell brokers apart only if the metrics that are understood have them: on others they may name a peer. */
function byBroker(samples: Sample[]): { broker?: string; target?: string; samples: Sample[] }[] {
  const telling = samples.filter((sample) => KAFKA_METRIC.test(sample.name) && meaningOf(sample));
  const labelAmong = (names: string[]) => names.find((name) => telling.some(({ labels }) => labels[name]));
  const [id, target] = [labelAmong(ID_LABELS), labelAmong(TARGET_LABELS)];
  const label = id ?? target;
  const isVolume = ({ labels }: Sample) => labels.persistentvolumeclaim !== undefined;
  if (!label) return [{ samples }];
  const owners = [...new Set(telling.flatMap(({ labels }) => labels[label] || []))];
  const ownerOf = (sample: Sample) => {
    const { labels } = sample;
    if (isVolume(sample)) return owners.find((owner) => labels.persistentvolumeclaim!.endsWith(`-${owner}`));
    return owners.length === 1 && !(target && labels[target] && !labels[label]) ? owners[0] : labels[label];
  };
  const groups = Map.groupBy(samples, ownerOf);
  return owners.map((owner) => ({
    ...(id ? { broker: /^\d+$/.test(owner) ? owner : (numberIn(owner) ?? owner) } : { target: owner }),
    samples: groups.get(owner)!,
  }));
}

/** A series that comes again with a time of its own is of another scrape. Without one, its last value counts. */
function moments(samples: Sample[], { remarks }: Parsed) {
  const scrapes: Sample[][] = [];
  for (const series of Map.groupBy(samples, seriesName).values()) {
    const dated = series.every(({ time }) => time !== undefined);
    if (!dated && series.length > 1 && KAFKA_METRIC.test(series[0]!.name) && remarks.length === 0)
      remarks.push('hold several scrapes without times. Each file is one snapshot, of the last value of each metric');
    for (const [index, sample] of (dated ? series : series.slice(-1)).entries()) {
      scrapes[index] ??= [];
      scrapes[index].push(sample);
    }
  }
  return scrapes.map((samples) => ({ samples, time: samples.find(({ time }) => time !== undefined)?.time }));
}
