import type { Overview } from '../../../shared/api/api.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { slice } from '../../session/session.ts';

interface Comparing {
  /** Another trace to compare with. */
  baseline: Pick<Overview, 'path' | 'name' | 'start' | 'end'> | null;
  /** Null leaves the choice to the panel. */
  from: Millis | null;
  /** Null follows the cursor. */
  to: Millis | null;
}

export const comparing = slice('compare', (): Comparing => ({ baseline: null, from: null, to: null }));
