import * as z from 'zod';
import { HOUR, MINUTE, type Millis, SECOND } from '../../../shared/text/time.ts';
import { type Endpoint, RequestError, type RequestOptions } from '../../transport/endpoint.ts';

interface Token {
  value: string;
  lasts: Millis;
}

type LogIn = (signal: AbortSignal) => Promise<Token>;

/** Both as IBM's own clients take them. */
const ACCESS_TOKEN_LASTS = 4 * MINUTE;
const CLOUD_PAK_TOKEN_LASTS = 11 * HOUR;
const RENEW_AT_SHARE = 0.8;

/** Follows the API's links, but only on the host that the user named: a cluster often gives its inner names. */
export class RestClient {
  readonly endpoint: Endpoint;
  /** Cloud Pak may serve an instance on another port than its own. */
  port: string | undefined;
  #logIn: LogIn | undefined;
  #token: Promise<{ value: string; renewAt: Millis }> | undefined;

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
  }

  get<Value>(link: string, shape: z.ZodType<Value>, signal: AbortSignal): Promise<Value> {
    return this.#authorised({ signal }, (options) => this.endpoint.json(pathOf(link), shape, options));
  }

  text(link: string, options: RequestOptions): Promise<string> {
    return this.#authorised(options, (options) => this.endpoint.text(pathOf(link), options));
  }

  /** All pages. A list that changes while it is read may skip an item, which would then seem to be gone. */
  async list<Item>(link: string, name: string, item: z.ZodType<Item>, signal: AbortSignal): Promise<Item[]> {
    const shape = z
      .object({ total: z.number().nullish(), next: z.string().nullish() })
      .and(z.object({ [name]: z.array(item) }));
    for (let attempt = 0; attempt < 2; attempt++) {
      const [items, totals, asked] = [[] as Item[], new Set<unknown>(), new Set<string>()];
      for (let next: string | null | undefined = link; next && !asked.has(next); ) {
        asked.add(next);
        const page: z.infer<typeof shape> = await this.get(next, shape, signal);
        for (const each of page[name]!) items.push(each);
        totals.add(page.total);
        next = page.next;
      }
      if (totals.values().every((total) => (total ?? items.length) === items.length)) return items;
    }
    throw new RequestError(`The list of ${name} kept changing while its pages were read.`, null, 200);
  }

  /** Stays with Basic if the service that gives tokens cannot be reached here. */
  async useAccessTokens(link: string, signal: AbortSignal): Promise<void> {
    const shape = z.object({ accessToken: z.string(), expireTime: z.coerce.number().nullish() });
    await this.#use(signal, async (signal) => {
      const options = posting({ audience: ['streams'] }, signal);
      const { accessToken, expireTime } = await this.endpoint.json(pathOf(link), shape, options);
      return { value: accessToken, lasts: expireTime ? expireTime * SECOND - this.endpoint.now() : ACCESS_TOKEN_LASTS };
    }).catch((error) => {
      if (!(error instanceof RequestError)) throw error;
    });
  }

  useCloudPak(login: { username: string; password: string }, signal: AbortSignal): Promise<void> {
    return this.#use(signal, async (signal) => {
      const options = posting(login, signal, { authorization: undefined });
      const { token } = await this.endpoint.json('/icp4d-api/v1/authorize', z.object({ token: z.string() }), options);
      return { value: token, lasts: CLOUD_PAK_TOKEN_LASTS };
    });
  }

  async #use(signal: AbortSignal, logIn: LogIn): Promise<void> {
    await this.#renew(signal, logIn);
    this.#logIn = logIn;
  }

  #renew(signal: AbortSignal, logIn = this.#logIn!) {
    this.#token = logIn(signal).then(
      ({ value, lasts }) => {
        this.endpoint.keepSecret(value);
        return { value, renewAt: this.endpoint.now() + RENEW_AT_SHARE * lasts };
      },
      (error) => {
        this.#token = undefined;
        throw error;
      },
    );
    return this.#token;
  }

  /** Requests that find the token old, or are refused with it, share one renewal. */
  async #authorised<Reply>(given: RequestOptions, ask: (options: RequestOptions) => Promise<Reply>): Promise<Reply> {
    const options = { ...given, fromRoot: { port: this.port } };
    if (!this.#logIn) return ask(options);
    const askWith = ({ value }: { value: string }) =>
      ask({ ...options, headers: { authorization: `Bearer ${value}` } });
    const held = this.#token ?? this.#renew(given.signal);
    const renewed = () => (this.#token !== held && this.#token) || this.#renew(given.signal);
    const token = await held;
    if (token.renewAt <= this.endpoint.now()) return askWith(await renewed());
    return askWith(token).catch(async (error) => {
      if (!(error instanceof RequestError && error.status === 401)) throw error;
      return askWith(await renewed());
    });
  }
}

function pathOf(link: string): string {
  const url = URL.parse(link, 'http://host');
  if (!url) throw new RequestError('The instance gave a link that is no URL.', null, 200);
  return url.pathname + url.search;
}

function posting(body: object, signal: AbortSignal, headers: RequestOptions['headers'] = {}): RequestOptions {
  const json = { 'content-type': 'application/json', accept: 'application/json' };
  return { signal, method: 'POST', fromRoot: {}, body: JSON.stringify(body), headers: { ...json, ...headers } };
}

/** What has gone since it was listed is no failure. */
export function unlessGone(error: unknown): undefined {
  if (!(error instanceof RequestError && error.status === 404)) throw error;
}
