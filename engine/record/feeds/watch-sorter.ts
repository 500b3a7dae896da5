import type { Snapshot } from '../../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../../shared/model/vocabulary.ts';
import { messageOf, UserError } from '../../../shared/text/errors.ts';
import { moveMisstamped } from '../../clock/ordering.ts';
import { remarksOn } from '../../clock/remarks.ts';
import { type Stamp, StampReader } from '../../clock/stamp.ts';
import { DuplicateFinder } from '../../import/duplicates.ts';
import { movedTo } from '../../store/amend.ts';
import { Spool } from '../../store/spool.ts';

/** More than this many captures in one poll are sorted on disk. */
const HELD_IN_MEMORY = 4;

/** Returns what to tell the user. */
const correctStamps = (stamps: Stamp[]) => remarksOn(stamps, moveMisstamped(stamps));

/** Puts the captures of one poll in order. The usual poll stays off the disk, and so shares layouts with the last. */
export class Sorter implements Disposable {
  readonly #held: Snapshot[] = [];
  readonly #stampReader: StampReader;
  readonly #stamps: Stamp[] = [];
  #spool: Spool | undefined;

  constructor(vocabulary: Vocabulary) {
    this.#stampReader = new StampReader(vocabulary);
  }

  add(snapshot: Snapshot, file: string): void {
    this.#stamps.push(this.#stampReader.read(snapshot, file));
    if (this.#held.push(snapshot) <= HELD_IN_MEMORY && !this.#spool) return;
    try {
      this.#spool ??= new Spool();
      for (const held of this.#held.splice(0)) this.#spool.add(held);
    } catch (error) {
      throw new UserError(`The captures could not be sorted: ${messageOf(error)}`);
    }
  }

  /** As an import would store them. `warn` hears of a clock that jumped. */
  *inOrder(warn: (message: string) => void): Generator<Snapshot> {
    if (correctStamps(this.#stamps.map((stamp) => ({ ...stamp }))).length === 0) {
      for (const { snapshot } of this.#byStamp()) yield snapshot;
      return;
    }
    // A log that is there twice looks like a clock that stepped back, so it is judged again without duplicates.
    const duplicates = new DuplicateFinder();
    const distinct = this.#byStamp().filter(({ snapshot }) => !duplicates.isDuplicate(snapshot));
    const stamps = new Set(distinct.map(({ stamp }) => stamp));
    for (const remark of correctStamps([...stamps])) warn(remark);
    using corrected = new Spool();
    for (const { snapshot, stamp } of this.#byStamp())
      if (stamps.has(stamp)) corrected.add(movedTo(snapshot, stamp.time));
    for (const { snapshot } of corrected.inOrder()) yield snapshot;
  }

  [Symbol.dispose](): void {
    this.#spool?.[Symbol.dispose]();
  }

  *#byStamp(): Generator<{ snapshot: Snapshot; stamp: Stamp }> {
    const held = this.#held.map((snapshot, index) => ({ snapshot, number: index + 1 }));
    for (const { snapshot, number } of this.#spool?.inOrder() ?? held.sort((a, b) => a.snapshot.time - b.snapshot.time))
      yield { snapshot, stamp: this.#stamps[number - 1]! };
  }
}
