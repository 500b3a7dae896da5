import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { World } from '../../../shared/model/world.ts';
import { type Endpoint, RequestError } from '../../transport/endpoint.ts';
import type { Arrival } from '../feed.ts';
import { snapshotOfRound } from './branches.ts';
import type { Timed } from './observation.ts';
import { clusterIn } from './recall.ts';
import { Target } from './target.ts';
import { vocabulary } from './vocabulary.ts';

/** Asks all exporters and agents of a cluster at once, and makes one snapshot of their answers. */
export class Poller {
  readonly #targets: Target[];
  #world: World;
  #previous: Snapshot | undefined;
  /** What was read to recognise the system, and is the first snapshot. */
  #first: Answers | undefined;

  /** `recorded` is where the recording stopped, if this goes on with one. */
  constructor(endpoints: Endpoint[], recorded = new World()) {
    this.#world = recorded;
    const brokers = [...clusterIn(recorded).brokers.values()];
    this.#targets = endpoints.map((endpoint) => new Target(endpoint, endpoints, brokers));
  }

  /** Throws a RequestError unless one of them answers as Kafka. */
  async connect(signal: AbortSignal): Promise<void> {
    this.#first = await this.#ask(signal);
  }

  async *poll(signal: AbortSignal): AsyncGenerator<Arrival> {
    const { seen, errors } = this.#first ?? (await this.#ask(signal));
    this.#first = undefined;
    const time = Math.max(...seen.map((each) => each.time));
    this.#previous = snapshotOfRound(this.#world, { time, seen, overdue: [] }, this.#previous);
    this.#world = this.#world.after(this.#previous);
    yield { system: vocabulary.system, snapshot: this.#previous };
    for (const { message, remedy } of errors) yield { failure: { message, remedy } };
  }

  async #ask(signal: AbortSignal): Promise<Answers> {
    const round: Answers = { seen: [], errors: [] };
    const answers = await Promise.allSettled(this.#targets.map((target) => target.ask(signal)));
    const survey = answers
      .flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
      .find((seen) => seen.type === 'survey');
    for (const [index, answer] of answers.entries()) {
      const target = this.#targets[index]!;
      if (survey) target.findIn(survey.addresses);
      if (answer.status === 'fulfilled') round.seen.push(...target.named(answer.value));
      else if (answer.reason instanceof RequestError) {
        round.errors.push(answer.reason);
        round.seen.push(...target.silences(answer.reason));
      } else throw answer.reason;
    }
    // When none answers, it is as likely the recorder that is cut off.
    if (round.errors.length === answers.length) throw round.errors.find(({ remedy }) => remedy) ?? round.errors[0];
    return round;
  }
}

interface Answers {
  seen: Timed[];
  errors: RequestError[];
}
