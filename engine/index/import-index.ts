import type { Database } from 'better-sqlite3';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { Snapshot } from '../../shared/model/snapshot.ts';
import { SMALL_NURSERY, startThread, type Thread } from '../threads.ts';
import type { Addition } from './analysis.ts';
import type { AnalysisWorker } from './analysis-worker.ts';
import { Parcels } from './parcels.ts';
import { createIndexTables } from './schema.ts';
import { IndexTables, settingOf } from './tables.ts';
import { IndexWriter } from './writer.ts';

/** Below about a hundred PEs, a thread costs more than it gains. */
const SERIES_WORTH_A_THREAD = 5000;
/** Snapshots that may wait for the analysis, so that it has work while a segment is being stored. */
const MOST_WAITING = 16;
/** If none of so many is large, none will be. */
const FIRST_FEW = 8;
/** Fewer are analysed again about as quickly as a checkpoint is saved and read. */
const SNAPSHOTS_WORTH_A_CHECKPOINT = 64;

/** The index of an import. It ends with a checkpoint, from which an append or a recorder goes on. */
export class ImportIndex implements Disposable {
  readonly #db: Database;
  readonly #thresholds: Partial<Thresholds>;
  /** Snapshots that came before it was known whether any is large. */
  #first: Snapshot[] = [];
  #writer: IndexWriter | ThreadWriter | undefined;
  #taken = 0;

  /** Given a `writer`, it goes on with that in this thread. Without, it replaces the index. */
  constructor(db: Database, thresholds: Partial<Thresholds>, writer?: IndexWriter) {
    [this.#db, this.#thresholds, this.#writer] = [db, thresholds, writer];
    if (!writer) createIndexTables(db, thresholds, 'main');
  }

  async take(snapshot: Snapshot): Promise<void> {
    this.#taken++;
    this.#first.push(snapshot);
    const isLarge = snapshot.values.length >= SERIES_WORTH_A_THREAD;
    if (isLarge) this.#writer ??= new ThreadWriter(this.#db, this.#thresholds);
    if (this.#writer || this.#taken >= FIRST_FEW) await this.#catchUp();
  }

  async finish(): Promise<void> {
    const writer = await this.#catchUp();
    await writer.finish();
    if (this.#taken >= SNAPSHOTS_WORTH_A_CHECKPOINT) await writer.checkpoint();
  }

  [Symbol.dispose](): void {
    if (this.#writer instanceof ThreadWriter) this.#writer.stop();
  }

  async #catchUp(): Promise<IndexWriter | ThreadWriter> {
    this.#writer ??= new IndexWriter(this.#db, this.#thresholds);
    for (const snapshot of this.#first.splice(0)) await this.#writer.take(snapshot);
    return this.#writer;
  }
}

/** Has the analysis run on another core, while this one reads and stores. Only this one touches the database. */
class ThreadWriter {
  readonly #tables: IndexTables;
  readonly #thread: Thread<AnalysisWorker>;
  readonly #parcels = new Parcels();
  readonly #waiting: Promise<Addition | undefined>[] = [];

  constructor(db: Database, thresholds: Partial<Thresholds>) {
    this.#tables = new IndexTables(db);
    this.#thread = startThread('analysis', { workerData: settingOf(db, thresholds), resourceLimits: SMALL_NURSERY });
  }

  async take(snapshot: Snapshot): Promise<void> {
    const addition = this.#thread.call.take(this.#parcels.pack(snapshot));
    // A failure is met when its turn comes, and never if the import has been given up by then.
    addition.catch(() => {});
    if (this.#waiting.push(addition) > MOST_WAITING) this.#tables.add(await this.#waiting.shift());
  }

  async finish(): Promise<void> {
    for (const addition of this.#waiting.splice(0)) this.#tables.add(await addition);
    this.#tables.add(await this.#thread.call.analyse());
    this.#tables.replaceProvisional(await this.#thread.call.provisional());
  }

  async checkpoint(): Promise<void> {
    this.#tables.addCheckpoint(await this.#thread.call.checkpoint());
  }

  stop(): void {
    void this.#thread.terminate();
  }
}
