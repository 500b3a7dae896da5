import { ANALYSIS_VERSION, type Analyzer } from '../../shared/analysis/analyzer.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import type { ImportProgress } from '../../shared/api/api.ts';
import type { Millis } from '../../shared/text/time.ts';
import { indexVersion, storedThresholds } from './schema.ts';
import type { Trace } from './trace.ts';
import { beginAfresh, type IndexWriter, rewind } from './writer.ts';

/** Saving one takes about as long as analysing half this many worlds. */
const WORLDS_PER_CHECKPOINT = 32;

type Progress = (progress: ImportProgress) => void;

/**
 * Keeps the index of a growing trace equal to that of one import. A restart, and a snapshot that comes late, both go
 * back to a checkpoint of the analysis and on from there. The caller holds the transaction.
 */
export class LiveIndex {
  readonly #trace: Trace;
  #writer: IndexWriter;
  #sinceCheckpoint = 0;

  constructor(trace: Trace, changed?: Partial<Thresholds>, onProgress?: Progress) {
    this.#trace = trace;
    const fits = indexVersion(trace.db) === ANALYSIS_VERSION && !changed;
    this.#writer = this.#rewound(fits ? Number.MAX_SAFE_INTEGER : Number.MIN_SAFE_INTEGER, changed);
    this.#goOn(onProgress);
  }

  get analyzer(): Analyzer {
    return this.#writer.analyzer;
  }

  /** `from` is the time of the oldest snapshot that has been added or changed. */
  update(from: Millis): void {
    if (from <= this.analyzer.world.time) this.#writer = this.#rewound(from);
    this.#goOn();
  }

  /** Retention must never take the last checkpoint, nor the snapshots that it goes on from. */
  checkpointUnlessAfter(time: Millis): void {
    if (!this.#trace.db.prepare('SELECT 1 FROM checkpoints WHERE time > ?').get(time)) this.#checkpoint();
  }

  #rewound(before: Millis, changed?: Partial<Thresholds>): IndexWriter {
    const { db, reader } = this.#trace;
    this.#sinceCheckpoint = 0;
    const rewound = before > Number.MIN_SAFE_INTEGER && rewind(db, reader, before);
    return rewound || beginAfresh(db, { ...storedThresholds(db), ...changed });
  }

  #goOn(onProgress?: Progress): void {
    const { reader } = this.#trace;
    const rows = reader.rows(Math.max(this.analyzer.world.time + 1, Number.MIN_SAFE_INTEGER));
    for (const [index, row] of rows.entries()) {
      onProgress?.({ phase: 'analysing', done: index + 1, total: rows.length });
      this.#writer.take(reader.snapshot(row));
      if (rows[index + 1]?.time === row.time) continue;
      this.#writer.analyse();
      const isNearEnd = rows.length - index <= 2 * WORLDS_PER_CHECKPOINT;
      if (++this.#sinceCheckpoint >= WORLDS_PER_CHECKPOINT && isNearEnd) this.#checkpoint();
    }
    this.#writer.finish();
  }

  #checkpoint(): void {
    this.#writer.checkpoint();
    this.#sinceCheckpoint = 0;
  }
}
