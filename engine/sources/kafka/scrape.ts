import { sum } from '../../../shared/text/numbers.ts';
import { meaningOf } from './beans.ts';
import { idOf, type Metrics, type PartitionFacts, type Scrape } from './observation.ts';
import { epochMillis, type MetricLine, seriesName } from './prometheus.ts';

const OF_A_PARTITION = ['isUnderReplicated', 'inSyncCount', 'replicaCount'];
/** Its label names the broker at the other end. */
const TO_A_PEER = /controller_?channel/i;

/** One broker's samples. Those that are not understood keep their names. Undefined if none is of a broker. */
export function scrapeOf(lines: MetricLine[]): Scrape | undefined {
  const metrics: Metrics = {};
  const byMeaning = Map.groupBy(
    lines.filter(({ value }) => Number.isFinite(value)),
    meaningOf,
  );
  const others = byMeaning.get(undefined) ?? [];
  const partitions = new Map<string, PartitionFacts>();
  for (const [name, those] of byMeaning) {
    if (name === undefined) continue;
    if (OF_A_PARTITION.includes(name)) for (const line of those) notePartition(partitions, name, line);
    else {
      const [totals, perTopic] = [
        those.filter(({ labels }) => !labels.topic),
        those.filter(({ labels }) => labels.topic),
      ];
      // Rates come both for each topic and in all.
      metrics[name] =
        totals.length > 0 && name !== 'freeDisk'
          ? Math.max(...totals.map(({ value }) => value))
          : sum(those, ({ value }) => value);
      for (const line of perTopic) others.push(line);
    }
  }
  if (!lines.some(({ name }) => /kafka_(server|controller|network|log|cluster)_/i.test(name))) return undefined;
  for (const line of others) metrics[seriesName(line)] = line.value;
  const started = lines.find(({ name }) => /^process_start_time_seconds$|app_?info_start_?time_?ms$/i.test(name));
  const peers = lines.flatMap(({ name, labels }) => (TO_A_PEER.test(name) && labels.broker_id) || []);
  return {
    type: 'scrape',
    broker: statedId(lines),
    launched: started && epochMillis(started.value),
    metrics,
    partitions: [...partitions.values()],
    peerCount: new Set(peers).size,
  };
}

/** A follower gives zeros, whatever the state of the partition. */
function notePartition(partitions: Map<string, PartitionFacts>, name: string, { labels, value }: MetricLine): void {
  const { topic, partition } = labels;
  if (!topic || !partition) return;
  const id = idOf({ topic, partition });
  const fact = name === 'isUnderReplicated' ? { [name]: value > 0 } : value > 0 && { [name]: value };
  partitions.set(id, { topic, partition, ...partitions.get(id), ...fact });
}

function statedId(lines: MetricLine[]): string | undefined {
  for (const { name, labels, value } of lines) {
    if (/kafka_server_app_?info/i.test(name) && labels.id) return labels.id;
    if (/kafka_?server_broker_?id/i.test(`${name.replace(/_value$/i, '')}_${labels.name}`) && value >= 0)
      return `${value}`;
  }
  return undefined;
}
