import { topOf } from '../../../shared/model/coverage.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import { etaOf, HARDLY_BEHIND, type Lag, type LagHistory, readSoFar, reportedLag } from '../../../shared/model/lag.ts';
import { collectionOf } from '../../../shared/model/metrics.ts';
import { type EntityId, ROOT } from '../../../shared/model/snapshot.ts';
import { roleOf } from '../../../shared/model/vocabulary.ts';
import { HOUR, indexAtOrBefore, type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { ancestryOf, nameAt } from '../entities/entries.ts';

/** Its pace is taken over this long, or since the capture before. */
const WINDOW = 20 * SECOND;
/** After the flow has resumed. */
const LONGEST_CATCH_UP = 6 * HOUR;

/** How far each source or consumer is behind at a time, the furthest first: all, or those `within` an entity. */
export function lagsAt(trace: Trace, time: Millis, within?: EntityId): Lag[] {
  const among = (entity: EntityId) => !within || ancestryOf(trace, entity).includes(within);
  const { vocabulary } = trace;
  const histories = trace
    .records(time - LONGEST_CATCH_UP, time)
    .flatMap(({ lags }) => lags)
    .filter(({ entity, curve: { times }, caughtUp }) => {
      return among(entity) && times[0]! <= time && time < (caughtUp ?? times.at(-1)! + WINDOW);
    });
  const historyOf = new Map(histories.map((history) => [history.entity, history]));
  const { root } = trace.reader.worldAt(time);
  const readers = root.children
    .filter(({ entity }) => !within || within === ROOT || topOf(within) === entity)
    .flatMap((top) => (roleOf(vocabulary, top.kind) === 'group' ? top.children : top))
    .filter(({ entity, kind }) => among(entity) && ['node', 'service'].includes(roleOf(vocabulary, kind)!));
  const lags = readers.flatMap((state) => {
    const history = historyOf.get(state.entity);
    return reportedAt(trace, state, history) ?? (history ? estimatedAt(history, time) : []);
  });
  return lags.sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0) || b.behind - a.behind);
}

function readingOf({ vocabulary }: Trace, state: EntityState | undefined) {
  const lag = state?.measured && reportedLag(vocabulary, state);
  if (!lag) return undefined;
  const { time, stale } = collectionOf(vocabulary, state, state.measured.time);
  return stale ? undefined : { time, behind: lag.value, read: readSoFar(vocabulary, state) ?? Number.NaN };
}

function reportedAt(trace: Trace, state: EntityState, history: LagHistory | undefined): Lag | undefined {
  const now = readingOf(trace, state);
  if (!now) return undefined;
  const { entity } = state;
  const { time } = state.measured!;
  const before = readingOf(trace, trace.reader.worldAt(Math.max(time - WINDOW, trace.extent().start)).get(entity));
  // What arrived is what it read, and what it fell behind by.
  const arrived = before && now.read >= before.read ? now.read - before.read + now.behind - before.behind : 0;
  const rate = arrived > 0 ? (arrived * SECOND) / (now.time - before!.time) : history && rateOf(history);
  const seconds = now.behind === 0 ? 0 : rate ? Math.round(now.behind / rate) : null;
  const isBehind = (seconds ?? now.behind) >= HARDLY_BEHIND;
  const caughtUp = (isBehind && history?.caughtUp) || null;
  const eta = isBehind && before && !caughtUp ? etaOf(before, now) : null;
  return {
    entity,
    name: nameAt(trace, entity, time),
    time,
    behind: now.behind,
    seconds,
    basis: 'observed',
    caughtUp,
    eta,
  };
}

const rateOf = ({ behind, seconds }: Lag) => seconds && behind / seconds;

function estimatedAt({ curve: { times, values }, ...peak }: LagHistory, time: Millis): Lag {
  const at = indexAtOrBefore(times, time);
  // The curve of a long incident is thinned.
  const share = times[at + 1] ? (time - times[at]!) / (times[at + 1]! - times[at]!) : 0;
  const behind = Math.round(values[at]! + share * ((values[at + 1] ?? 0) - values[at]!));
  const rate = rateOf(peak);
  return { ...peak, time, behind, seconds: rate ? Math.round(behind / rate) : null, basis: 'inferred' };
}
