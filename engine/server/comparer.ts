import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { ApiRequest } from '../../shared/api/api.ts';
import type { Comparison } from '../../shared/api/review.ts';
import { UserError } from '../../shared/text/errors.ts';
import { SECOND } from '../../shared/text/time.ts';
import { inPackage } from '../paths.ts';

export type Request = ApiRequest<'compare'>;
export type Outcome = Comparison | { refusal: string };

/** A comparison follows the cursor, so the next is likely to come soon. */
const LONGEST_IDLE = 20 * SECOND;
/** It holds a second copy of what it reads, so it gets little for short-lived objects. */
const LIMITS = { maxYoungGenerationSizeMb: 12 };

/** Compares in a thread of its own, one request after another, so that stepping goes on meanwhile. */
export class Comparer {
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #stopped = false;

  async compare(request: Request): Promise<Comparison> {
    const asked = this.#last.then(() => this.#ask(request));
    this.#last = asked.catch(() => this.#release());
    const outcome = await asked;
    if ('refusal' in outcome) throw new UserError(outcome.refusal);
    return outcome;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#release();
  }

  async #ask(request: Request): Promise<Outcome> {
    if (this.#stopped) return { refusal: 'The server is stopping.' };
    clearTimeout(this.#idle);
    this.#worker ??= new Worker(inPackage('dist', 'compare-worker.js'), { resourceLimits: LIMITS });
    this.#worker.postMessage(request);
    const [outcome] = await once(this.#worker, 'message');
    this.#idle = setTimeout(() => this.#release(), LONGEST_IDLE).unref();
    return outcome;
  }

  async #release(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }
}
