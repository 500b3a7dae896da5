import { type Millis, SECOND } from '../../text/time.ts';
import type { Reading } from './meter.ts';

/** A wait that is still going on may be booked only every 5 s. Over this long, that errs by a third at the most. */
const WINDOW = 15 * SECOND;

interface TimeSpent {
  at: Millis;
  waiting: number;
  idle: number;
}

/** How a step spends its time, in percent, from counters of the time that it has waited to send and for input. */
export class TimeAccount {
  /** Unable to send. */
  waiting: number | null = null;
  /** Working or unable to send: anything but waiting for input. */
  engaged: number | null = null;
  calmEngaged: number | null = null;
  /** The metrics' names, for evidence. */
  fields = { waiting: '', idle: '' };
  private history: TimeSpent[] = [];

  /** `moving` says that items kept coming, so that no wait for input can have been long. */
  read(waiting: Reading | undefined, idle: Reading | undefined, at: Millis, moving: boolean): void {
    const last = this.history.at(-1);
    if (!waiting || !idle || (last && (at <= last.at || waiting.value < last.waiting || idle.value < last.idle)))
      this.restart();
    if (!waiting || !idle) return;
    this.fields = { waiting: waiting.name, idle: idle.name };
    const history = this.history;
    while (history.length > 1 && at - history[1]!.at >= WINDOW) history.shift();
    const [first, previous] = [history[0], history.at(-1)];
    const now = { at, waiting: waiting.value, idle: idle.value };
    history.push(now);
    if (!first || !previous) return;
    const share = (since: TimeSpent, of: 'waiting' | 'idle') =>
      Math.min(100, (100 * (now[of] - since[of])) / (at - since.at));
    const mean = (of: 'waiting' | 'idle') => share(first, of);
    this.waiting = Math.max(share(previous, 'waiting'), mean('waiting'));
    this.engaged = moving ? 100 - share(previous, 'idle') : at - first.at >= WINDOW ? 100 - mean('idle') : null;
  }

  restart(): void {
    [this.history, this.waiting, this.engaged] = [[], null, null];
  }
}
