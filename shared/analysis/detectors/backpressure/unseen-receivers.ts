import { kindWithRole } from '../../../model/vocabulary.ts';
import { isCatchingUp } from '../../signals/baseline.ts';
import type { Link } from '../../signals/graph.ts';
import { congestionEvidence, FACTORS, rateEvidence } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, forgetFinished, named, type Scan } from '../finding.ts';
import { hasLasted, onsetOfPressure, REJOIN_WINDOW } from '../persistence.ts';

/** Backpressure that comes from beyond what the captures show. */
export class UnseenReceiverDetector implements Detector {
  readonly needs: Detector['needs'] = ['link'];
  private readonly unseen = new Map<Link, { finding: Finding; readings: number }>();

  scan(scan: Scan): void {
    forgetFinished(this.unseen);
    for (const link of scan.graph.links.values()) if (link.congested && !link.to) this.follow(scan, link);
  }

  private follow(scan: Scan, link: Link): void {
    const { from } = link;
    if (isCatchingUp(from)) return;
    const unseen = this.unseen.get(link) ?? {
      finding: scan.open(diagnose(scan, link), onsetOfPressure(scan, from)),
      readings: 0,
    };
    this.unseen.set(link, unseen);
    const { finding } = unseen;
    if (from.measured) unseen.readings++;
    if (!finding.confirmed) finding.diagnosis = diagnose(scan, link);
    if (hasLasted(scan, finding.start, unseen.readings, link.offered.ratio)) finding.confirm();
    if (finding.confirmed) finding.keepUntil = scan.time + REJOIN_WINDOW;
    finding.renew(scan.time, { type: 'cut', link });
  }
}

function diagnose({ vocabulary }: Scan, link: Link): Diagnosis {
  const receiver = `${kindWithRole(vocabulary, 'node').noun} ${link.targetKey}`;
  return {
    kind: 'unseen-receiver',
    root: named(link),
    headline: 'backed up',
    detail: `the cause is at or beyond ${receiver}, which is not in the captures`,
    evidence: [...congestionEvidence(link), ...rateEvidence(link.from, link.offered)],
    factors: [FACTORS.inferred],
    notCaptured: [`${receiver} is in no capture; a job filter or an access list may hide it.`],
    place: { node: { key: link.targetKey, name: receiver, launch: null }, hosts: [], group: link.from.group },
  };
}
