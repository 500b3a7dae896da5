import type { Database } from 'better-sqlite3';
import { type Advance, Analyzer } from '../../shared/analysis/analyzer.ts';
import { toIncident } from '../../shared/analysis/answers/incidents.ts';
import type { LoggedEvent } from '../../shared/analysis/incidents/event-log.ts';
import type { Change } from '../../shared/analysis/signals/changes.ts';
import { conditionOf } from '../../shared/analysis/signals/conditions.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { IncidentRecord } from '../../shared/model/incident-record.ts';
import type { Snapshot } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import { World } from '../../shared/model/world.ts';
import type { Millis } from '../../shared/text/time.ts';
import { sourceNamed } from '../sources/registry/sources.ts';
import { readIdentity } from '../store/trace-file.ts';
import { writeCatalog } from './catalog.ts';
import { createIndexTables, type IndexPlace } from './schema.ts';

/** Replaces the index with that of the given snapshots, which come in order. The caller holds the transaction. */
export function buildIndex(
  db: Database,
  snapshots: Iterable<Snapshot>,
  thresholds: Partial<Thresholds> = {},
  place: IndexPlace = 'main',
): IndexWriter {
  createIndexTables(db, thresholds, place);
  const writer = new IndexWriter(db, thresholds);
  for (const snapshot of snapshots) writer.take(snapshot);
  writer.finish();
  return writer;
}

/** Runs the analysis, and keeps its tables up to date. */
export class IndexWriter {
  readonly #db: Database;
  readonly #vocabulary: Vocabulary;
  readonly analyzer: Analyzer;
  readonly #statements;
  /** Added to the analysis's own numbers, which start again when a recording is resumed. */
  #offsets = { seq: 0, incident: 0 };
  #rehearsedEvents = 0;
  #taken: World;

  constructor(db: Database, thresholds: Partial<Thresholds>) {
    this.#db = db;
    this.#vocabulary = sourceNamed(readIdentity(db).system).vocabulary;
    this.#taken = new World(this.#vocabulary.kinds);
    this.analyzer = new Analyzer(this.#vocabulary, thresholds);
    this.#statements = {
      event: db.prepare(`INSERT INTO events VALUES (:seq, :time, :earliest, :latest, :entity, :subject, :name, :kind,
        :summary, :tone, :field, :before, :after, :members, :blip)`),
      blip: db.prepare('UPDATE events SET blip = 1 WHERE seq = ?'),
      begin: db.prepare('INSERT INTO conditions VALUES (?, ?, ?, NULL)'),
      end: db.prepare('UPDATE conditions SET end = ? WHERE entity = ? AND condition = ? AND end IS NULL'),
      endAll: db.prepare('UPDATE conditions SET end = ? WHERE entity = ? AND end IS NULL'),
      reset: db.prepare('INSERT INTO resets VALUES (?, ?)'),
      incident: db.prepare('INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      uninvolve: db.prepare('DELETE FROM involvements WHERE incident = ?'),
      involve: db.prepare('INSERT INTO involvements VALUES (?, ?, ?, ?, ?)'),
    };
  }

  /** Takes up an index that is complete, by going over the last of its worlds again without writing their events. */
  rehearse(first: World, worlds: Iterable<World>): void {
    let { time } = first;
    this.analyzer.advance(first);
    for (const world of worlds) {
      this.#rehearsedEvents += this.analyzer.advance(world).events.length;
      time = world.time;
    }
    this.analyzer.catalog.changed.clear();
    const last = (sql: string) => this.#db.prepare<[], number | null>(sql).pluck().get() ?? 0;
    this.#offsets = {
      seq: last('SELECT max(seq) FROM events') - this.#rehearsedEvents,
      incident: last('SELECT max(id) FROM incidents'),
    };
    // A shorter past can give another baseline, so what holds now may differ from what the index has open.
    this.#db.prepare('UPDATE conditions SET end = ? WHERE end IS NULL').run(time);
    for (const { entity, condition } of this.analyzer.conditions()) this.#statements.begin.run(entity, condition, time);
  }

  /** Snapshots of one time are analysed together, so each waits for the next, or for `finish`. */
  take(snapshot: Snapshot): void {
    if (this.#taken.parts.size > 0 && snapshot.time > this.#taken.time) this.add(this.#taken);
    this.#taken = this.#taken.after(snapshot);
  }

  finish(): void {
    if (this.#taken.parts.size > 0) this.add(this.#taken);
    this.#taken = new World(this.#vocabulary.kinds);
    this.writeOpenIncidents();
  }

  add(world: World): Advance {
    const advance = this.analyzer.advance(world);
    const { changed } = this.analyzer.catalog;
    for (const [top, entries] of Map.groupBy(changed.keys(), (entry) => changed.get(entry)!))
      writeCatalog(this.#db, top, entries);
    changed.clear();
    for (const change of advance.initial) this.#noteCondition(change, world.time);
    for (const event of advance.events) this.#writeEvent(event);
    for (const entity of advance.resets) this.#statements.reset.run(entity, world.time);
    for (const seq of advance.blips)
      if (seq > this.#rehearsedEvents) this.#statements.blip.run(seq + this.#offsets.seq);
    for (const record of advance.closed) this.#writeIncident(record, true);
    return advance;
  }

  /** Replaces what was written of the incidents that may still change. */
  writeOpenIncidents(): IncidentRecord[] {
    this.#db.exec(`
      DELETE FROM involvements WHERE incident IN (SELECT id FROM incidents WHERE NOT final);
      DELETE FROM incidents WHERE NOT final`);
    const records = this.analyzer.openRecords();
    for (const record of records) this.#writeIncident(record, false);
    return records;
  }

  #writeEvent(event: LoggedEvent): void {
    this.#statements.event.run({
      ...event,
      seq: event.seq + this.#offsets.seq,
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

  #writeIncident(given: IncidentRecord, final: boolean): void {
    const record = { ...given, id: given.id + this.#offsets.incident };
    const { id, start, end, root, kind } = record;
    const { incident, uninvolve, involve } = this.#statements;
    const overview = toIncident({ vocabulary: this.#vocabulary }, record);
    incident.run(
      id,
      Number(record.confirmed),
      Number(final),
      start,
      end,
      root.entity,
      kind,
      overview.root.summary,
      json(overview),
      json(record),
    );
    uninvolve.run(id);
    for (const { entity } of record.origins)
      for (const span of record.spans) involve.run(id, entity, 'cause', span.start, span.end);
    for (const { entity, spells } of record.victims)
      for (const spell of spells) involve.run(id, entity, spell.effect, spell.start, spell.end);
  }
}

const json = (value: unknown) => (value === undefined || value === null ? null : JSON.stringify(value));
