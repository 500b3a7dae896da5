import { randomBytes, timingSafeEqual } from 'node:crypto';
import { MINUTE } from '../../shared/text/time.ts';

/** Time enough for a browser to start on a busy machine. */
const CODE_LIFETIME = 2 * MINUTE;

const newSecret = () => randomBytes(24).toString('base64url');

function isSame(given: string, wanted: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(wanted)];
  return one.length === other.length && timingSafeEqual(one, other);
}

/** Who may use one run of the server. */
export class Access {
  readonly token = newSecret();
  /** Stands in for the token on a browser's command line, which every user of the machine can read. */
  readonly code = newSecret();
  #codeEnds = performance.now() + CODE_LIFETIME;

  accepts(token: string): boolean {
    return isSame(token, this.token);
  }

  /** Gives the token, once. */
  redeem(code: string): string | null {
    if (performance.now() >= this.#codeEnds || !isSame(code, this.code)) return null;
    this.#codeEnds = 0;
    return this.token;
  }
}
