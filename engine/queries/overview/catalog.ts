import type { Catalog } from '../../../shared/api/api.ts';
import { ROOT } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { childrenIn } from '../entities/entries.ts';

/** A reply that is JSON already. */
export type Json<Reply> = Buffer<ArrayBuffer> & { of?: Reply };

/** Of the jobs that have gone, so many are no burden. */
const MOST_GONE = 30;

/**
 * The whole catalog or, to open at a time, one that does not grow with the trace: of the jobs that have gone, it has the
 * insides only of those that were there then, or nearest to it. That is of no edition.
 */
export function catalogAround(trace: Trace, time: Millis | undefined): Json<Catalog> {
  const gone = childrenIn(trace, ROOT, 'group').filter(({ departed }) => departed !== undefined);
  if (time === undefined || gone.length <= MOST_GONE) return replyOf(trace.catalogAsJson(), trace.catalogEdition());
  // An id that came back tells only of its last arrival.
  const present = new Set(trace.reader.attributesAt(time).root.children.map(({ entity }) => entity));
  const distances = gone.map(({ entity, departed }) => ({ entity, distance: Math.abs(departed! - time) }));
  const far = distances.sort((a, b) => a.distance - b.distance).slice(MOST_GONE);
  const left = new Set(far.map(({ entity }) => entity)).difference(present);
  return replyOf(
    trace.catalogAsJson(({ entity }) => !left.has(entity)),
    '',
  );
}

function replyOf(entries: Buffer[], edition: string): Json<Catalog> {
  return Buffer.concat([Buffer.from(`{"edition":"${edition}","entries":[`), ...entries, Buffer.from(']}')]);
}
