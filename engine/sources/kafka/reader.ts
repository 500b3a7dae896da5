import { deserialize, serialize } from 'node:v8';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { inNaturalOrder } from '../../../shared/text/strings.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { ClockWatch } from '../../clock/clock-watch.ts';
import { textOf } from '../../transport/bytes.ts';
import { ShapeError } from '../../transport/json.ts';
import { timesIn } from '../file-time.ts';
import { type Earlier, type Found, type InputFile, lastWorld, type Reader, topsOf } from '../source.ts';
import { snapshotsOf } from './merging.ts';
import { brokerIn, numberIn } from './naming.ts';
import { joinedFacts, type Observation, type Scrape, type Timed } from './observation.ts';
import { parse } from './parse.ts';
import type { Visit } from './rounds.ts';

const UNNAMED = 'unnamed';
/** A script that asks for one MBean after another is done within this time. */
const PIECES_WITHIN = 5 * SECOND;

/** These count from a broker's start. */
const PROGRESS = ['requestHandlerIdleCount', 'messagesIn', 'bytesIn'];

const REMARKS = {
  name: 'Kafka input with no time of its own took it from the file’s name or its folder’s, as UTC unless that gives a zone.',
  modified: 'Kafka input with no time of its own, or in its name, took the file’s modification time.',
  now: 'Kafka input from a pipe has no time of its own, and took the time at which it was read.',
  tied: 'Some Kafka files have the same time. They were put a millisecond apart, in the order of their names.',
  guessed: 'A scrape that does not give its broker’s id took it from its file’s name or its target, as in "broker-3".',
  unnamed: 'A scrape does not say which broker it is of. Put the id in the file’s name, as in "broker-3.prom".',
};

interface Held extends Visit {
  file: string;
  order: number;
  /** The time that it gave, which is of the same clock as those within it. */
  stated?: Millis;
  counters: Record<string, number>;
  /** What tells its broker from others, while it has no key. */
  words?: string;
  remarks: string[];
  /** Unless it has a time of its own. */
  datedBy?: 'name' | 'modified' | 'now';
  /** Of one that is dated by its folder. */
  modified?: Millis;
  /** Of a scrape. */
  firstMetrics: string[];
  /** Packed, since a day of scrapes is held at once. */
  pieces: Buffer[];
}

/** Holds all files back, since a snapshot is made of several and they may come in any order. */
export class KafkaReader implements Reader {
  readonly #earlier: Earlier;
  readonly #clock = new ClockWatch();
  readonly #keys = new Map<string, string>();
  readonly #held: Held[] = [];

  constructor(earlier: Earlier) {
    this.#earlier = earlier;
  }

  async *read({ name, modified, bytes }: InputFile): AsyncGenerator<Found> {
    try {
      const { observations, remarks } = parse(await textOf(bytes));
      const { ofFile, ofFolder } = timesIn(name);
      const named = ofFile ?? ofFolder;
      for (const { time, ...observation } of observations) {
        const told = remarks.map((remark) => `Some Kafka files ${remark}.`);
        const held = this.#hold(name, observation, time ?? named ?? modified ?? Date.now(), told);
        if (time) continue;
        held.datedBy = named ? 'name' : modified ? 'modified' : 'now';
        if (!ofFile && ofFolder) held.modified = modified;
      }
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      yield { problem: error.message, line: null };
    }
  }

