import { type Advance, Analyzer } from '../../shared/analysis/analyzer.ts';
import { saveAnalysis } from '../../shared/analysis/checkpoint.ts';
import type { NamedRecord } from '../../shared/analysis/incidents/root-names.ts';
import type { Thresholds } from '../../shared/analysis/signals/thresholds.ts';
import { type Application, describer } from '../../shared/model/applications.ts';
import { hourOf } from '../../shared/model/history.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId, Snapshot } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import type { Millis } from '../../shared/text/time.ts';
import { scopeKey } from '../store/scope-key.ts';
import { packCheckpoint } from './checkpoint-codec.ts';

/** What an analysis needs of its trace. Like all that it gives back, it is plain data, which can pass between threads. */
export interface Setting {
  vocabulary: Vocabulary;
  applications: Application[];
  thresholds: Partial<Thresholds>;
  /** What was learnt before the oldest snapshot. */
  habits: string | undefined;
}

export interface Learnt {
  time: Millis;
  habits: string;
}

export interface Checkpoint extends Learnt {
  data: Uint8Array;
}

/** What one world adds to the index. */
export interface Addition extends Advance {
  time: Millis;
  /** By job or host. */
  names: Map<EntityId, CatalogEntry[]>;
  /** By the end of the hour before, if this is the first of another. */
  learnt: Learnt | undefined;
}

/** What may still change. */
export interface Provisional extends Pick<Addition, 'time' | 'names' | 'hours'> {
  open: NamedRecord[];
}

/** Gathers snapshots into worlds, and analyses those. It knows no database. */
export class Analysis {
  readonly analyzer: Analyzer;
  readonly #vocabulary: Vocabulary;
  readonly #describe: (snapshot: Snapshot) => Snapshot;
  #waiting: Snapshot[] = [];

  constructor({ vocabulary, applications, thresholds, habits }: Setting, restored?: Analyzer) {
    this.#vocabulary = vocabulary;
    this.#describe = describer(this.#vocabulary, applications);
    this.analyzer = restored ?? new Analyzer(this.#vocabulary, thresholds, habits);
  }

  /** Snapshots of one time are analysed together, so each waits for a later one, or for `analyse`. */
  take(snapshot: Snapshot): Addition | undefined {
    const addition = snapshot.time > (this.#waiting[0]?.time ?? snapshot.time) ? this.analyse() : undefined;
    this.#waiting.push(snapshot);
    return addition;
  }

  analyse(): Addition | undefined {
    if (this.#waiting.length === 0) return undefined;
    // In the order in which the store reads them, and not that of their arrival.
    const keyOf = ({ scope }: Snapshot) => Buffer.from(scopeKey(scope));
    const together = this.#waiting.splice(0).sort((a, b) => keyOf(a).compare(keyOf(b)));
    const before = this.analyzer.world;
    const world = together.reduce((older, snapshot) => older.after(this.#describe(snapshot)), before);
    // Retention and slices may make any snapshot the first.
    const learnt = before.parts.size > 0 && hourOf(world.time) > hourOf(before.time) ? this.#learnt() : undefined;
    return { ...this.analyzer.advance(world), time: world.time, names: this.#takeNames(), learnt };
  }

  provisional(): Provisional {
    const { analyzer } = this;
    const [open, hours] = [analyzer.openRecords(), analyzer.hourly.soFar()];
    return { time: analyzer.world.time, names: this.#takeNames(), open, hours };
  }

  checkpoint(): Checkpoint {
    return { ...this.#learnt(), data: packCheckpoint(saveAnalysis(this.analyzer, this.#vocabulary)) };
  }

  #learnt(): Learnt {
    return { time: this.analyzer.world.time, habits: this.analyzer.habits.export() };
  }

  #takeNames(): Addition['names'] {
    const { changed } = this.analyzer.catalog;
    const names = Map.groupBy(changed.keys(), (entry) => changed.get(entry)!);
    changed.clear();
    return names;
  }
}
