import type { z } from 'zod';
import { type Endpoint, parsedReply, RequestError, type RequestOptions } from '../../transport/endpoint.ts';

const PREFIX = '/rest/v1';

export const pathOf = (pipeline: string, rest: string) => `/pipeline/${encodeURIComponent(pipeline)}${rest}`;

/** A Data Collector's REST API. */
export class Rest {
  readonly #endpoint: Endpoint;
  readonly #prefix: string;
  readonly #headers: Record<string, string>;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#prefix = endpoint.name.endsWith(PREFIX) ? '' : PREFIX;
    // Without the first, all but GET is refused as a forgery.
    this.#headers = {
      'x-requested-by': 'Headwater',
      ...(endpoint.token && { 'x-ss-user-auth-token': endpoint.token }),
    };
  }

  json<Value>(path: string, shape: z.ZodType<Value>, signal: AbortSignal): Promise<Value> {
    return this.#endpoint.json(this.#prefix + path, shape, { signal, headers: this.#headers });
  }

  /** For a reply that needs a parser of its own. Undefined if it is empty. */
  async parsed<Value>(path: string, parse: (text: string) => Value, signal: AbortSignal): Promise<Value | undefined> {
    const text = await this.send('GET', path, signal);
    return ['', 'null'].includes(text.trim()) ? undefined : parsedReply(`The reply to ${path}`, () => parse(text));
  }

  send(method: RequestOptions['method'], path: string, signal: AbortSignal): Promise<string> {
    const headers = { ...this.#headers, ...(method === 'POST' && { 'content-type': 'application/json' }) };
    return this.#endpoint.text(this.#prefix + path, { signal, method, headers, isUrgent: method !== 'GET' });
  }
}

/** Undefined if the request is turned down: the user may lack a role, or the pipeline may just have stopped. */
export function unlessRefused<Value>(reply: Promise<Value>): Promise<Value | undefined> {
  return reply.catch((error) => {
    if (error instanceof RequestError && error.status !== undefined) return undefined;
    throw error;
  });
}
