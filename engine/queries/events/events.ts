import { LRUCache } from 'lru-cache';
import type { EventQuery } from '../../../shared/api/api.ts';
import type { Cursor } from '../../../shared/api/breakpoints.ts';
import type { TraceEvent } from '../../../shared/model/events.ts';
import { indexAtOrBefore } from '../../../shared/text/time.ts';
import { eventsNumbered, lastSeqBy, selectSeqs } from '../../index/readers/events.ts';
import { reachOf } from '../../index/readers/involvements.ts';
import type { Trace } from '../../index/trace.ts';
import { subtreeOf, untilChanged } from '../../index/trace-cache.ts';
import { searchEvents } from './event-matches.ts';

/** Each query is answered once, so that a page or a count is a look-up. */
const listsOf = untilChanged(() => new LRUCache<string, number[]>({ max: 4 }));

/** A bad filter throws FilterError at once, not at the first event. */
export function findEvents(
  trace: Trace,
  query: EventQuery,
  offset = 0,
  limit = Number.POSITIVE_INFINITY,
): Generator<TraceEvent> {
  return eventsNumbered(trace, listed(trace, query).slice(offset, offset + limit));
}

/** Those at or before a point, if one is given. */
export function countEvents(trace: Trace, query: EventQuery, upTo?: Cursor): number {
  const seqs = listed(trace, query);
  return upTo ? indexAtOrBefore(seqs, upTo.seq ?? lastSeqBy(trace, upTo.time)) + 1 : seqs.length;
}

function listed(trace: Trace, query: EventQuery): number[] {
  const lists = listsOf(trace);
  const key = JSON.stringify([query.filter, query.within, query.incident, Boolean(query.blips)]);
  const seqs = lists.get(key) ?? list(trace, query);
  lists.set(key, seqs);
  return seqs;
}

/** Whether an event is a blip, or part of an incident, can change after it is logged. What a filter sees cannot. */
function list(trace: Trace, { filter, within, incident, blips }: EventQuery): number[] {
  if (filter || within !== undefined)
    return common(searchEvents(trace, { filter, within, blips }).seqs, listed(trace, { incident, blips }));
  if (incident === undefined) return selectSeqs(trace, { blips });
  const reach = reachOf(trace, incident);
  if (!reach) return [];
  const { start, end, interval, entities } = reach;
  return selectSeqs(trace, {
    blips,
    // Hosts are captured between the captures of jobs, and the last recoveries trail the end by one.
    times: [start - interval * 0.75, (end ?? Number.MAX_SAFE_INTEGER) + interval * 1.5],
    // Its root and victims with their links, and for a host its services.
    subjects: subtreeOf(trace, ...entities),
  });
}

/** Of two ascending lists. */
function common(one: number[], other: number[]): number[] {
  let position = 0;
  return one.filter((seq) => {
    while (other[position]! < seq) position++;
    return other[position] === seq;
  });
}
