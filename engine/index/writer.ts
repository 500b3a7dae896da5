import type { Database } from 'better-sqlite3';
import type { Analyzer } from '../../shared/analysis/analyzer.ts';
import { restoreAnalysis } from '../../shared/analysis/checkpoint.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { Snapshot } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { sourceNamed } from '../sources/registry/sources.ts';
import type { SnapshotReader } from '../store/snapshot-reader.ts';
import { readIdentity } from '../store/trace-file.ts';
import { Analysis } from './analysis.ts';
import { unpackCheckpoint } from './checkpoint-codec.ts';
import { createIndexTables, type IndexPlace, rewindIndex } from './schema.ts';
import { IndexTables, settingOf } from './tables.ts';

/** Replaces the index with that of the given snapshots, which come in order. The caller holds the transaction. */
export function buildIndex(
  db: Database,
  snapshots: Iterable<Snapshot>,
  thresholds: Partial<Thresholds> = {},
  place: IndexPlace = 'main',
): void {
  const writer = beginAfresh(db, thresholds, place);
  for (const snapshot of snapshots) writer.take(snapshot);
  writer.finish();
}

export function beginAfresh(db: Database, thresholds: Partial<Thresholds>, place: IndexPlace = 'main'): IndexWriter {
  createIndexTables(db, thresholds, place);
  return new IndexWriter(db, thresholds, place);
}

/** Takes the index back to its last checkpoint before a time, if it has one, to go on from there. */
export function rewind(db: Database, reader: SnapshotReader, before: Millis): IndexWriter | undefined {
  const saved = db
    .prepare<[Millis], { time: Millis; data: Buffer }>('SELECT * FROM checkpoints WHERE time < ? ORDER BY time DESC')
    .get(before);
  if (!saved) return undefined;
  const { vocabulary } = sourceNamed(readIdentity(db).system);
  const analyzer = restoreAnalysis(unpackCheckpoint(saved.data), vocabulary, reader.worldAt(saved.time));
  rewindIndex(db, saved.time, analyzer.undecidedEvents());
  analyzer.catalog.markAllChanged();
  return new IndexWriter(db, {}, 'main', analyzer);
}

/** Runs the analysis in this thread, and keeps its tables up to date. */
export class IndexWriter {
  readonly #analysis: Analysis;
  readonly #tables: IndexTables;

  constructor(db: Database, thresholds: Partial<Thresholds>, place: IndexPlace = 'main', restored?: Analyzer) {
    this.#tables = new IndexTables(db, place);
    this.#analysis = new Analysis(settingOf(db, thresholds), restored);
  }

  get analyzer(): Analyzer {
    return this.#analysis.analyzer;
  }

  /** Snapshots of one time are analysed together, so each waits for a later one, or for `analyse` or `finish`. */
  take(snapshot: Snapshot): void {
    this.#tables.add(this.#analysis.take(snapshot));
  }

  analyse(): void {
    this.#tables.add(this.#analysis.analyse());
  }

  /** Also replaces what was written of the incidents that may still change. It may go on afterwards. */
  finish(): void {
    this.analyse();
    this.#tables.replaceProvisional(this.#analysis.provisional());
  }

  checkpoint(): void {
    this.#tables.addCheckpoint(this.#analysis.checkpoint());
  }
}
