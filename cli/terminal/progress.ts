import type { ImportProgress } from '../../shared/api/api.ts';
import { formatCount } from '../../shared/text/numbers.ts';

const PHASES = { reading: 'Reading captures', storing: 'Sorting', analysing: 'Analysing' };
const QUIET_MS = 1000;

/** Shows progress on stderr once the work has taken a second: in place on a terminal, a line now and then in a log. */
export function progressReporter(): ((progress: ImportProgress) => void) & Disposable {
  const { isTTY } = process.stderr;
  let next = performance.now() + QUIET_MS;
  const report = ({ phase, done, total }: ImportProgress) => {
    if (performance.now() < next) return;
    next = performance.now() + (isTTY ? 100 : 5000);
    const text = `${PHASES[phase]}: ${formatCount(done)}${total === null ? '' : ` of ${formatCount(total)}`}`;
    process.stderr.write(isTTY ? `\r\x1b[K${text}` : `${text}\n`);
  };
  return Object.assign(report, { [Symbol.dispose]: () => isTTY && process.stderr.write('\r\x1b[K') });
}
