import { maxBy } from '../../text/numbers.ts';
import { isUp, type Node, type Step } from './graph.ts';
import type { Thresholds } from './thresholds.ts';

/** Once a link is congested, its receiver may ease off by this much without ending that. */
const RELEASE_SHARE = 0.8;

/** Its steps account for their time, and its links have no measure of their own. */
export const isTimed = ({ steps }: Node) => steps.some(({ time }) => time.waiting !== null);

/** A node is held up as far as any of its parallel steps is, since each of its senders feeds them all. */
export function worstStep({ steps }: Node, share: 'waiting' | 'engaged'): { step: Step; percent: number } {
  const step = maxBy(steps, ({ time }) => time[share] ?? 0)!;
  return { step, percent: step?.time[share] ?? 0 };
}

/** The time that a sender waits is not told apart by link. It waits on those receivers that have no time to spare. */
export function shareOutWaitingTime(
  node: Node,
  { waitingPercent, saturatedPercent, congestedPercent }: Thresholds,
): void {
  const { step, percent } = worstStep(node, 'waiting');
  for (const link of node.outbound) {
    const { to } = link;
    const ease = link.congested ? RELEASE_SHARE : 1;
    const isFull =
      !!to &&
      isUp(to) &&
      (worstStep(to, 'engaged').percent >= saturatedPercent * ease ||
        worstStep(to, 'waiting').percent >= congestedPercent);
    link.congestion = {
      name: `share of ${step.time.fields.waiting}`,
      value: isFull ? Math.round(percent) : 0,
      changedAt: Number.NaN,
    };
    link.congested = isUp(node) && isFull && percent >= waitingPercent * ease;
    link.pressing = link.congested;
  }
}
