import { sum } from '../../text/numbers.ts';
import { type Millis, SECOND } from '../../text/time.ts';
import type { Scan } from '../detectors/finding.ts';
import { isUp, type Node } from '../signals/graph.ts';
import { lagReportedBy } from '../signals/probes.ts';
import { readsFromOutside } from '../signals/sources.ts';
import type { Interval } from './toll-account.ts';

/** How far a node's counters have been read into intervals. */
export interface Position {
  until: Millis | null;
  /** Its counter has run on since then, and not begun again. */
  isCounting: boolean;
  /** The lag that it reports when all is well. */
  calmLag: number;
}

/** It is known to be doing nothing, and is not merely out of sight. */
const isStopped = (node: Node) => !isUp(node) && node.status !== 'unknown';

/**
 * What a node did since its position, which moves on. `rate` is what it should take in. A process that is replaced
 * gives two: the time until the capture before, in which it was out of sight, and the rest.
 */
export function intervalsOf(
  { vocabulary, graph: { interval } }: Scan,
  node: Node,
  position: Position,
  rate: number | null,
): Interval[] {
  const { measured, intake, seenAt, collectedAt, knownBefore } = node;
  const step = (end: Millis, isRead: boolean): Interval[] => {
    const seconds = (end - (position.until ?? end)) / SECOND;
    const wasCounting = position.isCounting;
    [position.until, position.isCounting] = [end, isRead];
    const expected = rate === null ? null : rate * Math.max(0, seconds);
    // What a process did between its last collection and its end was never counted. Half the time is taken as work.
    const isBroken = wasCounting && (!isRead || intake.rate === null);
    const doubt = isBroken ? ((rate ?? 0) * Math.min(seconds, interval / SECOND)) / 2 : 0;
    const taken = (isRead ? intake.rise : 0) + doubt;
    const dropped = isRead ? node.dropped.rise : 0;
    if (seconds <= 0 && !dropped) return [];
    const lag = isRead && readsFromOutside(node) ? lagReportedBy(vocabulary, node)?.value : undefined;
    return [
      {
        end,
        time: isRead ? seenAt : end,
        seconds: Math.max(0, seconds),
        expected: isRead && intake.count === null ? null : expected,
        taken,
        doubt,
        dropped,
        queued: isRead ? sum(node.steps, ({ queue }) => queue?.queued.value ?? 0) : 0,
        lag: lag ?? null,
        isPressed: (node.pressured || node.blocked) && !node.habitual,
      },
    ];
  };
  if (!measured) return isStopped(node) && !node.isCarried ? step(seenAt, false) : [];
  const wasUnseen =
    (node.launchedAt ?? 0) > (position.until ?? Infinity) && knownBefore! > position.until! + interval / 2;
  return [...(wasUnseen ? step(knownBefore!, false) : []), ...step(collectedAt!, true)];
}