  *finish(): Generator<Found & { file: string }> {
    const read = this.#held.splice(0);
    this.#nameTheRest(read);
    redateBundles(read);
    const all = joined(read.sort(byTime));
    for (const held of all) held.stated = held.time;
    const jumps = this.#clock.correct(all, (held) => ({ ...held, scope: held.origin, mayReset: true }));
    all.sort(byTime);
    const tied = new Set(
      all.filter(({ origin, time }, at) => all[at - 1]?.origin === origin && all[at - 1]!.time === time),
    );
    for (const { snapshot, visits } of snapshotsOf(all, unpacked, this.#earlier())) {
      const remarks = [
        ...visits.flatMap(({ datedBy, remarks }) => (datedBy ? [REMARKS[datedBy], ...remarks] : remarks)),
        ...(visits.some((visit) => tied.has(visit)) ? [REMARKS.tied] : []),
        ...jumps.splice(0),
      ];
      yield { snapshot, remark: remarks, file: (visits.at(-1) ?? all[0]!).file, line: null };
    }
  }

  #hold(file: string, observation: Observation, time: Millis, remarks: string[]): Held {
    const order = this.#held.length;
    const origin = observation.type;
    const held: Held = { file, order, time, origin, counters: {}, remarks, firstMetrics: [], pieces: [] };
    if (observation.type === 'scrape') {
      const { broker, target } = observation;
      const guess = target ? { id: numberIn(target) ?? target } : brokerIn(file);
      if (broker === undefined) observation.namedAfter = target ? 'its address' : 'its file';
      if (broker === undefined && 'words' in guess) held.words = guess.words;
      else held.origin = `scrape ${broker ?? ('id' in guess && guess.id)}`;
      if (broker === undefined) remarks.push(REMARKS['id' in guess ? 'guessed' : 'unnamed']);
      for (const name of PROGRESS.filter((each) => observation.metrics[each]! >= 0))
        held.counters[`${name} ${observation.launched}`] = observation.metrics[name]!;
      held.firstMetrics = Object.keys(observation.metrics).slice(0, 8);
    }
    held.pieces.push(zstdCompressSync(serialize(observation)));
    this.#held.push(held);
    return held;
  }

  /** The words of a file's name make a key only where they tell brokers apart. */
  #nameTheRest(all: Held[]): void {
    const nameless = all.filter(({ words }) => words !== undefined);
    const known = nameless.length > 0 ? topsOf(lastWorld(this.#earlier), 'broker') : [];
    const isFirst = known.every(({ key, attributes }) => key === UNNAMED || attributes.namedAfter !== 'its file');
    const isSole = isFirst && this.#keys.size === 0 && new Set(nameless.map(({ words }) => words)).size === 1;
    for (const held of nameless) {
      const words = held.words!;
      if (!this.#keys.has(words)) this.#keys.set(words, isSole ? UNNAMED : words || UNNAMED);
      held.origin = `scrape ${this.#keys.get(words)}`;
    }
  }
}

const byTime = (a: Held, b: Held) => a.time - b.time || inNaturalOrder(a.file, b.file);

/** A folder that holds several files of one origin is named for when they were gathered, and not for each. */
function redateBundles(all: Held[]): void {
  const byFolder = all.filter(({ modified }) => modified !== undefined);
  for (const together of Map.groupBy(byFolder, ({ origin, time }) => `${time} ${origin}`).values())
    if (together.length > 1) for (const held of together) [held.time, held.datedBy] = [held.modified!, 'modified'];
}

/** Drops copies, and makes one visit of replies that each hold other metrics of one broker. */
function joined(all: Held[]): Held[] {
  const latest = new Map<string, Held>();
  return all.filter((held) => {
    const last = latest.get(held.origin);
    if (last?.time === held.time && last.pieces.some((piece) => piece.equals(held.pieces[0]!))) return false;
    const continues =
      last &&
      held.firstMetrics.length > 0 &&
      held.time - last.time <= PIECES_WITHIN &&
      !held.firstMetrics.some((name) => last.firstMetrics.includes(name));
    if (!continues) return !!latest.set(held.origin, held);
    last.pieces.push(...held.pieces);
    Object.assign(last.counters, held.counters);
    last.firstMetrics.push(...held.firstMetrics);
    return false;
  });
}

function unpacked({ pieces, time: placed, stated: time = placed, origin }: Held): Timed {
  const [first, ...rest] = pieces.map((piece): Observation => deserialize(zstdDecompressSync(piece)));
  if (first!.type !== 'scrape') return { ...first!, time };
  const scrapes = [first, ...rest] as Scrape[];
  return {
    ...scrapes[0]!,
    time,
    broker: origin.slice('scrape '.length),
    metrics: Object.assign({}, ...scrapes.map(({ metrics }) => metrics)),
    partitions: joinedFacts(scrapes.flatMap(({ partitions }) => partitions)),
  };
}
