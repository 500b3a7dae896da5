import { maxBy, sum } from '../../../text/numbers.ts';
import { type Millis, SECOND } from '../../../text/time.ts';
import { type Group, isUp, type Node } from '../../signals/graph.ts';
import type { Turn } from '../../signals/turn.ts';
import { sinceLastCapture } from '../evidence.ts';
import { type Detector, type Diagnosis, type Finding, mayGoOn, type Onset, type Scan } from '../finding.ts';
import { hasLasted, REJOIN_WINDOW } from '../persistence.ts';
import { diagnoseSlowTurn, diagnoseStuckTurn, waitingFor } from './turn-diagnosis.ts';

/** A node is stuck once it has held a batch for this many of its usual turns. */
const STUCK_TURNS = 10;
/** Times are taken in whole milliseconds, and a few more are noise. */
const NOTICEABLE: Millis = 5;

interface Trouble {
  finding: Finding;
  node: Node;
  readings: number;
  /** The longest that it took or held a batch. The diagnosis is of then. */
  worst: Millis;
}

/**
 * Groups whose nodes take turns on a batch. They have no queues, so all slow down together, and only the time that
 * each takes tells which is the cause.
 */
export class TurnDetector implements Detector {
  readonly needs: Detector['needs'] = ['batchTime'];
  private readonly troubles = new WeakMap<Group, Trouble>();

  scan(scan: Scan): void {
    for (const group of scan.graph.groups.values()) {
      const turns = group.nodes.flatMap(({ measured, turn }) => (measured && turn) || []);
      if (!group.takesTurns || !isUp(group)) continue;
      const stuck = maxBy(
        turns.filter((turn) => isStuck(scan, turn)),
        ({ held }) => held,
      );
      const slow = stuck ? undefined : slowest(scan, turns);
      if (stuck) {
        const since = stuck.node.collectedAt! - stuck.held;
        const onset = { earliest: since, latest: since };
        this.follow(scan, stuck.node, stuck.held, diagnoseStuckTurn(stuck), onset).finding.confirm();
      } else if (slow) {
        const diagnosis = diagnoseSlowTurn(slow, turns);
        const { finding, readings } = this.follow(
          scan,
          slow.node,
          slow.time!.value,
          diagnosis,
          sinceLastCapture(scan, slow.node),
        );
        finding.confirmed ||= hasLasted(scan, finding.start, readings, slow.node.work.ratio, { timed: true });
      } else if (!this.goesOn(scan, group, turns)) for (const turn of turns) turn.learn(scan.time, scan.thresholds);
    }
  }

  private follow(scan: Scan, node: Node, length: Millis, diagnosis: Diagnosis, onset: Onset): Trouble {
    let trouble = this.troubles.get(node.group);
    if (!trouble?.finding.isOpen || trouble.node !== node || !mayGoOn(trouble.finding, diagnosis))
      trouble = { finding: scan.open(diagnosis, onset), node, readings: 0, worst: 0 };
    this.troubles.set(node.group, trouble);
    trouble.readings++;
    if (length > trouble.worst) [trouble.worst, trouble.finding.diagnosis] = [length, diagnosis];
    renew(scan, trouble);
    return trouble;
  }

  /** A capture may be of another group, or come while the slow node is still at one batch. */
  private goesOn(scan: Scan, group: Group, turns: Turn[]): boolean {
    const trouble = this.troubles.get(group);
    if (!trouble?.finding.isOpen || trouble.finding.activeAt !== scan.graph.previous) return false;
    const turn = turns.find(({ node }) => node === trouble.node);
    if (turn && !(turn.batches.rate === 0 && turn.holding)) return false;
    renew(scan, trouble);
    return true;
  }
}

function renew(scan: Scan, { finding, node }: Trouble): void {
  finding.renew(scan.time, ...waitingFor(node));
  if (finding.confirmed) finding.keepUntil = scan.time + REJOIN_WINDOW;
  for (const each of node.group.nodes) scan.explained.set(each, finding);
}

/** An origin that holds the batch is waiting for input, which is a silence. */
function isStuck({ thresholds }: Scan, turn: Turn): boolean {
  const usual = turn.usual?.time ?? turn.time?.value ?? 0;
  return !turn.isOrigin && turn.held >= Math.max(thresholds.silentSeconds * SECOND, STUCK_TURNS * usual);
}

/** The node that adds most to a batch's time, of those whose share of it has grown. */
function slowest({ thresholds }: Scan, all: Turn[]): Turn | undefined {
  const turns = all.filter(({ time, usual }) => time && usual);
  const [total, usualTotal] = [sum(turns, ({ time }) => time!.value), sum(turns, ({ usual }) => usual!.time)];
  const excesses = turns.flatMap((turn) => {
    const [time, usual] = [turn.time!.value, turn.usual!];
    // Larger batches take longer, and so does everything on a busy machine. Neither is this node's doing.
    const fullness = usual.size > 0 ? (turn.size ?? usual.size) / usual.size : turn.size ? Infinity : 1;
    const others = (total - time + NOTICEABLE) / (usualTotal - usual.time + NOTICEABLE);
    const expected = Math.max(1, usual.time) * Math.max(1, fullness, others);
    // Less input makes an origin wait longer, or send smaller batches.
    const factor = thresholds.slowTurnFactor ** (turn.isOrigin ? 2 : 1);
    const isExcused = turn.isOrigin && fullness < thresholds.slowShare;
    const matters = time - expected >= Math.max(NOTICEABLE, usualTotal * (1 / thresholds.slowShare - 1));
    return time >= factor * expected && matters && !isExcused ? [{ turn, excess: time - expected }] : [];
  });
  return maxBy(excesses, ({ excess }) => excess)?.turn;
}
