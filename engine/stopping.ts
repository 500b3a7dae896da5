import { setImmediate } from 'node:timers/promises';

/** For long work that awaits nothing real: a signal is only heard between turns of the event loop. */
export async function stopIfAsked(signal: AbortSignal | undefined): Promise<void> {
  if (!signal) return;
  await setImmediate();
  signal.throwIfAborted();
}

/** As `stopIfAsked`, before a step that cannot be taken back. The first turn may have begun before the signal came. */
export async function lastChanceToStop(signal: AbortSignal | undefined): Promise<void> {
  await stopIfAsked(signal);
  await stopIfAsked(signal);
}
