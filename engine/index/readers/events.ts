import type { TraceEvent } from '../../../shared/model/events.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../trace.ts';

type EventRow = Omit<TraceEvent, 'members' | 'blip'> & { members: string | null; blip: number };

const COLUMNS = 'seq, time, earliest, latest, entity, name, kind, summary, tone, field, before, after, members, blip';
const BATCH = 1000;

/** Follows a column. Its parameter is a JSON array, since SQLite limits the number of parameters. */
export const AMONG = 'IN (SELECT value FROM json_each(?))';

export function eventsAt(trace: Trace, time: Millis): TraceEvent[] {
  return eventsWhere(trace, 'time = ?', time);
}

/** Leaves the database free between events, so that the caller may query it meanwhile. */
export function* eventsNumbered(trace: Trace, seqs: readonly number[]): Generator<TraceEvent> {
  for (let first = 0; first < seqs.length; first += BATCH) {
    yield* eventsWhere(trace, `seq ${AMONG}`, JSON.stringify(seqs.slice(first, first + BATCH)));
  }
}

/** Ascending. */
export function seqsWhere({ db }: Trace, where: string, ...parameters: (string | number)[]): number[] {
  // One string is several times quicker to fetch than a million rows.
  const sql = `SELECT json_group_array(seq) FROM (SELECT seq FROM events WHERE ${where} ORDER BY seq)`;
  return JSON.parse(
    db
      .prepare<typeof parameters, string>(sql)
      .pluck()
      .get(...parameters)!,
  );
}

function eventsWhere(trace: Trace, where: string, parameter: string | number): TraceEvent[] {
  return trace.db
    .prepare<[string | number], EventRow>(`SELECT ${COLUMNS} FROM events WHERE ${where} ORDER BY seq`)
    .all(parameter)
    .map((row) => ({ ...row, members: row.members === null ? null : JSON.parse(row.members), blip: row.blip === 1 }));
}
