import type { Clock } from './clock.ts';
import type { Job } from './pe.ts';
import { noise } from './random.ts';

const RESET_SECONDS = 3;

/** Pauses the job's sources to checkpoint every `period` seconds. After a failure it holds them, and they replay. */
export function keepConsistent(job: Job, period: number, clock: Clock): void {
  const supplies = job.pes.flatMap((pe) => pe.operators).flatMap((operator) => operator.supply ?? []);
  const { key } = job.pes[0]!;
  let nextDrain = clock.now + period * noise(key, 0);
  let resumeAt = 0;
  clock.repeat(() => {
    const { now } = clock;
    const whole = job.pes.every((pe) => pe.processing);
    const drains = whole && now >= nextDrain && now >= resumeAt;
    if (!whole) resumeAt = now + RESET_SECONDS;
    if (drains) {
      resumeAt = now + 1 + 2 * noise(key + 2, now);
      nextDrain = now + period;
    }
    for (const supply of supplies) {
      if (!whole) supply.backlog += supply.readSinceCheckpoint;
      supply.paused = now < resumeAt;
      if (supply.paused) supply.readSinceCheckpoint = 0;
    }
    return true;
  });
}
