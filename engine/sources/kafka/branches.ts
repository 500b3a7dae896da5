import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { NOBODY } from '../../../shared/model/vocabulary.ts';
import { inNaturalOrder } from '../../../shared/text/strings.ts';
import { isoTime, type Millis } from '../../../shared/text/time.ts';
import { type Branch, snapshotOf } from '../tree.ts';
import type { Broker, Cluster } from './cluster.ts';
import type { Metrics } from './observation.ts';
import { isTroubled, type Partition } from './partitions.ts';
import { type PartitionState, vocabulary } from './vocabulary.ts';

const SCOPE = { kinds: ['broker', 'topic', 'consumerGroup'], state: true, metrics: true };
const WORST_FIRST: PartitionState[] = [
  'offline',
  'under-replicated',
  'not seen',
  'reassigning',
  'no trouble reported',
  'in sync',
];

const byKey = (one: Branch, other: Branch) => inNaturalOrder(one.key, other.key);

export function snapshotOfCluster(cluster: Cluster, time: Millis, previous: Snapshot | undefined): Snapshot {
  const brokers = cluster.brokers();
  const partitions = [...cluster.partitions.values()];
  const topics = [...Map.groupBy(partitions, ({ topic }) => topic)].map(
    ([key, parts]): Branch => ({
      kind: 'topic',
      key,
      attributes: { state: stateOfTopic(parts), ...cluster.topics.get(key) },
      children: parts.map(partitionBranch).sort(byKey),
    }),
  );
  const groups = [...(cluster.survey?.consumerGroups ?? [])].map(([key, metrics]) => ({
    kind: 'consumerGroup',
    key,
    metrics,
  }));
  // No input names its cluster.
  const root = {
    kind: 'cluster',
    key: 'Kafka',
    attributes: { controller: cluster.controller(brokers), liveBrokers: cluster.survey?.brokerCount },
    children: [brokers.map((broker) => brokerBranch(broker, partitions, brokers)), topics, groups].flatMap((all) =>
      all.sort(byKey),
    ),
  };
  return snapshotOf(vocabulary, root, time, SCOPE, previous);
}

function stateOfTopic(parts: Partition[]): string | undefined {
  const states = new Set(parts.map(({ state }) => state));
  return states.has('offline') && states.size > 1 ? 'partly offline' : WORST_FIRST.find((state) => states.has(state));
}

function brokerBranch(
  { key, state, scrape, isHeard, address, namedAfter }: Broker,
  all: Partition[],
  brokers: Broker[],
): Branch {
  const led = all.filter(({ leader }) => leader === key);
  return {
    kind: 'broker',
    key,
    attributes: { state, address, namedAfter, launched: scrape?.launched && isoTime(scrape.launched) },
    metrics: isHeard ? scrape!.metrics : scrape ? {} : countsOf(key, led, all),
    collected: isHeard ? scrape!.time : undefined,
    children: linkBranches(key, led, brokers).sort(byKey),
  };
}

function linkBranches(leader: string, led: Partition[], brokers: Broker[]): Branch[] {
  return brokers.flatMap(({ key: follower, state }): Branch[] => {
    const copied = led.filter(({ replicas }) => follower !== leader && replicas?.includes(follower));
    if (copied.length === 0) return [];
    // Counts do not say which follower is out, though one that is away must be.
    const unlisted = copied.filter((partition) => isTroubled(partition) && partition.missing.length === 0).length;
    const isAway = state !== 'running' && state !== 'out of sync';
    const out = copied.filter(({ missing }) => missing.includes(follower)).length + (isAway ? unlisted : 0);
    const isUnsure = unlisted > 0 && !isAway;
    return [
      {
        kind: 'replication',
        key: follower,
        attributes: { state: out > 0 ? 'out of sync' : isUnsure ? 'not known' : 'in sync', follower },
        metrics: { replicatedPartitions: copied.length, outOfSyncPartitions: isUnsure ? undefined : out },
      },
    ];
  });
}

/** What a broker would say itself, as far as the known partitions tell. */
function countsOf(key: string, led: Partition[], all: Partition[]): Metrics {
  if (all.length === 0) return {};
  const held = all.every(({ replicas }) => replicas) && all.filter(({ replicas }) => replicas!.includes(key));
  return {
    ...(held && { partitionCount: held.length }),
    leaderCount: led.length,
    underReplicatedPartitions: led.filter(({ state }) => state === 'under-replicated').length,
    offlinePartitionsCount: all.filter(({ state }) => state === 'offline').length,
  };
}

function partitionBranch(partition: Partition): Branch {
  const { state, leader, replicas, isr, replicaCount, inSyncCount } = partition;
  const ifAny = (keys: string[] | undefined) => keys?.toSorted(inNaturalOrder).join() || undefined;
  return {
    kind: 'partition',
    key: partition.partition,
    attributes: {
      state,
      leader: leader === null ? NOBODY : leader,
      replicas: replicas?.join(),
      // Its order means nothing, and changes by itself.
      isr: isr && (ifAny(isr) ?? NOBODY),
      missing: ifAny(partition.missing),
      addingReplicas: ifAny(partition.adding),
      removingReplicas: ifAny(partition.removing),
      observers: ifAny(partition.observers),
      offlineReplicas: ifAny(partition.offline),
      ...partition.attributes,
    },
    metrics: { replicaCount, inSyncReplicaCount: inSyncCount, ...partition.metrics },
  };
}
