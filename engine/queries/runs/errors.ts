import { ERROR_KINDS, type ErrorKind, type NodeErrors } from '../../../shared/api/diagnostics.ts';
import { REPORT_TIME } from '../../../shared/model/reports.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { kindWithRole, own, type Role } from '../../../shared/model/vocabulary.ts';
import { maxBy, sum } from '../../../shared/text/numbers.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { countedErrors } from './counted-errors.ts';

/** As many marks as a row has room for. */
const SLOTS = 200;

interface Mark {
  node: EntityId;
  /** A `sample` tells of errors that are counted otherwise. */
  mishap: ErrorKind | 'sample';
  time: Millis;
  count: number;
  lastSeq?: number;
}

const MARKS = `
  WITH entities (entity, role, sender) AS MATERIALIZED (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(:entities))
  SELECT node, mishap, min(time) AS time, count(*) AS count, max(seq) AS lastSeq FROM (
    SELECT seq, time, coalesce(sender, subject) AS node, CASE
        WHEN events.entity <> subject AND field IS NOT :reportTime AND events.kind <> 'arrived' THEN NULL
        WHEN events.entity IN (SELECT value FROM json_each(:samples)) THEN 'sample'
        WHEN events.kind = 'restarted' THEN 'restart'
        WHEN events.kind = 'reconnected' THEN 'break'
        WHEN events.kind <> 'changed' OR field <> :state THEN 'error'
        WHEN role = 'link' AND before IN (SELECT value FROM json_each(:linkUp)) THEN 'break'
        WHEN role = 'node' AND before IN (SELECT value FROM json_each(:nodeUp)) THEN 'outage'
      END AS mishap
    FROM events CROSS JOIN entities ON entities.entity = subject
    WHERE (tone = 'error' OR events.kind = 'reconnected' OR events.kind IN ('changed', 'arrived') AND tone = 'warning')
  ) WHERE mishap IS NOT NULL GROUP BY node, mishap, CAST((time - :start) / :slot AS INTEGER) ORDER BY time`;

export function errorsOf(trace: Trace): NodeErrors[] {
  const { vocabulary, db } = trace;
  const { start, end } = trace.extent();
  const upStates = (role: Role) => {
    const states = Object.entries(kindWithRole(vocabulary, role).states ?? {});
    return JSON.stringify(states.flatMap(([state, status]) => (status === 'up' ? [state] : [])));
  };
  const catalog = trace.catalog();
  // Such nodes go down only with their group, so its reports count instead of their outages.
  const { runsRepeatedly } = kindWithRole(vocabulary, 'group');
  const roles = ['node', 'link', ...(runsRepeatedly ? ['group'] : [])];
  const entities = catalog.filter(({ role }) => roles.includes(role ?? ''));
  const samples = catalog.filter(({ kind }) => own(vocabulary.kinds, kind)?.explains);
  const slot = Math.max(1, (end - start) / SLOTS);
  const marks: Mark[] = db.prepare<object, Mark>(MARKS).all({
    entities: JSON.stringify(entities.map(({ entity, role, link }) => [entity, role, link?.from])),
    state: vocabulary.fields.state,
    reportTime: REPORT_TIME,
    linkUp: upStates('link'),
    nodeUp: runsRepeatedly ? '[]' : upStates('node'),
    samples: JSON.stringify(samples.map(({ entity }) => entity)),
    start,
    slot,
  });
  const counts = countedErrors(trace, slot);
  const event = db.prepare<[number], NodeErrors['last']>('SELECT time, entity, summary FROM events WHERE seq = ?');
  const nodes = [...Map.groupBy(marks.concat(counts), ({ node }) => node)].map(([entity, found]): NodeErrors => {
    const total = (wanted: ErrorKind) => sum(found, ({ mishap, count }) => (mishap === wanted ? count : 0));
    const latest = maxBy(found.toReversed(), ({ lastSeq = 0 }) => lastSeq)!;
    return {
      entity,
      counts: Object.fromEntries(ERROR_KINDS.map((mishap) => [mishap, total(mishap)])) as NodeErrors['counts'],
      marks: found
        .flatMap(({ mishap, time, count }) => (mishap === 'sample' ? [] : [{ kind: mishap, time, count }]))
        .sort((a, b) => a.time - b.time),
      last: event.get(latest.lastSeq ?? 0) ?? { time: latest.time, entity, summary: 'counted, without a message' },
    };
  });
  return nodes
    .filter(({ marks }) => marks.length > 0)
    .sort(
      ({ counts: a }, { counts: b }) =>
        b.restart + b.outage - (a.restart + a.outage) ||
        b.error - a.error ||
        b.break - a.break ||
        b.rejected + b.fault - (a.rejected + a.fault),
    );
}
