import { MISHAPS, type Mishap, type NodeMishaps } from '../../shared/diagnostics-api.ts';
import { REPORT_TIME } from '../../shared/model/reports.ts';
import type { EntityId, Millis } from '../../shared/model/snapshot.ts';
import { kindWithRole, type Role } from '../../shared/model/vocabulary.ts';
import { maxBy, sum } from '../../shared/numbers.ts';
import type { Trace } from '../store/trace.ts';

/** As many marks as a row has room for. */
const SLOTS = 200;

interface Mark {
  node: EntityId;
  mishap: Mishap;
  time: Millis;
  count: number;
  lastSeq: number;
}

const MARKS = `
  WITH entities (entity, role, sender) AS MATERIALIZED (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(:entities))
  SELECT node, mishap, min(time) AS time, count(*) AS count, max(seq) AS lastSeq FROM (
    SELECT seq, time, coalesce(sender, subject) AS node, CASE
        WHEN events.entity <> subject AND field IS NOT :reportTime AND events.kind <> 'arrived' THEN NULL
        WHEN events.kind = 'restarted' THEN 'restart'
        WHEN events.kind = 'reconnected' THEN 'break'
        WHEN events.kind <> 'changed' OR field <> :state THEN 'error'
        WHEN role = 'link' AND before IN (SELECT value FROM json_each(:linkUp)) THEN 'break'
        WHEN role = 'node' AND before IN (SELECT value FROM json_each(:nodeUp)) THEN 'outage'
      END AS mishap
    FROM events CROSS JOIN entities ON entities.entity = subject
    WHERE (tone = 'error' OR events.kind = 'reconnected' OR events.kind IN ('changed', 'arrived') AND tone = 'warning')
  ) WHERE mishap IS NOT NULL GROUP BY node, mishap, CAST((time - :start) / :slot AS INTEGER) ORDER BY time`;

export function mishapsOf(trace: Trace): NodeMishaps[] {
  const { vocabulary, db } = trace;
  const { start, end } = trace.extent();
  const upStates = (role: Role) => {
    const states = Object.entries(kindWithRole(vocabulary, role).states ?? {});
    return JSON.stringify(states.flatMap(([state, status]) => (status === 'up' ? [state] : [])));
  };
  const entities = trace.catalog().filter(({ role }) => role === 'node' || role === 'link');
  const marks = db.prepare<object, Mark>(MARKS).all({
    entities: JSON.stringify(entities.map(({ entity, role, link }) => [entity, role, link?.from])),
    state: vocabulary.fields.state,
    reportTime: REPORT_TIME,
    linkUp: upStates('link'),
    nodeUp: upStates('node'),
    start,
    slot: Math.max(1, (end - start) / SLOTS),
  });
  const event = db.prepare<[number], NodeMishaps['last']>('SELECT time, entity, summary FROM events WHERE seq = ?');
  const nodes = [...Map.groupBy(marks, ({ node }) => node)].map(([entity, own]): NodeMishaps => {
    const total = (wanted: Mishap) => sum(own, ({ mishap, count }) => (mishap === wanted ? count : 0));
    return {
      entity,
      counts: Object.fromEntries(MISHAPS.map((mishap) => [mishap, total(mishap)])) as NodeMishaps['counts'],
      marks: own.map(({ mishap, time, count }) => ({ mishap, time, count })),
      last: event.get(maxBy(own, ({ lastSeq }) => lastSeq)!.lastSeq)!,
    };
  });
  return nodes.sort(
    ({ counts: a }, { counts: b }) =>
      b.restart + b.outage - (a.restart + a.outage) || b.error - a.error || b.break - a.break,
  );
}
