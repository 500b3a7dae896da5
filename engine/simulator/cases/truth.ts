import type { CauseKind } from '../../../shared/model/incidents.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Disturbance } from '../model/disturbances.ts';
import { Pe } from '../model/pe.ts';
import type { Scenario } from '../model/scenario.ts';
import { choose, type Injection, LIFTING, type Site, Unsuitable } from './site.ts';
import { Contrast, type Period, periodsOf, Trial } from './trial.ts';

/** Harm counts as clear when it lasts this long and spans two intervals between captures. */
const CLEAR_HARM = 30 * SECOND;
/** Without faults, no PE may be held up or shed for most of this long, or the case would not be harmless. */
const HARMLESS_PRESSURE = 20 * SECOND;

/** What a right analysis says of one fault. Times are epoch milliseconds. */
export interface Truth {
  kind: CauseKind;
  /** Any of these is a right answer; the first is the best. */
  roots: EntityId[];
  /** The root's operator, for the faults that lie in one. It is also among `roots`. */
  operator: EntityId | null;
  start: Millis;
  /** When the fault itself was lifted, which is before all has recovered. Null if it never was. */
  end: Millis | null;
  /** In trouble at `askAt` from this fault alone: a PE, or the host of a failed service. */
  symptom: EntityId;
  askAt: Millis;
  /** PEs that it clearly harmed, and PEs that it did not touch. The root and the doubtful ones are in neither. */
  affected: EntityId[];
  unaffected: EntityId[];
}

export interface PlacedFault {
  injection: Injection;
  site: Site;
  /** Whether it is lifted at the site's end. */
  ends: boolean;
}

/**
 * Finds what each fault did by running the model with and without it, both alone and among the others.
 * `background` is the scenario without its faults, and `pes` are its PEs in the order of deployment.
 */
export function findTruths(background: Scenario, faults: PlacedFault[], pes: Pe[], whole: Period): Truth[] {
  const trials = new Map<string, Trial>();
  const trialWith = (chosen: PlacedFault[]) => {
    const key = chosen.map((fault) => faults.indexOf(fault)).join();
    if (!trials.has(key)) trials.set(key, new Trial(withFaults(background, chosen), whole.to));
    return trials.get(key)!;
  };
  const sound = trialWith([]);
  const underPressure = (pe: number, period: Period) =>
    sound.mean('heldUp', pe, period) + sound.mean('shedding', pe, period) > 0.7;
  if (periodsOf(HARMLESS_PRESSURE, whole).some((period) => pes.some((_, pe) => underPressure(pe, period)))) {
    throw new Unsuitable();
  }

  const hidden = new Set(faults.flatMap(({ injection }) => injection.hides ?? []));
  const alone = faults.map((fault) => new Contrast(trialWith([fault]), sound));
  return faults.map((fault, index) => {
    const among = new Contrast(trialWith(faults), trialWith(faults.toSpliced(index, 1)));
    const judge = new Judge(fault, pes, [alone[index]!, among], alone.toSpliced(index, 1), whole);
    return judge.truth(background.start, hidden);
  });
}

export function withFaults(background: Scenario, faults: PlacedFault[]): Scenario {
  const injected: Disturbance[] = faults.flatMap(({ injection }) => injection.disturbances);
  return { ...background, disturbances: [...background.disturbances, ...injected] };
}

class Judge {
  readonly #fault: PlacedFault;
  readonly #pes: Pe[];
  readonly #own: Contrast[];
  readonly #others: Contrast[];
  readonly #whole: Period;

  constructor(fault: PlacedFault, pes: Pe[], own: Contrast[], others: Contrast[], whole: Period) {
    this.#fault = fault;
    this.#pes = pes;
    this.#own = own;
    this.#others = others;
    this.#whole = whole;
  }

