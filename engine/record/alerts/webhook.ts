import { setTimeout as sleep } from 'node:timers/promises';
import type { Alert } from '../../../shared/model/recording.ts';
import { isoTime, SECOND } from '../../../shared/text/time.ts';

const TIMEOUT = 10 * SECOND;
const RETRY_DELAYS = [SECOND, 5 * SECOND, 25 * SECOND];
const MAX_WAITING = 1000;

/** Posts alerts one at a time and in order, without ever holding up the recording. Its URL appears in no message. */
export class Webhook {
  readonly #url: URL;
  readonly #headers: Record<string, string> = { 'content-type': 'application/json' };
  readonly #onTrouble: (message: string) => void;
  readonly #stopping = new AbortController();
  #sent: Promise<void> = Promise.resolve();
  #waiting = 0;

  constructor(url: string, onTrouble: (message: string) => void) {
    this.#url = new URL(url);
    this.#onTrouble = onTrouble;
    const { username, password } = this.#url;
    if (!username && !password) return;
    this.#headers.authorization = `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}`;
    Object.assign(this.#url, { username: '', password: '' });
  }

  send({ rule, subject, message, start, end }: Alert, instance: string | null): void {
    if (this.#waiting >= MAX_WAITING) {
      this.#onTrouble(`The webhook is ${MAX_WAITING} alerts behind, so one was not sent.`);
      return;
    }
    const state = end === null ? 'firing' : 'cleared';
    // Chat services show `text`, and read markup in it.
    const text = `${end === null ? 'Alert' : 'Cleared'}: ${rule}: ${message}`
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;');
    const body = {
      state,
      rule,
      instance,
      entity: subject?.entity ?? null,
      name: subject?.name ?? null,
      message,
      start: isoTime(start),
      end: end && isoTime(end),
      text,
    };
    this.#waiting++;
    this.#sent = this.#sent.then(async () => {
      await this.#post(JSON.stringify(body));
      this.#waiting--;
    });
  }

  /** Gives what is waiting one last chance. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#stopping.abort(), TIMEOUT / 2);
    await this.#sent;
    clearTimeout(timer);
  }

  async #post(body: string): Promise<void> {
    const { signal: stopping } = this.#stopping;
    let trouble = 'the recording stopped first';
    for (const delay of [0, ...RETRY_DELAYS]) {
      try {
        await sleep(delay, undefined, { signal: stopping });
        const signal = AbortSignal.any([stopping, AbortSignal.timeout(TIMEOUT)]);
        const response = await fetch(this.#url, {
          method: 'POST',
          headers: this.#headers,
          body,
          redirect: 'manual',
          signal,
        });
        await response.body?.cancel();
        if (response.ok) return;
        trouble = `it answered ${response.status}`;
        if (response.status < 500 && response.status !== 429) break;
      } catch (error) {
        if (stopping.aborted) break;
        const { name, cause } = error as Error & { cause?: { code?: string } };
        trouble = cause?.code ?? name;
      }
    }
    this.#onTrouble(`An alert did not reach the webhook: ${trouble}.`);
  }
}
