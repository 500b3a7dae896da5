import { existsSync } from 'node:fs';
import type { Database } from 'better-sqlite3';
import { ANALYSIS_VERSION } from '../../shared/analysis/analyzer.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { ImportReport } from '../../shared/api/api.ts';
import { type Scope, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import type { Millis } from '../../shared/text/time.ts';
import { moveMisstamped } from '../clock/ordering.ts';
import { PACE_WINDOW } from '../clock/placing.ts';
import { describeStrays, remarksOn } from '../clock/remarks.ts';
import { type Stamp, StampReader } from '../clock/stamp.ts';
import { ImportIndex } from '../index/import-index.ts';
import { indexVersion, storedThresholds } from '../index/schema.ts';
import { readerOf } from '../index/trace.ts';
import { beginAfresh, type IndexWriter, rewind } from '../index/writer.ts';
import type { Held } from '../sources/registry/mixed-reader.ts';
import { sourceNamed } from '../sources/registry/sources.ts';
import { lastChanceToStop, stopIfAsked } from '../stopping.ts';
import { type Amendment, amend, dropSnapshots } from '../store/amend.ts';
import { addWarning } from '../store/annotations.ts';
import { readExtent } from '../store/contents.ts';
import { takeLease } from '../store/lease.ts';
import { NewTrace } from '../store/new-trace.ts';
import type { SnapshotRow } from '../store/snapshot-reader.ts';
import { deleteSegments, SnapshotWriter } from '../store/snapshot-writer.ts';
import { Spool } from '../store/spool.ts';
import { closeTraceFile, openTraceFile, type TraceIdentity } from '../store/trace-file.ts';
import { beginWriting, commitWriting } from '../store/transaction.ts';
import { DuplicateFinder, repeatsOfMoved } from './duplicates.ts';
import type { ImportOptions } from './import.ts';
import { FILTER_REMARK, inferScopes, type Listing, LONGEST_ABSENCE, listingOf, StoredListings } from './job-filters.ts';
import { Rejoin } from './rejoin.ts';

/** The little that is kept of each snapshot until the end. */
interface Sketch {
  stamp: Stamp;
  scope: Scope;
  listing: Listing | undefined;
}

/**
 * Takes an import's snapshots into its output. While they come in order of time, each is stored and analysed at once.
 * Any others wait in a spool, and are merged in at the end, as are all that go into an existing trace.
 */
export class Intake implements Disposable {
  readonly #options: ImportOptions;
  readonly #report: ImportReport;
  readonly #cleanup: DisposableStack;
  readonly #spool: Spool;
  readonly #fresh: { trace: NewTrace; writer: SnapshotWriter; index: ImportIndex } | undefined;
  readonly #duplicates = new DuplicateFinder();
  readonly #stampReader: StampReader;
  /** By the id of a snapshot's row, and by its number in the spool. */
  readonly #sketches = { stored: new Map<number, Sketch>(), spooled: new Map<number, Sketch>() };
  readonly #vocabulary: Vocabulary;
  /** The last, which the next is likely to share. */
  #listing: Listing | undefined;
  #held: Held | undefined;
  #newest = Number.NEGATIVE_INFINITY;
  /** The time of the oldest snapshot that the index does not account for. */
  #changedFrom = Number.POSITIVE_INFINITY;

  constructor(options: ImportOptions, identity: TraceIdentity, report: ImportReport) {
    const { output, mode, thresholds = {} } = options;
    [this.#options, this.#report] = [options, report];
    this.#vocabulary = sourceNamed(identity.system).vocabulary;
    this.#stampReader = new StampReader(this.#vocabulary);
    using cleanup = new DisposableStack();
    cleanup.use(takeLease(output));
    this.#spool = cleanup.use(new Spool());
    if (mode !== 'append' || !existsSync(output)) {
      const trace = cleanup.use(new NewTrace(output, identity, { replace: mode === 'force' }));
      const index = cleanup.use(this.#newIndex(trace.db, thresholds));
      this.#fresh = { trace, writer: new SnapshotWriter(trace.db), index };
    }
    this.#cleanup = cleanup.move();
  }

  async add(snapshot: Snapshot, file: string): Promise<void> {
    const sketch = this.#sketch(snapshot, file);
    if (!this.#fresh || snapshot.time < this.#newest) this.#addToSpool(snapshot, sketch, false);
    else if (this.#count(this.#duplicates.isDuplicate(snapshot), false)) {
      this.#newest = snapshot.time;
      this.#sketches.stored.set(this.#fresh.writer.add(snapshot), sketch);
      await this.#fresh.index.take(snapshot);
    }
  }

  join(held: Held): void {
    this.#held = held;
  }

  /** Resolves to false, and leaves the output as it was, if a new trace would be empty. */
  async finish(warnings: Iterable<string> = []): Promise<boolean> {
    const fresh = this.#fresh;
    const db = fresh?.trace.db ?? this.#cleanup.adopt(openTraceFile(this.#options.output), closeTraceFile);
    if (fresh) fresh.writer.flush();
    else beginWriting(db);
    if (this.#spool.size > 0) await this.#merge(db);
    if (this.#held) await this.#join(db, this.#held);
    if (fresh && this.#report.imported === 0) return false;
    for (const warning of warnings) addWarning(db, readExtent(db).start, warning);
    if (!this.#held) this.#amend(db);
    if (fresh && !Number.isFinite(this.#changedFrom)) await fresh.index.finish();
    else await this.#analyse(db);
    await lastChanceToStop(this.#options.signal);
    if (fresh) this.#report.remarks.push(...fresh.trace.publish());
    else commitWriting(db);
    return true;
  }

  [Symbol.dispose](): void {
    this.#cleanup.dispose();
  }

  #addToSpool(snapshot: Snapshot, sketch: Sketch, stored: boolean): void {
    this.#spool.add(snapshot, stored);
    this.#sketches.spooled.set(this.#spool.size, sketch);
  }

  async #join(db: Database, held: Held): Promise<void> {
    const [rejoin, writer, report] = [new Rejoin(db, held), new SnapshotWriter(db), this.#report];
    const [remarks, stale] = [new Set(report.remarks), [] as SnapshotRow[][]];
    for (const { snapshot, step, isNews } of rejoin.storing(db, rejoin.snapshots(), (rows) => stale.push(rows))) {
      writer.add(snapshot);
      if (this.#fresh) await this.#fresh.index.take(snapshot);
      else this.#noteChange(snapshot.time);
      for (const remark of isNews ? step.remarks : []) remarks.add(remark);
      if (isNews && step.warning && !remarks.has(step.warning)) {
        remarks.add(step.warning);
        addWarning(db, snapshot.time, step.warning);
      }
      if (isNews) report.imported++;
      this.#options.onProgress?.({ phase: 'storing', done: report.imported, total: rejoin.news });
      await stopIfAsked(this.#options.signal);
    }
    writer.flush();
    this.#noteChange(dropSnapshots(db, stale.flat()));
    const reader = readerOf(db, 'replay');
    const strays = describeStrays(reader.rows().map((row) => ({ ...row, scope: statedScopeKey(reader.scopeOf(row)) })));
    for (const remark of strays) addWarning(db, readExtent(db).start, remark);
    [report.duplicates, report.remarks] = [rejoin.duplicates, [...remarks, ...strays]];
  }

  /** Segments that the spooled snapshots fall into or before are taken apart and written again with them. */
  async #merge(db: Database): Promise<void> {
    const [spool, sketches] = [this.#spool, this.#sketches];
    const reader = readerOf(db, 'replay');
    this.#noteChange(spool.earliest);
    const repeatsMoved = repeatsOfMoved(reader, spool.earliest);
    const rows = reader.rows();
    const reopened = new Set(reader.rows(spool.earliest).map(({ segment }) => segment));
    // The last few show whether the new ones go on from them.
    const context = new Set(rows.slice(-2 * PACE_WINDOW).filter(({ id }) => !sketches.stored.has(id)));
    for (const [index, row] of rows.entries()) {
      if (!reopened.has(row.segment) && !context.has(row)) continue;
      const snapshot = reader.snapshot(row);
      const sketch = sketches.stored.get(row.id) ?? this.#sketch(snapshot);
      // What the trace held came before all that is added.
      if (!sketches.stored.has(row.id)) sketch.stamp.arrival = index - rows.length;
      sketches.stored.delete(row.id);
      if (reopened.has(row.segment)) this.#addToSpool(snapshot, sketch, true);
      else sketches.stored.set(row.id, sketch);
      await stopIfAsked(this.#options.signal);
    }
    deleteSegments(db, reopened);

    const [writer, duplicates] = [new SnapshotWriter(db), new DuplicateFinder()];
    let done = 0;
    for (const { snapshot, stored, number } of spool.inOrder()) {
      if (this.#count(duplicates.isDuplicate(snapshot) || (!stored && repeatsMoved(snapshot)), stored))
        sketches.stored.set(writer.add(snapshot), sketches.spooled.get(number)!);
      this.#options.onProgress?.({ phase: 'storing', done: ++done, total: spool.size });
      await stopIfAsked(this.#options.signal);
    }
    writer.flush();
  }

  /** Puts right what only all the captures together can show. */
  #amend(db: Database): void {
    const all = [...this.#sketches.stored].map(([id, sketch]) => ({ id, ...sketch, given: sketch.stamp.time }));
    const stamps = all.map(({ stamp }) => stamp);
    const remarks = remarksOn(stamps, moveMisstamped(stamps));
    const moved = all.filter(({ stamp, given }) => stamp.time !== given);
    const amendments = new Map<number, Amendment>(moved.map(({ id, stamp }) => [id, { time: stamp.time }]));
    const listed = all.flatMap(({ listing, ...rest }) => (listing ? { ...rest, listing, time: rest.stamp.time } : []));
    const reader = readerOf(db, 'replay');
    const others = reader
      .rows(this.#spool.earliest - LONGEST_ABSENCE)
      .filter(({ id }) => !this.#sketches.stored.has(id));
    for (const [{ id }, scope] of inferScopes([...new StoredListings(reader, this.#vocabulary).of(others), ...listed]))
      amendments.set(id, { ...amendments.get(id), scope });
    if (amendments.size > 0) this.#noteChange(amend(db, amendments));
    for (const remark of remarks) addWarning(db, (moved[0] ?? all[0]!).stamp.time, remark);
    if (amendments.values().some(({ scope }) => scope?.except)) remarks.push(FILTER_REMARK);
    this.#report.remarks.push(...remarks);
  }

  #noteChange(time: Millis): void {
    this.#changedFrom = Math.min(this.#changedFrom, time);
  }

  #sketch(snapshot: Snapshot, file?: string): Sketch {
    const listing = listingOf(this.#vocabulary, snapshot);
    if (listing && listing.join() !== this.#listing?.join()) this.#listing = listing;
    return { stamp: this.#stampReader.read(snapshot, file), scope: snapshot.scope, listing: listing && this.#listing };
  }

  async #analyse(db: Database): Promise<void> {
    this.#fresh?.index[Symbol.dispose]();
    const { thresholds = {}, onProgress, signal } = this.#options;
    const reader = readerOf(db, 'replay');
    const goesOn = indexVersion(db) === ANALYSIS_VERSION && Object.keys(thresholds).length === 0;
    const rewound = goesOn ? rewind(db, reader, this.#changedFrom) : undefined;
    using index = this.#newIndex(db, { ...storedThresholds(db), ...thresholds }, rewound);
    for (const snapshot of reader.replay(onProgress, rewound && rewound.analyzer.world.time + 1)) {
      await index.take(snapshot);
      await stopIfAsked(signal);
    }
    await index.finish();
  }

  #newIndex(db: Database, thresholds: Partial<Thresholds>, rewound?: IndexWriter): ImportIndex {
    // A server sets the pace, and its samples take the room of a second thread.
    const writer = rewound ?? (this.#options.prometheus && beginAfresh(db, thresholds));
    return new ImportIndex(db, thresholds, writer);
  }

  /** Returns whether it is to be stored. */
  #count(isDuplicate: boolean, stored: boolean): boolean {
    if (isDuplicate) this.#report.duplicates++;
    else if (!stored) this.#report.imported++;
    return !isDuplicate;
  }
}
