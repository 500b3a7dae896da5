import { subjectOf } from '../../../shared/analysis/signals/catalog.ts';
import type { History } from '../../../shared/api/diagnostics.ts';
import type { TraceEvent } from '../../../shared/model/events.ts';
import type { Applicable } from '../../../shared/model/replay.ts';
import type { Attributes, EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { prepared } from '../../store/prepared.ts';
import type { Trace } from '../trace.ts';

type EventRow = Omit<TraceEvent, 'members' | 'blip'> & { members: string | null; blip: number };

const COLUMNS = 'seq, time, earliest, latest, entity, name, kind, summary, tone, field, before, after, members, blip';
const BATCH = 1000;

/** Follows a column. Its parameter is a JSON array, since SQLite limits the number of parameters. */
export const AMONG = 'IN (SELECT value FROM json_each(?))';

export interface EventSelection {
  blips?: boolean;
  /** Both ends count. */
  seqs?: [number, number];
  times?: [Millis, Millis];
  entities?: Iterable<EntityId>;
  subjects?: Iterable<EntityId>;
  filter?: { where: string; parameters: string[] };
}

export function eventsAt(trace: Trace, time: Millis): TraceEvent[] {
  return eventsWhere(trace, 'time = ?', time);
}

/** Leaves the database free between events, so that the caller may query it meanwhile. */
export function* eventsNumbered(trace: Trace, seqs: readonly number[]): Generator<TraceEvent> {
  for (let first = 0; first < seqs.length; first += BATCH) {
    yield* eventsWhere(trace, `seq ${AMONG}`, JSON.stringify(seqs.slice(first, first + BATCH)));
  }
}

/**
 * The changes of attributes in these entities, and the arrivals and departures of what is in or above them. Newest first.
 * Members are long to read, so only those asked for come, and with the arrival of a whole job none.
 */
export function* changesOf(
  trace: Trace,
  entities: EntityId[],
  ignored: string[],
): Generator<Applicable & { time: Millis }> {
  const sql = `SELECT time, entity, kind, field, before, after,
    CASE WHEN kind = 'departed' OR kind = 'arrived' AND instr(entity, '/') THEN
      (SELECT json_group_array(json_array(key, value)) FROM json_each(members) WHERE key ${AMONG})
    END FROM events WHERE seq IN (
    SELECT seq FROM events WHERE subject ${AMONG} AND NOT coalesce(field, '') ${AMONG}
    UNION ALL SELECT seq FROM events WHERE subject ${AMONG} AND kind IN ('arrived', 'departed')
  ) AND kind IN ('arrived', 'departed', 'changed', 'restarted') ORDER BY seq DESC`;
  type Row = [Millis, EntityId, TraceEvent['kind'], string | null, string | null, string | null, string | null];
  const subjects = new Set(entities.map((entity) => subjectOf(entity, (id) => trace.entry(id))));
  const around = new Set(entities);
  for (const entity of around) around.add(trace.entry(entity)?.parent ?? entity);
  const lists = [entities, subjects, ignored, around.difference(subjects)];
  const rows = prepared<string[], Row>(trace.db, sql)
    .raw()
    .iterate(...lists.map((list) => JSON.stringify([...list])));
  for (const [time, entity, kind, field, before, after, members] of rows)
    yield { time, entity, kind, field, before, after, members: members === null ? null : tableOf(JSON.parse(members)) };
}

/** Without a prototype, V8 makes no class for its keys, which no other table shares. */
function tableOf(members: [EntityId, Attributes][]): Record<EntityId, Attributes> {
  const table = Object.create(null);
  for (const [entity, attributes] of members) table[entity] = attributes;
  return table;
}

/** Those that came, went or changed from one time to another, other than in being stale. */
export function subjectsChanged({ db, vocabulary }: Trace, from: Millis, to: Millis): EntityId[] {
  const sql = `SELECT DISTINCT subject FROM events INDEXED BY events_by_time
    WHERE time BETWEEN ? AND ? AND kind IN ('arrived', 'departed', 'changed', 'restarted') AND field IS NOT ?`;
  return prepared<[Millis, Millis, string], EntityId>(db, sql).pluck().all(from, to, vocabulary.fields.stale);
}

/** When each of these came and went, in order. */
export function arrivalsAndDepartures({ db }: Trace, entities: EntityId[]) {
  return db
    .prepare<[string], { entity: EntityId; time: Millis; kind: 'arrived' | 'departed' }>(
      `SELECT entity, time, kind FROM events WHERE subject ${AMONG} AND entity = subject AND kind IN ('arrived', 'departed') ORDER BY seq`,
    )
    .all(JSON.stringify(entities));
}

/** The breaks of a link that were inferred from a counter. */
export function reconnectionsOf({ db }: Trace, link: EntityId) {
  const sql =
    "SELECT time, earliest, latest, summary FROM events WHERE subject = ? AND kind = 'reconnected' ORDER BY seq";
  return db.prepare<[EntityId], History['unseenBreaks'][number]>(sql).all(link);
}

/** Errors, and the warnings that are no conditions. They may be very many, so only what tells them apart is read. */
export function troubleEvents({ db }: Trace) {
  return db
    .prepare<[], Pick<TraceEvent, 'seq' | 'time' | 'entity' | 'kind' | 'field' | 'before'> & { subject: EntityId }>(
      `SELECT seq, time, entity, subject, kind, field, before FROM events
       WHERE tone = 'error' OR kind = 'reconnected' OR kind IN ('changed', 'arrived') AND tone = 'warning' ORDER BY seq`,
    )
    .iterate();
}

/** Ascending. */
export function selectSeqs(
  { db }: Trace,
  { blips, seqs, times, entities, subjects, filter }: EventSelection,
): number[] {
  const clauses: [sql: string, parameters: (string | number)[] | undefined][] = [
    [blips ? 'true' : 'NOT blip', []],
    ['seq BETWEEN ? AND ?', seqs],
    ['time BETWEEN ? AND ?', times],
    [`entity ${AMONG}`, entities && [JSON.stringify([...entities])]],
    [`subject ${AMONG}`, subjects && [JSON.stringify([...subjects])]],
    [filter?.where ?? '', filter?.parameters],
  ];
  const used = clauses.filter(([, parameters]) => parameters);
  const where = used.map(([sql]) => sql).join(' AND ');
  // One string is several times quicker to fetch than a million rows.
  const sql = `SELECT json_group_array(seq) FROM (SELECT seq FROM events WHERE ${where} ORDER BY seq)`;
  const statement = db.prepare<unknown[], string>(sql).pluck();
  return JSON.parse(statement.get(...used.flatMap(([, parameters]) => parameters))!);
}

/** Both are 0 while there is no event. */
export function seqRange({ db }: Trace): [oldest: number, newest: number] {
  const sql = 'SELECT coalesce((SELECT min(seq) FROM events), 0), coalesce((SELECT max(seq) FROM events), 0)';
  return db.prepare<[], [number, number]>(sql).raw().get()!;
}

export function lastSeqBy({ db }: Trace, time: Millis): number {
  const sql = 'SELECT seq FROM events WHERE time <= ? ORDER BY time DESC, seq DESC LIMIT 1';
  return db.prepare<[Millis], number>(sql).pluck().get(time) ?? 0;
}

/** Differs once the index has been rebuilt. */
export function identityOf({ db }: Trace, seq: number): string | undefined {
  const sql =
    "SELECT concat_ws(' ', schema_version, time, entity, summary) FROM events, pragma_schema_version WHERE seq = ?";
  return db.prepare<[number], string>(sql).pluck().get(seq);
}

/** The attributes that events have shown from a time on, with their values: a few events at a time, and the time reached. */
export function* attributesSince(trace: Trace, time: Millis) {
  // By number, in one pass over the table: going by time would look each row up.
  const shown = prepared<[number, number], EventRow>(
    trace.db,
    "SELECT DISTINCT field, after, members FROM events WHERE seq BETWEEN ? AND ? AND kind IN ('changed', 'restarted', 'arrived')",
  );
  const timeOf = prepared<[number], Millis>(trace.db, 'SELECT time FROM events WHERE seq = ?').pluck();
  const [oldest, newest] = seqRange(trace);
  for (let first = Math.max(oldest, lastSeqBy(trace, time - 1) + 1); first <= newest; first += 5 * BATCH) {
    const pairs = shown
      .all(first, first + 5 * BATCH - 1)
      .flatMap(({ field, after, members }): [string, string | null][] => {
        if (members) return Object.values<object>(JSON.parse(members)).flatMap(Object.entries);
        return field ? [[field, after]] : [];
      });
    yield { pairs, reached: timeOf.get(first) ?? time };
  }
}

function eventsWhere(trace: Trace, where: string, ...parameters: (string | number)[]): TraceEvent[] {
  return prepared<typeof parameters, EventRow>(trace.db, `SELECT ${COLUMNS} FROM events WHERE ${where} ORDER BY seq`)
    .all(...parameters)
    .map((row) => ({ ...row, members: row.members === null ? null : JSON.parse(row.members), blip: row.blip === 1 }));
}
