import type { Database } from 'better-sqlite3';
import { sizeOf } from '../../shared/analysis/answers/expected.ts';
import { toIncident } from '../../shared/analysis/answers/incidents.ts';
import { isOrigin } from '../../shared/analysis/answers/lookup.ts';
import type { LoggedEvent } from '../../shared/analysis/incidents/event-log.ts';
import type { NamedRecord } from '../../shared/analysis/incidents/root-names.ts';
import type { Change } from '../../shared/analysis/signals/changes.ts';
import { conditionOf } from '../../shared/model/replay.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import type { Millis } from '../../shared/text/time.ts';
import { sourceNamed } from '../sources/registry/sources.ts';
import { readApplications } from '../store/applications.ts';
import { deletePastIncident, mayWriteHistory } from '../store/history.ts';
import { readHabits, writeHabits } from '../store/history-habits.ts';
import { writeHours } from '../store/history-hours.ts';
import { readIdentity } from '../store/trace-file.ts';
import type { Addition, Checkpoint, Learnt, Provisional, Setting } from './analysis.ts';
import { writeCatalog } from './catalog.ts';
import type { Beginning, IndexPlace } from './schema.ts';

export function settingOf(db: Database, thresholds: Setting['thresholds']): Setting {
  const { vocabulary } = sourceNamed(readIdentity(db).system);
  return { vocabulary, applications: readApplications(db), thresholds, habits: readHabits(db)?.text };
}

/** Writes what an analysis gives. The caller holds the transaction. */
export class IndexTables {
  readonly #db: Database;
  readonly #vocabulary: Vocabulary;
  readonly #statements;
  readonly #beginnings: Beginning[];
  readonly #writesHistory: boolean;

  constructor(db: Database, place: IndexPlace = 'main') {
    this.#db = db;
    this.#writesHistory = mayWriteHistory(db, place);
    this.#vocabulary = sourceNamed(readIdentity(db).system).vocabulary;
    this.#beginnings = db.prepare<[], Beginning>('SELECT * FROM beginnings').all();
    this.#statements = {
      event: db.prepare(`INSERT INTO events VALUES (:seq, :time, :earliest, :latest, :entity, :subject, :name, :kind,
        :summary, :tone, :field, :before, :after, :members, :blip)`),
      blip: db.prepare('UPDATE events SET blip = 1 WHERE seq = ?'),
      begin: db.prepare('INSERT INTO conditions VALUES (?, ?, ?, NULL)'),
      end: db.prepare('UPDATE conditions SET end = ? WHERE entity = ? AND condition = ? AND end IS NULL'),
      endAll: db.prepare('UPDATE conditions SET end = ? WHERE entity = ? AND end IS NULL'),
      incident: db.prepare('INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      superseded: db.prepare('INSERT INTO superseded VALUES (?, ?, ?)'),
      uninvolve: db.prepare('DELETE FROM involvements WHERE incident = ?'),
      involve: db.prepare('INSERT INTO involvements VALUES (?, ?, ?, ?, ?)'),
    };
  }

  add(addition: Addition | undefined): void {
    if (!addition) return;
    const { time, learnt } = addition;
    if (learnt) this.#writeHabits(learnt);
    this.#writeNamesAndHours(addition);
    for (const change of addition.initial) this.#noteCondition(change, time);
    for (const event of addition.events) this.#writeEvent(event);
    for (const seq of addition.blips) this.#statements.blip.run(seq);
    for (const record of addition.closed) this.#writeIncident(record, time);
  }

  replaceProvisional(provisional: Provisional): void {
    this.#db.exec(`
      DELETE FROM involvements WHERE incident IN (SELECT id FROM incidents WHERE final IS NULL);
      DELETE FROM incidents WHERE final IS NULL`);
    this.#writeNamesAndHours(provisional);
    for (const record of provisional.open) this.#writeIncident(record, provisional.time);
  }

  /** The last two are kept. */
  addCheckpoint(checkpoint: Checkpoint): void {
    const db = this.#db;
    db.prepare('INSERT OR REPLACE INTO checkpoints VALUES (?, ?)').run(checkpoint.time, checkpoint.data);
    db.exec('DELETE FROM checkpoints WHERE time NOT IN (SELECT time FROM checkpoints ORDER BY time DESC LIMIT 2)');
    this.#writeHabits(checkpoint);
  }

  #writeHabits({ time, habits }: Learnt): void {
    if (this.#writesHistory) writeHabits(this.#db, time, habits);
  }

  #writeNamesAndHours({ names, hours }: Addition | Provisional): void {
    for (const [top, entries] of names) writeCatalog(this.#db, top, entries);
    if (this.#writesHistory) writeHours(this.#db, hours);
  }

  #writeEvent(event: LoggedEvent): void {
    this.#statements.event.run({
      ...event,
      members: json(event.members),
      blip: Number(event.blip),
    });
    this.#noteCondition(event, event.time);
    if (event.kind !== 'departed') return;
    for (const entity of Object.keys(event.members!)) {
      this.#statements.endAll.run(event.time, entity);
    }
  }

  #noteCondition({ entity, kind }: Pick<Change, 'entity' | 'kind'>, time: Millis): void {
    const condition = conditionOf(kind);
    if (condition === kind) this.#statements.begin.run(entity, condition, time);
    else if (condition) this.#statements.end.run(time, entity, condition);
  }

  #writeIncident(found: NamedRecord, time: Millis): void {
    const record = this.#withBeginning(found);
    const { id, start, end, root, kind, outcome, logicalName } = record;
    const { incident, superseded, uninvolve, involve } = this.#statements;
    if (record.stage === 'superseded') {
      superseded.run(id, outcome!.time, json(record));
      if (this.#writesHistory) deletePastIncident(this.#db, logicalName, start);
      return;
    }
    const overview = toIncident({ vocabulary: this.#vocabulary }, record);
    incident.run(
      id,
      Number(record.confirmed),
      outcome?.time ?? null,
      start,
      end,
      root.entity,
      kind,
      overview.root.summary,
      json(overview),
      json(record),
      logicalName,
      json(sizeOf(record, time)),
    );
    uninvolve.run(id);
    for (const { entity } of record.origins)
      for (const span of record.spans) involve.run(id, entity, 'cause', span.start, span.end);
    for (const { entity, symptoms } of record.victims)
      for (const symptom of symptoms) involve.run(id, entity, symptom.effect, symptom.start, symptom.end);
  }

  #withBeginning(record: NamedRecord): NamedRecord {
    const known = this.#beginnings.find(({ root, until }) => isOrigin(record, root) && record.start <= until);
    if (!known) return record;
    const { start, earliest, latest } = known;
    return { ...record, start, earliest, latest };
  }
}

const json = (value: unknown) => (value === undefined || value === null ? null : JSON.stringify(value));