  truth(epoch: Millis, hidden: Set<Pe>): Truth {
    const { injection, site, ends } = this.#fault;
    const { start, end, askAt } = injection.times ?? { ...site, askAt: this.#captureBefore(site.end) };
    const bystanders = this.#pes.filter((pe) => !injection.culprits.includes(pe) && !hidden.has(pe));
    const lastSeen = this.#leadingUpTo(askAt);
    const observed = site.captures.filter((time) => time <= end).map((time) => this.#leadingUpTo(time));
    const during = observed.filter(({ from }) => from >= Math.max(start, site.captures[0]!));
    const affected = bystanders.filter((pe) => during.some((period) => this.#clearly('harmed', pe, period)));

    this.#requireVisible(hidden, { from: start, to: askAt });
    const suffering = affected.filter(
      (pe) => this.#clearly('harmed', pe, lastSeen) && (injection.isSymptom?.(pe) ?? true),
    );
    const { askAbout } = injection;
    const candidates = suffering.length > 0 || !askAbout ? suffering : [askAbout];
    const recently = { from: lastSeen.from - (lastSeen.to - lastSeen.from), to: askAt };
    const symptoms = candidates.filter((entity) => !(entity instanceof Pe && this.#touchedByOthers(entity, recently)));
    // Where other faults reach all its victims too, a PE that is itself down still has one right answer.
    if (symptoms.length === 0)
      symptoms.push(...injection.culprits.filter((pe) => pe === askAbout && this.#clearly('felled', pe, lastSeen)));
    return {
      kind: injection.kind,
      roots: [...new Set(injection.roots.map((root) => root.entity))],
      operator: injection.operator?.entity ?? null,
      start: epoch + start,
      end: ends ? epoch + end : null,
      symptom: choose(site, symptoms).entity,
      askAt: epoch + askAt,
      affected: affected.map((pe) => pe.entity),
      unaffected: bystanders
        .filter((pe) => !this.#own.some((contrast) => contrast.touched(this.#pes.indexOf(pe), this.#whole)))
        .map((pe) => pe.entity),
    };
  }

  /** A fault that leaves no mark, or whose mark another fault covers, would be no fair question. */
  #requireVisible(hidden: Set<Pe>, lifetime: Period): void {
    const { injection, site } = this.#fault;
    const firstStage = this.#leadingUpTo(this.#captureBefore(site.seen));
    const pressure = this.#pes.some((pe) => !hidden.has(pe) && this.#clearly('pressed', pe, firstStage));
    if (injection.needsPressure && !pressure) throw new Unsuitable();
    if (injection.fells && !this.#clearly('felled', injection.fells, this.#leadingUpTo(lifetime.to)))
      throw new Unsuitable();
    const downedByOthers = (pe: Pe) =>
      periodsOf(SECOND, lifetime).some((period) =>
        this.#others.some((other) => other.felled(this.#pes.indexOf(pe), period)),
      );
    const hiddenByOthers = (pe: Pe) => hidden.has(pe) && !injection.hides?.includes(pe);
    const witnesses = injection.witnesses ?? injection.culprits;
    if (witnesses.some((pe) => downedByOthers(pe) || hiddenByOthers(pe))) throw new Unsuitable();
  }

  #clearly(verdict: 'harmed' | 'pressed' | 'felled', pe: Pe, period: Period): boolean {
    return this.#own.every((contrast) => contrast[verdict](this.#pes.indexOf(pe), period));
  }

  #touchedByOthers(pe: Pe, period: Period): boolean {
    return this.#others.some((contrast) => contrast.touched(this.#pes.indexOf(pe), period));
  }

  /** The last capture before a fault that is lifted at `end` begins to lift. */
  #captureBefore(end: Millis): Millis {
    return this.#fault.site.captures.findLast((time) => time <= end - LIFTING)!;
  }

  #leadingUpTo(time: Millis): Period {
    const twoCapturesBack =
      this.#fault.site.captures.filter((capture) => capture < time).at(-2) ?? Number.NEGATIVE_INFINITY;
    return { from: Math.max(Math.min(twoCapturesBack, time - CLEAR_HARM), -SECOND), to: time };
  }
}
