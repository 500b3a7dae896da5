import type { Database } from 'better-sqlite3';
import { ANALYSIS_VERSION } from '../../shared/analysis/analyzer.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { Millis } from '../../shared/text/time.ts';
import { readMeta, writeMeta } from '../store/trace-file.ts';

const TABLES = {
  catalog:
    '(position INTEGER PRIMARY KEY, top TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, departed INTEGER, data BLOB NOT NULL)',
  events: `(seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, earliest INTEGER NOT NULL, latest INTEGER NOT NULL,
    entity TEXT NOT NULL, subject TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
    tone TEXT NOT NULL, field TEXT, before TEXT, after TEXT, members TEXT, blip INTEGER NOT NULL)`,
  conditions: '(entity TEXT NOT NULL, condition TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER)',
  resets: '(entity TEXT NOT NULL, time INTEGER NOT NULL)',
  incidents: `(id INTEGER PRIMARY KEY, confirmed INTEGER NOT NULL, final INTEGER NOT NULL, start INTEGER NOT NULL,
    end INTEGER, root TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, overview TEXT NOT NULL, record TEXT NOT NULL)`,
  involvements:
    '(incident INTEGER NOT NULL, entity TEXT NOT NULL, effect TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER)',
};

const INDEXES = {
  open_incidents: 'incidents (id) WHERE NOT final',
  events_by_subject: 'events (subject, time)',
  events_by_time: 'events (time)',
  open_conditions: 'conditions (entity, condition) WHERE end IS NULL',
  involvements_by_incident: 'involvements (incident, entity)',
};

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
  for (const [name, columns] of Object.entries(TABLES)) {
    db.exec(`DROP TABLE IF EXISTS ${place}.${name}; CREATE TABLE ${place}.${name} ${columns}`);
  }
  for (const [name, on] of Object.entries(INDEXES)) db.exec(`CREATE INDEX ${place}.${name} ON ${on}`);
  if (place === 'temp') return;
  writeMeta(db, 'analysis', String(ANALYSIS_VERSION));
  writeMeta(db, 'thresholds', JSON.stringify(thresholds));
}

/** Drops what was over by `start`, the time of the oldest snapshot that is left. */
export function expireIndex(db: Database, start: Millis): void {
  writeMeta(db, 'expired', String(start));
  for (const sql of [
    'DELETE FROM events WHERE time <= :start',
    'DELETE FROM resets WHERE time <= :start',
    'DELETE FROM conditions WHERE end <= :start',
    'DELETE FROM involvements WHERE incident IN (SELECT id FROM incidents WHERE final AND end <= :start)',
    'DELETE FROM incidents WHERE final AND end <= :start',
    // What an incident names stays as long as it does.
    'DELETE FROM catalog WHERE departed <= min(:start, (SELECT coalesce(min(start) - 1, :start) FROM incidents))',
  ]) {
    db.prepare(sql).run({ start });
  }
}
