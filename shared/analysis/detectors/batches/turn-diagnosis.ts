import type { Evidence } from '../../../model/incidents.ts';
import { formatCount, sum } from '../../../text/numbers.ts';
import { duration, type Millis, SECOND } from '../../../text/time.ts';
import type { Link, Node } from '../../signals/graph.ts';
import type { Turn } from '../../signals/turn.ts';
import { corroboration, FACTORS, rateEvidence, readingEvidence } from '../evidence.ts';
import { type Diagnosis, named, placeOf, type Seed } from '../finding.ts';

const length = (time: Millis) => (time < 10 * SECOND ? `${formatCount(time)} ms` : duration(time));

export function diagnoseSlowTurn({ node, time, usual, isOrigin }: Turn, turns: Turn[]): Diagnosis {
  const share = (of: (turn: Turn) => number | undefined, own: number) =>
    `${Math.round((100 * own) / (sum(turns, (turn) => of(turn) ?? 0) || 1))}%`;
  const after = share((turn) => turn.time?.value, time!.value);
  const ofShare: Evidence = {
    ...named(node),
    field: 'share of batch time',
    before: share((turn) => turn.usual?.time, usual!.time),
    after,
    time: node.seenAt,
    basis: 'inferred',
  };
  return {
    kind: 'slow',
    root: named(node),
    headline: 'slowed down',
    detail: `it took ${length(time!.value)} for a batch instead of ${length(usual!.time)}, ${after} of the whole`,
    evidence: [
      ...readingEvidence(node, usual!.time, time, 'in milliseconds'),
      ofShare,
      ...rateEvidence(node, node.work),
    ],
    factors: isOrigin
      ? [FACTORS.suspected]
      : [FACTORS.inferred, corroboration('The others took no longer for theirs.')],
    notCaptured: isOrigin ? ['Its time includes waiting for input, so it may only have been sent less.'] : [],
    place: placeOf(node),
  };
}

export function diagnoseStuckTurn({ node, held, holding, usual }: Turn): Diagnosis {
  return {
    kind: 'hung',
    root: named(node),
    headline: 'got stuck on a batch',
    detail: `it held it for at least ${duration(held)}`,
    evidence: [
      ...readingEvidence(
        node,
        null,
        holding,
        usual ? `in milliseconds; a batch usually takes ${length(usual.time)}` : 'in milliseconds',
      ),
      ...rateEvidence(node, node.work),
    ],
    factors: [FACTORS.reported, ...(usual ? [] : [FACTORS.noBaseline])],
    place: placeOf(node),
  };
}

/** All of its group wait for it: those below it for their input, and the others for the next batch. */
export function waitingFor(root: Node): Seed[] {
  const seeds: Seed[] = [{ type: 'slow', node: root }];
  const depths = new Map([[root, 0]]);
  const reach = (node: Node | null, via: Node, link: Link | null, isBelow: boolean) => {
    if (!node || depths.has(node)) return;
    const depth = depths.get(via)! + 1;
    depths.set(node, depth);
    const summary = isBelow ? `waited for its input from ${via.name}` : `waited for ${root.name} to finish each batch`;
    const common = { summary, via: via.entity, link: link?.entity ?? null, depth };
    const effect = isBelow ? 'starved' : 'backpressured';
    seeds.push({ type: 'slow', node, as: { ...common, effect, evidence: rateEvidence(node, node.work) } });
  };
  for (const node of depths.keys()) for (const link of node.outbound) reach(link.to, node, link, true);
  for (const node of depths.keys()) {
    for (const link of node.inbound) reach(link.from, node, link, false);
    for (const link of node.outbound) reach(link.to, node, link, true);
  }
  for (const node of root.group.nodes) reach(node, root, null, false);
  return seeds;
}
