import type { FlowHabit } from '../../habits/habits.ts';
import { LONGEST_FREQUENT } from '../../habits/schedules.ts';
import { isSource, isUp, Link, type Node, Step, type Tracked } from '../../signals/graph.ts';
import { NOTICE_LAG } from '../../signals/lags.ts';
import type { Meter } from '../../signals/meter.ts';
import { rateEvidence } from '../evidence.ts';
import { type Diagnosis, type Finding, named, originOf, placeOf, type Scan, type Seed } from '../finding.ts';

/** Something that should keep sending: a source, a step that passes input on, or a link behind a filter. */
export interface Emitter {
  tracked: Tracked;
  node: Node;
  output: Meter;
  /** Null for a source. */
  input: Meter | null;
}

export function forEachEmitter(node: Node, visit: (emitter: Emitter) => void): void {
  for (const step of node.steps)
    if (step.outputs > 0)
      visit({ tracked: step, node, output: step.output, input: isSource(step) ? null : step.intake });
  // To these captures, a node whose senders are all out of sight is a source.
  if (!node.everFed && !node.hasSource) visit({ tracked: node, node, output: node.intake, input: null });
  for (const link of node.outbound)
    if (link.flow.count !== link.offered.count) visit({ tracked: link, node, output: link.flow, input: link.offered });
}

export function habitOf({ tracked, node }: Emitter): FlowHabit {
  const receiver = tracked instanceof Link && tracked.to?.steps[0]?.key;
  const name = tracked === node ? 'node' : receiver ? `to ${receiver}` : `${tracked.state.kind} ${tracked.key}`;
  node.habit.flows[name] ??= {};
  return node.habit.flows[name];
}

export function rootOf({ tracked, node }: Emitter): Pick<Diagnosis, 'root' | 'origins' | 'place'> {
  const isWholeNode = tracked instanceof Step && node.steps.length === 1;
  return {
    root: named(isWholeNode ? node : tracked),
    origins: [named(tracked instanceof Link ? tracked : node)],
    place: placeOf(node),
  };
}

export function renew({ time }: Scan, { tracked, node }: Emitter, finding: Finding): void {
  finding.renew(time, tracked instanceof Link ? { type: 'cut', link: tracked } : { type: 'silent', node });
}

/** Some sources pause while another node of their group is brought back. */
export function pauseForFailure({ explained, time, vocabulary }: Scan, { node, output }: Emitter) {
  if (output.rate || node.blocked || explained.size === 0 || explained.has(node) || node.finished) return undefined;
  const { nodes } = node.group;
  const regionsOf = ({ steps }: Node) =>
    steps.flatMap(({ state }) => state.attributes[vocabulary.fields.consistentRegion] ?? []);
  const [own, knowsRegions] = [regionsOf(node), nodes.some((other) => regionsOf(other).length > 0)];
  const finding = nodes
    .filter(
      (other) =>
        (!isUp(other) || other.replaced) && (!knowsRegions || regionsOf(other).some((region) => own.includes(region))),
    )
    .map((other) => explained.get(other))
    .find(Boolean);
  if (!finding || (output.movedAt ?? time) < (finding.onset.earliest ?? 0) - NOTICE_LAG) return undefined;
  const sign = nodes
    .flatMap(({ steps }) => steps)
    .find(({ inputs, outputs }) => knowsRegions || inputs + outputs === 0);
  const summary = sign && vocabulary.kinds[sign.state.kind]!.pauseIfPortless;
  if (!summary) return undefined;
  const [via, evidence] = [originOf(finding.diagnosis), rateEvidence(node, node.intake)];
  const seed: Seed = { type: 'silent', node, as: { effect: 'blocked', summary, via, link: null, depth: 1, evidence } };
  return { finding, seed };
}

export function isRunning({ tracked, node }: Emitter): boolean {
  return !(tracked instanceof Step ? tracked : node).finished && isUp(node) && isUp(node.group) && isUp(tracked);
}

/** Whatever it fails to send now has another explanation. */
export function isExcused({ explained, time }: Scan, emitter: Emitter): boolean {
  const { node, output, input } = emitter;
  const starved =
    input !== null &&
    (node.inIncident || !input.isIntermittent || time - (input.movedAt ?? time) > LONGEST_FREQUENT) &&
    (input.rate === 0 || (input.rate === null && node.measured && input.movedAt !== node.collectedAt));
  // Waiting by habit keeps nothing from being sent.
  const isHeld = node.blocked && !(node.habitual && (input ?? output).rate !== 0);
  const waits = isHeld || node.outbound.some(({ to, required }) => required && to && explained.has(to));
  return starved || waits || !isRunning(emitter) || explained.has(node);
}
