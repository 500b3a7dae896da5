import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { dateAndTime, MINUTE, type Millis } from '../../../shared/text/time.ts';
import { describeJump, FAR, PACE_WINDOW, placeNext, usualStep } from '../../clock/placing.ts';
import { type Placed, progressBetween, StampReader } from '../../clock/stamp.ts';
import { contentOf } from '../../import/duplicates.ts';
import {
  FILTER_REMARK,
  inferScopes,
  type Listed,
  LONGEST_ABSENCE,
  listingOf,
  type StoredListings,
} from '../../import/job-filters.ts';
import type { LiveTrace } from '../../index/live-trace.ts';
import { type Amendment, movedTo } from '../../store/amend.ts';
import type { SnapshotRow } from '../../store/snapshot-reader.ts';

export interface Placement {
  snapshot: Snapshot;
  /** By id: what this one shows of stored snapshots. */
  amendments: Map<number, Amendment>;
  /** When such a thing is first seen. */
  warning?: string;
}

export const asItIs = (snapshot: Snapshot): Placement => ({ snapshot, amendments: new Map() });

export const placedOf = (row: SnapshotRow) => ({ row, stated: row.stated_time ?? row.time, time: row.time });

/** Gives an arriving snapshot its time in the trace, or returns null if the trace already has it. */
export function place(live: LiveTrace, snapshot: Snapshot, inOrder: boolean): Placement | null {
  if (isStored(live, snapshot)) return null;
  const line = live.latestOf(snapshot.scope, snapshot.time, PACE_WINDOW).map(placedOf);
  const last = line.at(-1);
  if (!last || snapshot.time > last.time) return asItIs(snapshot);
  if (!inOrder && !wasTakenLater(live, snapshot, line)) return asItIs(snapshot);

  const next = { stated: snapshot.statedTime ?? snapshot.time, time: snapshot.time };
  const moved = placeNext([...line], next).filter(({ time, stated }) => time !== stated);
  const amendments = new Map(line.flatMap(({ row, time }) => (time === row.time ? [] : [[row.id, { time }]])));
  const jump = moved.length > 0 ? describeJump(moved) : describeStepBack(last.stated, next.stated);
  // The other scopes follow the same clock.
  const warning = jump && !live.hasMovedNear(last.stated, next.stated) ? jump : undefined;
  return { snapshot: movedTo(snapshot, next.time), amendments, warning };
}

/** Only later captures show which of the two was wrong. */
function describeStepBack(from: Millis, to: Millis): string | undefined {
  if (to >= from) return undefined;
  return `The system's clock jumped back from ${dateAndTime(from)} to ${dateAndTime(to)} UTC. The captures keep their order.`;
}

/** For captures that do not say which jobs they looked at. */
export function withFilters(placement: Placement, live: LiveTrace, stored: StoredListings): Placement {
  const { snapshot, amendments } = placement;
  const { vocabulary, reader } = live.trace;
  const listing = listingOf(vocabulary, snapshot);
  if (!listing) return placement;
  const recent = stored.of(reader.rows(live.latestOf(snapshot.scope, snapshot.time, 1)[0]?.time));
  const isAsBefore = ({ time, scope, listing: other }: Listed) =>
    time <= snapshot.time && !scope.except && other.join() === listing.join();
  if (recent.every(isAsBefore)) return placement;

  const arriving = { id: 0, time: snapshot.time, scope: snapshot.scope, listing };
  const others = stored
    .of(reader.rows(snapshot.time - LONGEST_ABSENCE))
    .map((each) => ({ ...each, ...amendments.get(each.id) }));
  const scopes = inferScopes([...others, arriving]);
  for (const [{ id }, scope] of scopes) if (id !== arriving.id) amendments.set(id, { ...amendments.get(id), scope });
  const isNews = scopes.size > 0 && others.every(({ scope }) => !scope.except);
  const warning = placement.warning ?? (isNews ? FILTER_REMARK : undefined);
  return { snapshot: { ...snapshot, scope: scopes.get(arriving) ?? snapshot.scope }, amendments, warning };
}

function isStored(live: LiveTrace, snapshot: Snapshot): boolean {
  const sameTime = live.stating(snapshot.scope, snapshot.statedTime ?? snapshot.time);
  const content = sameTime.length > 0 ? contentOf(snapshot) : '';
  return sameTime.some((row) => contentOf(live.trace.reader.snapshot(row)) === content);
}

/** Tells a clock that went back from a file that came late. */
function wasTakenLater(live: LiveTrace, snapshot: Snapshot, line: (Placed & { row: SnapshotRow })[]): boolean {
  const last = line.at(-1)!;
  // Of the same moment, it is analysed with the other, unless that was itself moved.
  if (snapshot.time === last.stated) return last.time !== last.stated;
  const stamps = new StampReader(live.trace.vocabulary);
  const stamp = stamps.read(snapshot);
  const votesAgainst = ({ row }: typeof last) =>
    progressBetween(stamps.read(live.trace.reader.snapshot(row)), stamp).votes;
  const next = line.findIndex(({ time }) => time >= snapshot.time);
  const votes = votesAgainst(last) || votesAgainst(line[next]!);
  if (votes !== 0) return votes > 0;
  // The processes of a stalled job stand still. A late file would then still fill a hole, and this one finds none.
  const isCovered = next > 0 && line[next]!.time - line[next - 1]!.time <= 1.5 * (usualStep(line) ?? 0);
  if (isCovered && stamp.processes.length > 0 && last.time - snapshot.time > MINUTE / 2) return true;
  // Without processes to go by, it follows the clock that other captures have shown, or goes on after a stray one.
  return live.hasMovedNear(last.stated, snapshot.time) || followsStrays(line, snapshot.time);
}

/** Whether those that lie far ahead would fill the hole between the one before them and `time`. */
function followsStrays(line: Placed[], time: Millis): boolean {
  const { before = [], ahead = [] } = Object.groupBy(line, (each) => (each.time < time ? 'before' : 'ahead'));
  if (before.length === 0 || ahead[0]!.time - time <= FAR) return false;
  const room = time - before.at(-1)!.time - (ahead.at(-1)!.time - ahead[0]!.time);
  return room > 0 && room <= Math.max(MINUTE, 3 * (usualStep(before) ?? 0));
}
