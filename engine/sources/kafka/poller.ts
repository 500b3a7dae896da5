import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { type Endpoint, RequestError } from '../../transport/endpoint.ts';
import type { Arrival } from '../feed.ts';
import { snapshotOfCluster } from './branches.ts';
import { Cluster } from './cluster.ts';
import type { Timed } from './observation.ts';
import { Target } from './target.ts';
import { vocabulary } from './vocabulary.ts';

/** Asks all exporters and agents of a cluster at once, and makes one snapshot of their answers. */
export class Poller {
  readonly #targets: Target[];
  readonly #cluster = new Cluster();
  #previous: Snapshot | undefined;
  /** What was read to recognise the system, and is the first snapshot. */
  #first: Round | undefined;

  constructor(endpoints: Endpoint[]) {
    this.#targets = endpoints.map((endpoint) => new Target(endpoint, endpoints));
  }

  /** Throws a RequestError unless one of them answers as Kafka. */
  async connect(signal: AbortSignal): Promise<void> {
    this.#first = await this.#ask(signal);
  }

  async *poll(signal: AbortSignal): AsyncGenerator<Arrival> {
    const { seen, errors } = this.#first ?? (await this.#ask(signal));
    this.#first = undefined;
    this.#cluster.take(seen);
    const time = Math.max(...seen.map((each) => each.time));
    this.#previous = snapshotOfCluster(this.#cluster, time, this.#previous);
    yield { system: vocabulary.system, snapshot: this.#previous };
    for (const { message, remedy } of errors) yield { failure: { message, remedy } };
  }

  async #ask(signal: AbortSignal): Promise<Round> {
    const round: Round = { seen: [], errors: [] };
    const answers = await Promise.allSettled(this.#targets.map((target) => target.ask(signal)));
    const survey = answers
      .flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
      .find((seen) => seen.type === 'survey');
    for (const [index, answer] of answers.entries()) {
      const target = this.#targets[index]!;
      if (survey) target.findIn(survey.addresses);
      if (answer.status === 'fulfilled') {
        this.#cluster.forget(target.assumed.broker);
        round.seen.push(...target.named(answer.value));
      } else if (answer.reason instanceof RequestError) {
        round.errors.push(answer.reason);
        round.seen.push(...target.silences(answer.reason));
      } else throw answer.reason;
    }
    // When none answers, it is as likely the recorder that is cut off.
    if (round.errors.length === answers.length) throw round.errors.find(({ remedy }) => remedy) ?? round.errors[0];
    return round;
  }
}

interface Round {
  seen: Timed[];
  errors: RequestError[];
}
