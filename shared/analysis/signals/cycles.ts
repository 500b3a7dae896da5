import { maxBy } from '../../text/numbers.ts';
import type { Node } from './graph.ts';
import { worstStep } from './timed-pressure.ts';

const waitedOn = ({ outbound }: Node) => outbound.flatMap(({ pressing, to }) => (pressing && to) || []);

function reachedFrom(node: Node): Set<Node> {
  const reached = new Set(waitedOn(node));
  for (const next of reached) for (const further of waitedOn(next)) reached.add(further);
  return reached;
}

/**
 * Nodes in a loop can all wait on each other, so that none looks like the bottleneck. Returns, for each such loop,
 * the one that waits least: it does the most work, or is where the loop was overfed.
 */
export function loopBottlenecks(nodes: Node[]): Node[] {
  const waiting = new Set(nodes.filter(({ outbound }) => outbound.some(({ pressing, to }) => pressing && to)));
  // What is left once all is taken away that waits on something outside is a loop, or waits on one.
  for (let size = -1; size !== waiting.size; ) {
    size = waiting.size;
    for (const node of waiting) if (waitedOn(node).some((other) => !waiting.has(other))) waiting.delete(node);
  }
  const found: Node[] = [];
  for (const node of waiting) {
    const loop = reachedFrom(node);
    if (!loop.has(node) || [...loop].some((other) => !reachedFrom(other).has(node))) continue;
    for (const member of loop) waiting.delete(member);
    const waits = (member: Node) =>
      Math.max(
        worstStep(member, 'waiting').percent,
        ...member.outbound.map(({ congestion }) => congestion?.value ?? 0),
      );
    found.push(maxBy(loop, (member) => -waits(member))!);
  }
  return found;
}
