import type { Replication } from '../../../model/vocabulary.ts';
import type { Node } from '../../signals/graph.ts';
import { sinceLastCapture } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, forgetFinished, type Scan } from '../finding.ts';
import { REJOIN_WINDOW } from '../persistence.ts';
import { assignBlame, type Charge } from './replica-blame.ts';
import { BY_GRAVITY, diagnoseNode, diagnoseUnknown } from './replica-diagnosis.ts';
import { harmsOf } from './replica-harms.ts';

interface Case {
  finding: Finding;
  /** How much the diagnosis that it is named for had to tell. */
  weight: number[];
}

/** Peers in trouble: one finding for each, with all the parts that miss it. */
export class ReplicaDetector implements Detector {
  readonly #fields: Replication;
  /** The key null is for replicas that cannot be put down to a node. */
  readonly #cases = new Map<Node | null, Case>();
  #blamed: Node[] = [];

  constructor(fields: Replication) {
    this.#fields = fields;
  }

  scan(scan: Scan): void {
    const [whole] = scan.graph.groups.values();
    if (!whole) return;
    forgetFinished(this.#cases);
    const charges = assignBlame(scan, this.#fields, this.#blamed);
    this.#blamed = [...charges.keys()].filter((node) => node !== null);
    if (!charges.has(null)) this.#nameTheUnknown(scan);
    for (const node of scan.graph.nodes.values()) {
      const diagnosis = diagnoseNode(scan, this.#fields, node, charges.get(node));
      if (diagnosis) this.#follow(scan, node, diagnosis, charges.get(node));
    }
    const rest = charges.get(null);
    if (rest) this.#follow(scan, null, diagnoseUnknown(scan, this.#fields, whole, rest), rest);
  }

  /** Trouble that had no culprit is the same incident once one shows. */
  #nameTheUnknown({ graph }: Scan): void {
    const unknown = this.#cases.get(null);
    const culprit = this.#blamed.find((node) => !this.#cases.has(node));
    if (!culprit || unknown?.finding.activeAt !== graph.previous) return;
    const { finding } = unknown;
    for (const { spells } of finding.victims.values())
      for (const spell of spells) if (spell.via === finding.diagnosis.root.entity) spell.via = culprit.entity;
    finding.victims.delete(culprit.entity);
    this.#cases.delete(null);
    this.#cases.set(culprit, { finding, weight: [] });
  }

  #follow(scan: Scan, node: Node | null, diagnosis: Diagnosis, charge: Charge | undefined): void {
    const { time, graph } = scan;
    const known = this.#cases.get(node);
    const followed = known ?? { finding: scan.open(diagnosis, onsetOf(scan, node)), weight: [] };
    this.#cases.set(node, followed);
    const { finding } = followed;
    // It is told as at its worst, and not as in its last moments.
    const weight = [
      BY_GRAVITY.indexOf(diagnosis.kind),
      Number(diagnosis.severity === 'critical'),
      Number(node?.status === 'failed' || node?.status === 'unknown'),
      Number(!!charge && !charge.inference),
      charge ? charge.parts.length + charge.tallies.length : 0,
    ];
    if (outweighs(weight, followed.weight)) [finding.diagnosis, followed.weight] = [diagnosis, weight];
    // One request may fail for any reason.
    finding.confirmed ||= diagnosis.kind !== 'unreachable' || finding.activeAt === graph.previous;
    finding.keepUntil = finding.confirmed ? time + REJOIN_WINDOW : time;
    finding.renew(time);
    finding.harms = charge ? harmsOf(scan, this.#fields, diagnosis.root, node, charge) : [];
  }
}

function outweighs(one: number[], other: number[]): boolean {
  const at = one.findIndex((value, index) => value !== other[index]);
  return at >= 0 && one[at]! > (other[at] ?? Number.NEGATIVE_INFINITY);
}

/** Of a node that is in trouble when first seen, the past is unknown. */
function onsetOf(scan: Scan, node: Node | null) {
  return node && !node.before ? { earliest: null, latest: scan.time } : sinceLastCapture(scan);
}
