import type { Millis } from '../../../shared/text/time.ts';
import { idOf, type PartitionFacts } from './observation.ts';
import type { PartitionState } from './vocabulary.ts';

export interface Partition extends PartitionFacts {
  /** Of the last round that told of it. */
  time: Millis;
  state: PartitionState;
  /** The brokers at fault, as far as the facts tell. */
  missing: string[];
  /** Its replicas, or their number, when it was last not being reassigned. */
  settled: Pick<PartitionFacts, 'replicas' | 'replicaCount'>;
}

const without = (all: string[], ...others: (string[] | undefined)[]) =>
  all.filter((key) => !others.some((other) => other?.includes(key)));

export const isTroubled = ({ state }: Partition) => state === 'under-replicated' || state === 'offline';

/** As an input without lists of replicas would give it. */
export function factsOf({ topic, partition, leader, replicaCount, inSyncCount, state }: Partition): PartitionFacts {
  const isUnderReplicated = state === 'under-replicated' || state === 'reassigning';
  return { topic, partition, leader, replicaCount, inSyncCount, isUnderReplicated };
}

/** Says how each partition stands, given how they did before. */
export function judge(facts: PartitionFacts[], earlier: ReadonlyMap<string, Partition>, time: Millis): Partition[] {
  const serving = new Set(facts.flatMap(({ leader, isr = [] }) => (leader ? [leader, ...isr] : [])));
  const fewest = new Map<string, number>();
  for (const { topic, replicaCount } of facts)
    if (replicaCount) fewest.set(topic, Math.min(replicaCount, fewest.get(topic) ?? replicaCount));
  return facts.map((given) => {
    const before = earlier.get(idOf(given));
    const now = withLists(given, before);
    const verdict = now.isr ? byLists(now, before, serving) : byCounts(now, before, fewest.get(now.topic));
    const { replicas, replicaCount = replicas?.length } = now;
    const settled =
      verdict.state === 'reassigning'
        ? (before?.settled ?? { replicaCount: now.inSyncCount })
        : { replicas, replicaCount };
    return { ...now, replicaCount, inSyncCount: now.isr?.length ?? now.inSyncCount, ...verdict, settled, time };
  });
}

/** Lists that an earlier input gave hold for as long as the counts agree with them. */
function withLists(now: PartitionFacts, before: Partition | undefined): PartitionFacts {
  if (now.isr || !before?.replicas) return now;
  const { replicas, isr, adding, removing, observers, offline, attributes } = before;
  if ((now.replicaCount ?? replicas.length) !== replicas.length) return now;
  const agrees =
    now.inSyncCount === undefined
      ? !!now.isUnderReplicated === isTroubled(before) && now.leader !== null
      : now.inSyncCount === isr?.length && now.leader === before.leader;
  const leader = now.leader === undefined && agrees ? before.leader : now.leader;
  return { ...now, leader, replicas, observers, ...(agrees && isr && { isr, adding, removing, offline, attributes }) };
}

type Verdict = Pick<Partition, 'state' | 'missing'>;

function byLists(facts: PartitionFacts, before: Partition | undefined, serving: Set<string>): Verdict {
  const { leader, replicas = [], isr = [], observers, removing, offline = [] } = facts;
  // Before Kafka 2.5 nothing marks a replica that is being added, but that it is new and the list has grown.
  const former = before?.settled.replicas ?? replicas;
  const adding = facts.adding?.length ? facts.adding : replicas.length > former.length ? without(replicas, former) : [];
  const due = without(replicas, adding, observers);
  if (leader === null) {
    // The last replica in sync stays listed, although its broker is gone.
    const gone = due.filter((key) => offline.includes(key) || !serving.has(key));
    return { state: 'offline', missing: gone.length > 0 ? gone : isr };
  }
  const missing = without(due, isr, isr.length >= due.length ? removing : []);
  if (missing.length > 0) return { state: 'under-replicated', missing };
  const isMoving = without(adding, isr).length > 0 || !!facts.adding?.length || !!removing?.length;
  return { state: isMoving ? 'reassigning' : 'in sync', missing };
}

function byCounts(facts: PartitionFacts, before: Partition | undefined, fewest: number | undefined): Verdict {
  const { leader, replicas = [], observers = [], replicaCount, inSyncCount, isUnderReplicated } = facts;
  if (leader === null) return { state: 'offline', missing: replicas.length === 1 ? replicas : [] };
  if (replicaCount === undefined || inSyncCount === undefined)
    return { state: isUnderReplicated ? 'under-replicated' : 'no trouble reported', missing: [] };
  // A broker's own verdict allows for observers and reassignments, which the counts do not show.
  if (isUnderReplicated === false || inSyncCount >= replicaCount - observers.length)
    return { state: 'in sync', missing: [] };
  // One that is being moved has more replicas than it had, or than the rest of its topic.
  if (inSyncCount >= (before?.settled.replicaCount ?? fewest!)) return { state: 'reassigning', missing: [] };
  const isAlone = inSyncCount === 1 && leader !== undefined;
  return { state: 'under-replicated', missing: isAlone ? without(replicas, [leader], observers) : [] };
}
