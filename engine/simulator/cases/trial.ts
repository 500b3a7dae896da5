import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { Simulation } from '../capture/simulation.ts';
import type { Pe } from '../model/pe.ts';
import type { Scenario } from '../model/scenario.ts';

/** What a PE goes through in one second. All but the tuples are shares of that second. */
const MEASURES = {
  handled: (pe: Pe) => pe.threads.reduce((sum, thread) => sum + thread.handled, 0),
  heldUp: (pe: Pe) => pe.heldUp,
  shedding: (pe: Pe) => Number(pe.alive && pe.threads.some(({ head }) => head.queue?.sheds && head.queue.full)),
  down: (pe: Pe) => Number(!pe.alive),
  disconnected: (pe: Pe) => Number(pe.outputs.some(({ links }) => links.some((link) => link.exists && !link.delivers))),
};

export type Measure = keyof typeof MEASURES;

/** From the scenario's start. */
export interface Period {
  from: Millis;
  to: Millis;
}

/** What truly happened to every PE in one trial, second by second. */
export class Trial {
  /** Running totals by measure, then by the PE's place in the deployment, then by second. */
  readonly #totals = new Map<string, Float64Array[]>();
  readonly #seconds: number;

  constructor(scenario: Scenario, length: Millis) {
    const simulation = new Simulation(scenario);
    const { pes } = simulation.instance;
    this.#seconds = Math.ceil(length / SECOND);
    const columns = Object.entries(MEASURES).map(([name, measure]) => {
      const totals = pes.map(() => new Float64Array(this.#seconds + 1));
      this.#totals.set(name, totals);
      return { measure, totals };
    });
    for (let second = 0; second < this.#seconds; second++) {
      simulation.advance(SECOND);
      for (const { measure, totals } of columns) {
        totals.forEach((total, index) => {
          total[second + 1] = total[second]! + measure(pes[index]!);
        });
      }
    }
  }

  mean(measure: Measure, pe: number, { from, to }: Period): number {
    const total = this.#totals.get(measure)![pe]!;
    const first = Math.max(0, Math.floor(from / SECOND));
    const last = Math.min(this.#seconds, Math.floor(to / SECOND));
    return last > first ? (total[last]! - total[first]!) / (last - first) : 0;
  }
}

/** Periods of `length` within `whole`, one starting every five seconds. */
export function periodsOf(length: Millis, whole: Period): Period[] {
  const periods: Period[] = [];
  for (let to = whole.to; to - length >= whole.from; to -= 5 * SECOND) periods.push({ from: to - length, to });
  return periods;
}

/** Two trials that differ by one fault. */
export class Contrast {
  readonly #faulty: Trial;
  readonly #sound: Trial;

  constructor(faulty: Trial, sound: Trial) {
    this.#faulty = faulty;
    this.#sound = sound;
  }

  /** Held up or shedding for most of the period, and not without the fault. */
  pressed(pe: number, period: Period): boolean {
    return this.#rise('heldUp', pe, period) > 0.7 || this.#rise('shedding', pe, period) > 0.7;
  }

  felled(pe: number, period: Period): boolean {
    return this.#rise('down', pe, period) > 0.7;
  }

  harmed(pe: number, period: Period): boolean {
    const usual = this.#sound.mean('handled', pe, period);
    const starved = usual > 1 && this.#faulty.mean('handled', pe, period) < 0.4 * usual;
    return starved || this.pressed(pe, period) || this.felled(pe, period);
  }

  /** It differs at all, if only by catching up. */
  touched(pe: number, whole: Period): boolean {
    return periodsOf(5 * SECOND, whole).some(
      (period) =>
        Math.abs(this.#rise('handled', pe, period)) > 0.1 * this.#sound.mean('handled', pe, period) + 1 ||
        (['heldUp', 'shedding', 'down', 'disconnected'] as const).some(
          (measure) => Math.abs(this.#rise(measure, pe, period)) > 0.1,
        ),
    );
  }

  #rise(measure: Measure, pe: number, period: Period): number {
    return this.#faulty.mean(measure, pe, period) - this.#sound.mean(measure, pe, period);
  }
}
