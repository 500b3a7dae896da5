import { LRUCache } from 'lru-cache';
import { indexOfLayout } from '../../shared/model/layout-index.ts';
import { type EntityId, type Scope, type Snapshot, statedScopeKey } from '../../shared/model/snapshot.ts';
import { kindWithRole, roleOf, type Vocabulary } from '../../shared/model/vocabulary.ts';
import { inNaturalOrder } from '../../shared/text/strings.ts';
import { DAY, type Millis } from '../../shared/text/time.ts';
import type { Segment, SnapshotReader, SnapshotRow } from '../store/snapshot-reader.ts';

export const FILTER_REMARK =
  'Some captures leave out jobs that went on running, as with a job filter. Those count as unobserved, not as gone.';

/** When a group was submitted, and its name. A capture may leave out either. */
type Marks = (string | undefined)[];
export type Listing = [entity: EntityId, marks: Marks][];

/** Not a capture of something else, nor one that says what it looked at. */
const listsGroups = (vocabulary: Vocabulary, { within, unread, kinds }: Scope) =>
  !within && !unread && kinds.includes(kindWithRole(vocabulary, 'group').kind);

export function listingOf(
  vocabulary: Vocabulary,
  { scope, layout, attributes }: Pick<Snapshot, 'scope' | 'layout' | 'attributes'>,
): Listing | undefined {
  if (!listsGroups(vocabulary, scope)) return undefined;
  return indexOfLayout(layout).tops.flatMap((index): Listing => {
    const [held, { entity, kind }] = [attributes[index], layout.entities[index]!];
    const { submitted, name } = vocabulary.fields;
    return held && roleOf(vocabulary, kind) === 'group' ? [[entity, [held[submitted], held[name]]]] : [];
  });
}

export interface Listed {
  time: Millis;
  scope: Scope;
  listing: Listing;
}

/** A job that has been out of sight for longer is gone. */
export const LONGEST_ABSENCE = DAY;

/** Reads the listings of a trace's snapshots, each once. */
export class StoredListings {
  readonly #reader: SnapshotReader;
  readonly #vocabulary: Vocabulary;
  readonly #known = new LRUCache<string, { listing?: Listing }>({ max: 100_000 });
  /** Most captures list what the one before did. */
  #last: Listing | undefined;

  constructor(reader: SnapshotReader, vocabulary: Vocabulary) {
    [this.#reader, this.#vocabulary] = [reader, vocabulary];
  }

  of(rows: SnapshotRow[]): (Listed & { id: number })[] {
    let segment: Segment | undefined;
    return rows.flatMap((row) => {
      const [key, scope] = [`${row.segment}.${row.position}`, this.#reader.scopeOf(row)];
      if (!this.#known.has(key) && listsGroups(this.#vocabulary, scope)) {
        if (segment?.id !== row.segment) segment = this.#reader.segment(row.segment);
        const attributes = this.#reader.attributes(row.segment, row.position);
        const listing = listingOf(this.#vocabulary, { ...segment, attributes });
        if (listing?.join() !== this.#last?.join()) this.#last = listing;
        this.#known.set(key, { listing: this.#last });
      }
      const listing = this.#known.get(key)?.listing;
      return listing ? { id: row.id, time: row.time, scope, listing } : [];
    });
  }
}

interface Sighting {
  marks: Marks;
  /** The last capture that showed it. */
  index: number;
  /** The longest that it has been out of sight and then come back. */
  longestAbsence: Millis;
}

/**
 * A file does not say which job filter it was taken with. But a job that is back with its submit time never left, and
 * one that has come back before is expected to for as long again. Returns the scopes that need to change.
 */
export function inferScopes<Capture extends Listed>(captures: Capture[]): Map<Capture, Scope> {
  const inOrder = captures.toSorted(
    (a, b) => a.time - b.time || inNaturalOrder(statedScopeKey(a.scope), statedScopeKey(b.scope)),
  );
  const [sightings, everListed] = [new Map<EntityId, Sighting>(), new Set<EntityId>()];
  const passedOver: Set<EntityId>[] = [];
  for (const [index, { time, scope, listing }] of inOrder.entries()) {
    const listed = new Map(listing);
    // What was inferred from captures that are no longer at hand stays.
    passedOver.push(new Set(scope.except?.filter((entity) => !everListed.has(entity))));
    for (const [entity, known] of sightings) {
      const absence = time - inOrder[known.index]!.time;
      const marks = listed.get(entity);
      if (marks?.every((mark, at) => !mark || mark === (known.marks[at] ?? mark))) {
        for (let at = known.index + 1; at < index; at++) passedOver[at]!.add(entity);
        if (index > known.index + 1) known.longestAbsence = Math.max(known.longestAbsence, absence);
        [known.index, known.marks] = [index, marks.map((mark, at) => mark ?? known.marks[at])];
      } else if (marks || absence > LONGEST_ABSENCE) sightings.delete(entity);
      else if (known.longestAbsence > 0 && absence <= 2 * known.longestAbsence) passedOver[index]!.add(entity);
    }
    for (const [entity, marks] of listed) {
      everListed.add(entity);
      if (!sightings.has(entity)) sightings.set(entity, { marks, index, longestAbsence: 0 });
    }
  }
  const changed = new Map<Capture, Scope>();
  for (const [index, capture] of inOrder.entries()) {
    const [{ except: known = [], ...stated }, except] = [capture.scope, [...passedOver[index]!].sort()];
    if (except.join() !== known.join()) changed.set(capture, except.length > 0 ? { ...stated, except } : stated);
  }
  return changed;
}
