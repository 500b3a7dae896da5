import { vi } from 'vitest';

/** Until it is disposed of, the date moves only with `vi.setSystemTime`. Timers run as usual. */
export function stoppedClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  return { [Symbol.dispose]: () => void vi.useRealTimers() };
}
