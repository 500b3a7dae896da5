import { NOBODY } from '../../../shared/model/vocabulary.ts';
import { sum } from '../../../shared/text/numbers.ts';
import { inNaturalOrder } from '../../../shared/text/strings.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { withHandlerIdle } from './handler-idle.ts';
import {
  type Description,
  idOf,
  type PartitionFacts,
  type Scrape,
  type Silence,
  type Survey,
  type Timed,
} from './observation.ts';
import { fromScrapes, isTroubled, judge, type Partition } from './partitions.ts';
import type { BrokerState } from './vocabulary.ts';

/** Brokers that lead fewer than this share of the partitions that one of them holds are not all there are. */
const LED_SHARE = 0.8;

export interface Broker {
  key: string;
  state: BrokerState;
  /** Its last, however old. */
  scrape?: Timed<Scrape>;
  /** Whether that still holds. */
  isHeard: boolean;
  address?: string;
  namedAfter?: string;
}

/** All that is known of a cluster. Each input tells of a part of it, and the rest is carried forward. */
export class Cluster {
  readonly partitions = new Map<string, Partition>();
  readonly topics: Description['topics'] = new Map();
  survey: Survey | undefined;
  readonly #scrapes = new Map<string, Timed<Scrape>>();
  readonly #silent = new Map<string, Pick<Silence, 'namedAfter'> & { state: BrokerState }>();
  /** Those that a survey has shown alive, and those of them that the last one lacks. */
  #surveyed = new Set<string>();
  #gone = new Set<string>();
  /** When a description last had each broker in sync. */
  readonly #inSync = new Map<string, Millis>();
  #describedAt: Millis = 0;
  /** The most brokers that a controller has had channels to. */
  #mostPeers = 0;

