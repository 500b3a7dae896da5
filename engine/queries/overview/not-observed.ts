import type { EntityDetail } from '../../../shared/api/api.ts';
import { ASPECTS, type Aspect, type NotObserved } from '../../../shared/model/coverage.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { EntityId, Snapshot } from '../../../shared/model/snapshot.ts';
import { type Role, roleOf, statusOf } from '../../../shared/model/vocabulary.ts';
import type { World } from '../../../shared/model/world.ts';
import { dateAndTime, indexAtOrBefore, type Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { holderOf } from '../entities/entries.ts';
import { type CaptureSeries, isOverdue, lastWithFilter, paceOf, seriesWith } from './pace.ts';

type Lack = Omit<NotObserved, 'summary'>;

/** Trouble shows in these, so what holds them has been observed only if they have. */
const JUDGED: (Role | undefined)[] = ['group', 'node', 'part'];

const REASONS: Record<Lack['reason'], string> = {
  'before-trace': 'the trace begins later',
  'after-trace': 'the trace ends earlier',
  gap: 'there is a gap in the captures',
  filtered: 'the captures of that time leave it out',
  unread: 'no reading of it came in then',
  absent: 'the captures of that time do not hold it',
  'not-captured': 'no capture until then holds that',
  reconstructed: 'its history is reconstructed from what the system kept',
};

/** Null if the captures show how the entity, and all in it, was at that time. */
export function notObserved(trace: Trace, entity: EntityId, time: Millis, zone?: string): NotObserved | null {
  const found = findLack(trace, entity, time);
  if (!found) return null;
  const [about, lack] = found;
  // A host that was never captured is known only as a cause.
  const name =
    trace.entry(about)?.name ??
    trace.incidentsOfCaptures().find(({ root }) => root.entity === about)?.root.name ??
    about;
  const subject = { all: `${name} was`, state: `The state of ${name} was`, metrics: `The metrics of ${name} were` };
  const at = (when: Millis) => `${dateAndTime(when, zone)}${zone ? '' : ' UTC'}`;
  const last = lack.lastObserved === null ? '' : ` The last observation is of ${at(lack.lastObserved)}.`;
  return { ...lack, summary: `${subject[lack.what]} not observed at ${at(time)}: ${REASONS[lack.reason]}.${last}` };
}

function findLack(trace: Trace, entity: EntityId, time: Millis): [EntityId, Lack] | undefined {
  const { start, end } = trace.extent();
  const wholly = (reason: Lack['reason']): [EntityId, Lack] => [entity, { what: 'all', reason, lastObserved: null }];
  if (time < start) return wholly('before-trace');
  const world = trace.reader.worldWith(entity, time);
  const asked = world.get(entity);
  if (!asked) return wholly(isOverdue(time - end, paceOf(trace).interval) ? 'after-trace' : 'absent');
  const inside = asked.subtree().filter(({ kind }) => JUDGED.includes(roleOf(trace.vocabulary, kind)));
  // The root is in every capture, and says nothing by itself.
  const judged = asked.parent !== null ? [asked, ...inside] : inside.length > 0 ? inside : asked.children;
  const lapse = lapses(trace, world, time, end);
  for (const state of judged) {
    const [ofState, ofMetrics] = ASPECTS.map((aspect) => lackOf(trace, state, aspect, lapse));
    const lack = ofState && ofMetrics ? both(ofState, ofMetrics) : (ofState ?? ofMetrics);
    if (lack) return [state.entity, lack];
  }
  const isEmptyAndOver = judged.length === 0 && isOverdue(time - world.time, paceOf(trace).interval);
  return isEmptyAndOver ? wholly(time > end ? 'after-trace' : 'gap') : undefined;
}

/** Told by whichever was observed last. */
const both = (one: Lack, other: Lack): Lack => ({
  ...((other.lastObserved ?? 0) > (one.lastObserved ?? 0) ? other : one),
  what: 'all',
});

function lackOf({ vocabulary }: Trace, state: EntityState, what: Aspect, lapse: Lapse): Lack | undefined {
  const { kind, attributes } = state;
  const status = statusOf(vocabulary, kind, attributes) ?? 'up';
  const lack = (reason: Lack['reason'], lastObserved: Millis | null = null) => ({ what, reason, lastObserved });
  if (state.isReconstructed) return lack('reconstructed');
  // What is not running has no metrics to miss, for as long as that is known to hold.
  const isAtRest = what === 'metrics' && !['up', 'degraded', 'unknown'].includes(status);
  const capture = what === 'state' || isAtRest ? state.stated : state.measured;
  if (!capture) return lack(state.observed!.scope[what] ? 'unread' : 'not-captured');
  const reason = lapse(capture, isAtRest ? 'state' : what);
  if (reason) return lack(reason, capture.time);
  if (status === 'unknown') return lack('unread');
  if (what === 'state' || isAtRest) return undefined;
  const isBare = roleOf(vocabulary, kind) === 'node' && !state.subtree().some((each) => each.metrics().length > 0);
  return isBare || attributes[vocabulary.fields.stale] === 'true' ? lack('unread') : undefined;
}

/** Why a capture no longer holds, if it does not. */
type Lapse = (capture: Snapshot, what: Aspect) => Lack['reason'] | undefined;

function lapses(trace: Trace, world: World, time: Millis, end: Millis): Lapse {
  const series = new Map<object, CaptureSeries>();
  return ({ scope, time: taken }, what) => {
    if (!series.has(scope)) series.set(scope, seriesWith(trace, scope));
    const { times, interval } = series.get(scope)!;
    if (scope.onChange) {
      // A state holds until it changes, for as long as anything more is heard of the same things.
      const heardUntil = what === 'state' ? lastWithFilter(trace, scope) : taken;
      if (!isOverdue(time - heardUntil, null)) return undefined;
      return time > end ? 'after-trace' : what === 'state' ? 'absent' : 'not-captured';
    }
    const latest = times[indexAtOrBefore(times, time)]!;
    if (isOverdue(time - latest, interval)) {
      const isOtherwise = time > times.at(-1)! && !isOverdue(time - world.time, interval) && !!scope.within;
      return time > end ? 'after-trace' : isOtherwise ? 'filtered' : 'gap';
    }
    // Loops that each look at some of the jobs may run a second apart.
    if (latest - taken <= (interval ?? 0) / 4) return undefined;
    return world.parts.get(scope.kinds[0]!)![what]!.scope.except ? 'filtered' : 'unread';
  };
}

/** Values that were only carried forward to `time` have no rate then. */
export function withoutOldRates(trace: Trace, details: EntityDetail[], time: Millis): EntityDetail[] {
  const byHolder = Map.groupBy(details, ({ entity }) => holderOf(trace, entity));
  const unread = [...byHolder].filter(([holder]) => (notObserved(trace, holder, time)?.what ?? 'state') !== 'state');
  const old = new Set(unread.flatMap(([, held]) => held));
  return details.map((each) =>
    old.has(each) ? { ...each, metrics: each.metrics.map((metric) => ({ ...metric, rate: null })) } : each,
  );
}
