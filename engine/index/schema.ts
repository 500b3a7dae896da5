import type { Database } from 'better-sqlite3';
import { ANALYSIS_VERSION } from '../../shared/analysis/analyzer.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import { hourOf } from '../../shared/model/history.ts';
import { HOUR, MINUTE, type Millis } from '../../shared/text/time.ts';
import { createHistoryTables } from '../store/history.ts';
import { deleteHabitsFrom } from '../store/history-habits.ts';
import { deleteHoursFrom } from '../store/history-hours.ts';
import { readMeta, writeMeta } from '../store/trace-file.ts';

const TABLES = {
  // `head` is the first entry of `data` again, since unpacking a thousand rows for it would slow the opening.
  catalog: `(position INTEGER PRIMARY KEY, top TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, departed INTEGER,
    head TEXT, data BLOB NOT NULL)`,
  events: `(seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, earliest INTEGER NOT NULL, latest INTEGER NOT NULL,
    entity TEXT NOT NULL, subject TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
    tone TEXT NOT NULL, field TEXT, before TEXT, after TEXT, members TEXT, blip INTEGER NOT NULL)`,
  conditions: '(entity TEXT NOT NULL, condition TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER)',
  // `final` is when it was closed.
  incidents: `(id INTEGER PRIMARY KEY, confirmed INTEGER NOT NULL, final INTEGER, start INTEGER NOT NULL,
    end INTEGER, root TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, overview TEXT NOT NULL, record TEXT NOT NULL,
    logical_name TEXT NOT NULL, size TEXT NOT NULL)`,
  superseded: '(id INTEGER PRIMARY KEY, time INTEGER NOT NULL, record TEXT NOT NULL)',
  beginnings: '(root TEXT NOT NULL, start INTEGER NOT NULL, earliest INTEGER, latest INTEGER NOT NULL, until INTEGER)',
  checkpoints: '(time INTEGER PRIMARY KEY, data BLOB NOT NULL)',
  involvements:
    '(incident INTEGER NOT NULL, entity TEXT NOT NULL, effect TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER)',
};

const INDEXES = {
  open_incidents: 'incidents (id) WHERE final IS NULL',
  incidents_by_name: 'incidents (logical_name)',
  // With `field`, the many changes in staleness are passed over without reading their rows.
  events_by_subject: 'events (subject, time, field)',
  events_by_time: 'events (time)',
  comings_and_goings: "events (subject, entity, time, kind) WHERE kind IN ('arrived', 'departed')",
  listed_events: 'events (seq) WHERE NOT blip',
  open_conditions: 'conditions (entity, condition) WHERE end IS NULL',
  involvements_by_incident: 'involvements (incident, entity)',
};

/** An incident that goes on at the start of a trace shows within this time. */
const REDISCOVERY = 2 * MINUTE;

/** Of an incident that began before the oldest snapshot. One with the same root that shows by `until` is the same. */
export interface Beginning {
  root: string;
  start: Millis;
  earliest: Millis | null;
  latest: Millis;
  until: Millis;
}

/** `temp` tables hide those of the file for one connection, and leave the file untouched. */
export type IndexPlace = 'main' | 'temp';

export function storedThresholds(db: Database): Partial<Thresholds> {
  return JSON.parse(readMeta(db, 'thresholds') ?? '{}');
}

export function indexVersion(db: Database): number {
  return Number(readMeta(db, 'analysis') ?? 0);
}

/** Makes whoever opens the trace next build its index again. */
export function invalidateIndex(db: Database): void {
  writeMeta(db, 'analysis', '0');
}

export function createIndexTables(db: Database, thresholds: Partial<Thresholds>, place: IndexPlace): void {
  const beginnings = readMeta(db, 'expired') ? expiredBeginnings(db) : [];
  // An earlier index had it.
  db.exec(`DROP TABLE IF EXISTS ${place}.resets`);
  for (const [name, columns] of Object.entries(TABLES)) {
    db.exec(`DROP TABLE IF EXISTS ${place}.${name}; CREATE TABLE ${place}.${name} ${columns}`);
  }
  for (const [name, on] of Object.entries(INDEXES)) db.exec(`CREATE INDEX ${place}.${name} ON ${on}`);
  for (const row of beginnings)
    db.prepare(`INSERT INTO ${place}.beginnings VALUES (:root, :start, :earliest, :latest, :until)`).run(row);
  createHistoryTables(db, place);
  if (place === 'temp') return;
  const expired = readMeta(db, 'expired');
  deleteHoursFrom(db, expired ? hourOf(Number(expired)) + HOUR : Number.MIN_SAFE_INTEGER);
  writeMeta(db, 'analysis', String(ANALYSIS_VERSION));
  writeMeta(db, 'thresholds', JSON.stringify(thresholds));
}

/** Once retention has dropped the start of an incident, only the index knows when that was. */
function expiredBeginnings(db: Database): Beginning[] {
  return db
    .prepare<[], Beginning>(
      `SELECT root, start, record ->> 'earliest' AS earliest, record ->> 'latest' AS latest,
         min(coalesce(end, first + ${REDISCOVERY}), first + ${REDISCOVERY}) AS until
       FROM main.incidents, (SELECT min(time) AS first FROM snapshots) WHERE confirmed AND start < first`,
    )
    .all();
}

/** Drops what was over by `start`, the time of the oldest snapshot that is left. */
export function expireIndex(db: Database, start: Millis): void {
  writeMeta(db, 'expired', String(start));
  for (const sql of [
    'DELETE FROM events WHERE time <= :start',
    'DELETE FROM superseded WHERE time <= :start',
    'DELETE FROM checkpoints WHERE time < :start',
    'DELETE FROM conditions WHERE end <= :start',
    'DELETE FROM involvements WHERE incident IN (SELECT id FROM incidents WHERE final NOT NULL AND end <= :start)',
    'DELETE FROM incidents WHERE final NOT NULL AND end <= :start',
    // What an incident names stays as long as it does.
    'DELETE FROM catalog WHERE departed <= min(:start, (SELECT coalesce(min(start) - 1, :start) FROM incidents))',
  ]) {
    db.prepare(sql).run({ start });
  }
}

/** Takes back all that was written after `time`, except names, which the same snapshots will give again. */
export function rewindIndex(db: Database, time: Millis, undecidedEvents: number[]): void {
  for (const sql of [
    'DELETE FROM events WHERE time > :time',
    'UPDATE events SET blip = 0 WHERE seq IN (SELECT value FROM json_each(:undecided))',
    'DELETE FROM superseded WHERE time > :time',
    'DELETE FROM checkpoints WHERE time > :time',
    'DELETE FROM conditions WHERE start > :time',
    'UPDATE conditions SET end = NULL WHERE end > :time',
    'DELETE FROM involvements WHERE incident IN (SELECT id FROM incidents WHERE coalesce(final > :time, 1))',
    'DELETE FROM incidents WHERE coalesce(final > :time, 1)',
  ]) {
    db.prepare(sql).run({ time, undecided: JSON.stringify(undecidedEvents) });
  }
  deleteHoursFrom(db, hourOf(time) + HOUR);
  deleteHabitsFrom(db, time + 1);
  writeMeta(db, 'analysis', String(ANALYSIS_VERSION));
}
