import type { Replication } from '../../../model/vocabulary.ts';
import { counted } from '../../../text/numbers.ts';
import type { Millis } from '../../../text/time.ts';
import { list } from '../../answers/sentences.ts';
import type { Group, Node } from '../../signals/graph.ts';
import { attributeEvidence, FACTORS, sinceLastCapture } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, named, type Scan } from '../finding.ts';
import { keysIn } from './replica-blame.ts';

interface Episode {
  finding: Finding;
  /** Who was the coordinator before. */
  former: Node | undefined;
  /** The latest of the collections that first showed it. */
  seenBy: Millis;
  /** It is more than nodes being asked one after another, while the office passed between them. */
  isProven: boolean;
}

/** A system that needs exactly one coordinator, and has none or several. */
export class CoordinatorDetector implements Detector {
  readonly #fields: Replication;
  #episode: Episode | undefined;
  #sole: Node | undefined;

  constructor(fields: Replication) {
    this.#fields = fields;
  }

  scan(scan: Scan): void {
    const [whole] = scan.graph.groups.values();
    if (!whole) return;
    const keys = keysIn(whole, this.#fields.coordinator);
    const acting = whole.nodes.filter(({ key }) => keys.includes(key));
    if (acting.length === 1) this.#settle(acting[0]!);
    else if (acting.length > 1 || keys[0] === this.#fields.nobody) this.#follow(scan, whole, acting);
    else this.#episode = undefined;
  }

  #settle(sole: Node): void {
    const episode = this.#episode;
    if (episode && !episode.isProven && episode.former && episode.former !== sole) episode.finding.discard();
    [this.#episode, this.#sole] = [undefined, sole];
  }

  #follow(scan: Scan, whole: Group, acting: Node[]): void {
    const diagnosis = diagnose(whole, acting, this.#fields.coordinator);
    const times = (acting.length > 0 ? acting : whole.nodes).flatMap(({ collectedAt }) => collectedAt ?? []);
    if (this.#episode?.finding.diagnosis.kind !== diagnosis.kind) {
      const finding = scan.open(diagnosis, sinceLastCapture(scan));
      this.#episode = { finding, former: this.#sole, seenBy: Math.max(...times), isProven: false };
    }
    const { finding, seenBy } = this.#episode;
    this.#episode.isProven ||= Math.min(...times) >= seenBy || finding.activeAt > finding.start;
    finding.confirmed = true;
    finding.renew(scan.time);
  }
}

/** The attribute is named as users call the office. */
function diagnose(whole: Group, acting: Node[], office: string): Diagnosis {
  const common = {
    root: named(whole),
    evidence: attributeEvidence(whole, office),
    factors: [FACTORS.reported],
    place: { hosts: [], group: whole },
    severity: 'critical' as const,
  };
  if (acting.length === 0) return { ...common, kind: 'no-coordinator', headline: `was left with no ${office}` };
  return {
    ...common,
    kind: 'rival-coordinators',
    origins: [whole, ...acting].map(named),
    headline: `came to have ${counted(acting.length, office)}`,
    detail: list(acting.map(({ name }) => name)),
  };
}
