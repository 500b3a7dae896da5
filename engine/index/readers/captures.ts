import type { Scope } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../trace.ts';

/** The times of all captures, ascending, for each scope. */
export function captureTimes({ db, reader }: Trace): { scope: Scope; times: Millis[] }[] {
  return db
    .prepare<[], { scope: string; segment: number; times: string }>(
      'SELECT scope, segment, json_group_array(time ORDER BY time) AS times FROM snapshots GROUP BY scope',
    )
    .all()
    .map((row) => ({ scope: reader.scopeOf(row), times: JSON.parse(row.times) }));
}
