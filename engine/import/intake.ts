import { existsSync } from 'node:fs';
import type { Database } from 'better-sqlite3';
import type { ImportReport } from '../../shared/api.ts';
import type { Snapshot } from '../../shared/model/snapshot.ts';
import { correctStamps } from '../clock/ordering.ts';
import { PACE_WINDOW } from '../clock/placing.ts';
import { type Stamp, StampReader } from '../clock/stamp.ts';
import { sourceNamed } from '../sources/sources.ts';
import { lastChanceToStop, stopIfAsked } from '../stopping.ts';
import { addWarning } from '../store/annotations.ts';
import { createIndexTables, storedThresholds } from '../store/index-schema.ts';
import { IndexWriter } from '../store/index-writer.ts';
import { takeLease } from '../store/lease.ts';
import { NewTrace } from '../store/new-trace.ts';
import { retime } from '../store/retime.ts';
import { SnapshotReader } from '../store/snapshot-reader.ts';
import { deleteSegments, SnapshotWriter } from '../store/snapshot-writer.ts';
import { closeTraceFile, openTraceFile, type TraceIdentity } from '../store/trace-file.ts';
import { DuplicateFinder, repeatsOfMoved } from './duplicates.ts';
import type { ImportOptions } from './import.ts';
import { Spool } from './spool.ts';

/**
 * Takes an import's snapshots into its output. While they come in order of time, each is stored and analysed at once.
 * Any others wait in a spool, and are merged in at the end, as are all that go into an existing trace.
 */
export class Intake implements Disposable {
  readonly #options: ImportOptions;
  readonly #report: ImportReport;
  readonly #cleanup: DisposableStack;
  readonly #spool: Spool;
  readonly #fresh: { trace: NewTrace; writer: SnapshotWriter; index: IndexWriter } | undefined;
  readonly #duplicates = new DuplicateFinder();
  readonly #stampReader: StampReader;
  /** By the id of a snapshot's row, and by its number in the spool. */
  readonly #stamps = { stored: new Map<number, Stamp>(), spooled: new Map<number, Stamp>() };
  #newest = Number.NEGATIVE_INFINITY;

  constructor(options: ImportOptions, identity: TraceIdentity, report: ImportReport) {
    const { output, mode, thresholds = {} } = options;
    [this.#options, this.#report] = [options, report];
    this.#stampReader = new StampReader(sourceNamed(identity.system).vocabulary);
    using cleanup = new DisposableStack();
    cleanup.use(takeLease(output));
    this.#spool = cleanup.use(new Spool());
    if (mode !== 'append' || !existsSync(output)) {
      const trace = cleanup.use(new NewTrace(output, identity, { replace: mode === 'force' }));
      createIndexTables(trace.db, thresholds, 'main');
      this.#fresh = { trace, writer: new SnapshotWriter(trace.db), index: new IndexWriter(trace.db, thresholds) };
    }
    this.#cleanup = cleanup.move();
  }

  add(snapshot: Snapshot, file: string): void {
    const stamp = this.#stampReader.read(snapshot, file);
    if (!this.#fresh || snapshot.time < this.#newest) this.#addToSpool(snapshot, stamp, false);
    else if (this.#count(this.#duplicates.isDuplicate(snapshot), false)) {
      this.#newest = snapshot.time;
      this.#stamps.stored.set(this.#fresh.writer.add(snapshot), stamp);
      this.#fresh.index.take(snapshot);
    }
  }

  async finish(): Promise<void> {
    const fresh = this.#fresh;
    const db = fresh?.trace.db ?? this.#cleanup.adopt(openTraceFile(this.#options.output), closeTraceFile);
    if (fresh) fresh.writer.flush();
    else db.exec('BEGIN IMMEDIATE');
    if (this.#spool.size > 0) await this.#merge(db);
    const hasMoved = this.#correctClock(db);
    if (fresh && this.#spool.size === 0 && !hasMoved) fresh.index.finish();
    else await this.#analyse(db);
    await lastChanceToStop(this.#options.signal);
    if (fresh) this.#report.remarks.push(...fresh.trace.publish());
    else db.exec('PRAGMA incremental_vacuum; COMMIT');
  }

  [Symbol.dispose](): void {
    this.#cleanup.dispose();
  }

  #addToSpool(snapshot: Snapshot, stamp: Stamp, stored: boolean): void {
    this.#spool.add(snapshot, stored);
    this.#stamps.spooled.set(this.#spool.size, stamp);
  }

  /** Segments that the spooled snapshots fall into or before are taken apart and written again with them. */
  async #merge(db: Database): Promise<void> {
    const [spool, stamps] = [this.#spool, this.#stamps];
    const reader = new SnapshotReader(db, 'replay');
    const repeatsMoved = repeatsOfMoved(reader, spool.earliest);
    const rows = reader.rows();
    const reopened = new Set(reader.rows(spool.earliest).map(({ segment }) => segment));
    // The last few show whether the new ones go on from them.
    const context = new Set(rows.slice(-2 * PACE_WINDOW).filter(({ id }) => !stamps.stored.has(id)));
    for (const [index, row] of rows.entries()) {
      if (!reopened.has(row.segment) && !context.has(row)) continue;
      const snapshot = reader.snapshot(row);
      const stamp = stamps.stored.get(row.id) ?? { ...this.#stampReader.read(snapshot), arrival: index - rows.length };
      stamps.stored.delete(row.id);
      if (reopened.has(row.segment)) this.#addToSpool(snapshot, stamp, true);
      else stamps.stored.set(row.id, stamp);
      await stopIfAsked(this.#options.signal);
    }
    deleteSegments(db, reopened);

    const [writer, duplicates] = [new SnapshotWriter(db), new DuplicateFinder()];
    let done = 0;
    for (const { snapshot, stored, number } of spool.inOrder()) {
      if (this.#count(duplicates.isDuplicate(snapshot) || (!stored && repeatsMoved(snapshot)), stored))
        stamps.stored.set(writer.add(snapshot), stamps.spooled.get(number)!);
      this.#options.onProgress?.({ phase: 'storing', done: ++done, total: spool.size });
      await stopIfAsked(this.#options.signal);
    }
    writer.flush();
  }

  /** Returns whether any snapshot got another time. */
  #correctClock(db: Database): boolean {
    const all = [...this.#stamps.stored].map(([id, stamp]) => ({ id, stamp, given: stamp.time }));
    const remarks = correctStamps(all.map(({ stamp }) => stamp));
    const moved = all.filter(({ stamp, given }) => stamp.time !== given);
    if (moved.length > 0) retime(db, new Map(moved.map(({ id, stamp }) => [id, stamp.time])));
    for (const remark of remarks) addWarning(db, (moved[0] ?? all[0]!).stamp.time, remark);
    this.#report.remarks.push(...remarks);
    return moved.length > 0;
  }

  async #analyse(db: Database): Promise<void> {
    const thresholds = { ...storedThresholds(db), ...this.#options.thresholds };
    createIndexTables(db, thresholds, 'main');
    const index = new IndexWriter(db, thresholds);
    for (const snapshot of new SnapshotReader(db, 'replay').replay(this.#options.onProgress)) {
      index.take(snapshot);
      await stopIfAsked(this.#options.signal);
    }
    index.finish();
  }

  /** Returns whether it is to be stored. */
  #count(isDuplicate: boolean, stored: boolean): boolean {
    if (isDuplicate) this.#report.duplicates++;
    else if (!stored) this.#report.imported++;
    return !isDuplicate;
  }
}