  /** Takes what was seen at about one time. `overdue` are brokers whose scrapes have stopped coming. */
  take(round: Timed[], overdue: string[] = []): void {
    for (const key of overdue) if (!this.#silent.has(key)) this.#silent.set(key, { state: 'not seen' });
    for (const seen of round) {
      if (seen.type === 'silence')
        this.#silent.set(seen.broker, {
          namedAfter: seen.namedAfter,
          state: seen.isRefusal ? 'not seen' : 'unreachable',
        });
      if (seen.type !== 'scrape') continue;
      this.#scrapes.set(seen.broker!, withHandlerIdle(seen, this.#scrapes.get(seen.broker!)));
      this.#silent.delete(seen.broker!);
      this.#mostPeers = Math.max(this.#mostPeers, seen.peerCount);
    }
    const survey = round.find((seen) => seen.type === 'survey');
    const description = round.find((seen) => seen.type === 'description');
    if (survey) this.#takeSurvey(survey);
    else if (!description && round.some((seen) => seen.type === 'scrape' && seen.partitions.length > 0))
      this.#takeScraped();
    if (description) this.#takeDescription(description);
  }

  /** For one that turns out to have another key. */
  forget(key: string): void {
    this.#silent.delete(key);
  }

  brokers(): Broker[] {
    const partitions = [...this.partitions.values()];
    const listed = (keys: (partition: Partition) => string[] | undefined) =>
      new Set(partitions.flatMap((partition) => keys(partition) ?? []));
    const serving = listed(({ leader, isr = [], state }) => (leader && state !== 'not seen' ? [leader, ...isr] : []));
    const missing = listed(({ missing }) => missing);
    const offline = listed(({ offline = [], state, isr = [] }) => [
      // One that has since been seen in sync is back, or has lost only a disk.
      ...offline.filter((key) => this.#inSync.get(key) !== this.#describedAt),
      ...(state === 'offline' ? isr.filter((key) => !serving.has(key)) : []),
    ]);
    const keys = [this.#scrapes, this.#silent, this.#surveyed, serving, listed(({ replicas }) => replicas)];
    return [...new Set(keys.flatMap((known) => [...known.keys()]))].map((key) => {
      const [scrape, silence] = [this.#scrapes.get(key), this.#silent.get(key)];
      const isHeard = !!scrape && !silence;
      const stateOf = (): BrokerState => {
        if (this.#gone.has(key) || (offline.has(key) && !isHeard)) return 'offline';
        if (silence?.state === 'unreachable') return 'unreachable';
        if (silence && !this.#isVouchedFor(key)) return 'not seen';
        return missing.has(key) ? 'out of sync' : 'running';
      };
      const address = this.survey?.addresses.get(key) || scrape?.target;
      return { key, state: stateOf(), scrape, isHeard, address, namedAfter: (scrape ?? silence)?.namedAfter };
    });
  }

  /** The active controllers. That there is none is said only if every broker that might be it was heard. */
  controller(brokers: Broker[]): string | undefined {
    const heard = brokers.flatMap(({ isHeard, scrape }) => (isHeard ? scrape! : []));
    const asked = heard.filter(({ metrics }) => metrics.activeControllerCount !== undefined);
    const acting = asked.filter(({ metrics }) => metrics.activeControllerCount! > 0);
    if (acting.length > 0)
      return acting
        .map(({ broker }) => broker!)
        .sort(inNaturalOrder)
        .join();
    if (!brokers.some(({ scrape }) => scrape?.metrics.activeControllerCount !== undefined)) return undefined;

    const stated = Math.max(0, ...[this.survey, ...heard].map((seen) => seen?.brokerCount ?? 0));
    const held = Math.max(0, ...heard.map(({ metrics }) => metrics.partitionCount ?? 0));
    const led = sum(heard, ({ metrics }) => (metrics.leaderCount ?? held) + (metrics.offlinePartitionsCount ?? 0));
    const sawAll =
      brokers.every(({ isHeard, state }) => isHeard || state === 'offline') &&
      heard.length >= stated &&
      brokers.length >= this.#mostPeers &&
      led >= LED_SHARE * held &&
      asked.length >= (stated === 1 ? 1 : 2);
    return sawAll ? NOBODY : 'unknown';
  }

  #isVouchedFor(key: string): boolean {
    return this.#surveyed.has(key) || (this.#inSync.get(key) ?? 0) > (this.#scrapes.get(key)?.time ?? 0);
  }

  #update(facts: PartitionFacts[], isWhole: boolean): void {
    const judged = judge(facts, this.partitions);
    if (isWhole) this.partitions.clear();
    for (const partition of judged) this.partitions.set(idOf(partition), partition);
  }

  #takeScraped(): void {
    const { live = [], lost = [] } = Object.groupBy(this.#scrapes.values(), ({ broker }) =>
      this.#silent.has(broker!) ? 'lost' : 'live',
    );
    const facts = fromScrapes(live, lost);
    // Where no leader was heard, what a survey or a description said still stands.
    const isNews = (each: PartitionFacts) => {
      const known = this.partitions.get(idOf(each));
      return each.leader !== undefined || !(known?.isr || (known && this.survey));
    };
    this.#update(facts.filter(isNews), !this.survey && this.#inSync.size === 0);
  }

  #takeSurvey(survey: Survey): void {
    this.survey = survey;
    // Without any, it has failed to read the topics.
    if (survey.partitions.length > 0) this.#update(survey.partitions, true);
    const alive = new Set([...survey.addresses.keys(), ...survey.partitions.flatMap(({ leader }) => leader ?? [])]);
    const known = this.#surveyed.union(alive);
    const absent = known.difference(alive);
    // One that leads nothing may well be alive, unless the number of brokers leaves no room for it.
    const areGone = survey.addresses.size > 0 || alive.size >= (survey.brokerCount ?? Number.POSITIVE_INFINITY);
    // One that nothing misses has been retired.
    const areMissed = this.partitions.values().some(isTroubled);
    this.#gone = areGone && areMissed ? absent : new Set();
    this.#surveyed = areGone && !areMissed ? alive : known;
  }

  #takeDescription({ partitions, topics, time }: Timed<Description>): void {
    this.#describedAt = time;
    const described = new Set(partitions.map(idOf));
    const missingInThose = () => new Set([...described].flatMap((id) => this.partitions.get(id)?.missing ?? []));
    const before = missingInThose();
    const withMetrics = (facts: PartitionFacts) => ({ ...facts, metrics: this.partitions.get(idOf(facts))?.metrics });
    this.#update(partitions.map(withMetrics), false);
    for (const [topic, attributes] of topics) this.topics.set(topic, attributes);
    for (const { leader, isr } of partitions) if (leader) for (const key of isr!) this.#inSync.set(key, time);

    // A broker that is back wherever it can be seen is no longer blamed for what was not described again.
    const back = before.difference(missingInThose());
    for (const [id, partition] of this.partitions) {
      const { missing } = partition;
      if (!described.has(id) && missing.length > 0 && missing.every((key) => back.has(key)))
        this.partitions.set(id, { ...partition, state: 'not seen', missing: [], offline: [] });
    }
  }
}
