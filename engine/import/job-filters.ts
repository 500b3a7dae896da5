import { indexOfLayout } from '../../shared/model/layout-index.ts';
import type { EntityId, Scope, Snapshot } from '../../shared/model/snapshot.ts';
import { kindWithRole, type Vocabulary } from '../../shared/model/vocabulary.ts';
import { DAY, type Millis } from '../../shared/text/time.ts';

export const FILTER_REMARK =
  'Some captures leave out jobs that went on running, as with a job filter. Those count as unobserved, not as gone.';

/** The groups that a capture shows, each with when it was submitted. */
export type Listing = [entity: EntityId, submitted: string][];

/** Undefined for a capture of something else, or one that says what it looked at. */
export function listingOf(vocabulary: Vocabulary, { scope, layout, attributes }: Snapshot): Listing | undefined {
  if (scope.within || !scope.kinds.includes(kindWithRole(vocabulary, 'group').kind)) return undefined;
  return indexOfLayout(layout).children[0]!.flatMap((index): Listing => {
    const submitted = attributes[index]?.[vocabulary.fields.submitted];
    return submitted ? [[layout.entities[index]!.entity, submitted]] : [];
  });
}

/** The same object if it says so already. */
export function passingOver(scope: Scope, entities: EntityId[]): Scope {
  const except = [...new Set([...(scope.except ?? []), ...entities])].sort();
  return except.length > (scope.except?.length ?? 0) ? { ...scope, except } : scope;
}

interface Sighting {
  submitted: string;
  at: Millis;
  /** The longest that it has been out of sight and then come back. */
  longestAbsence: Millis;
  /** A capture since `at` was taken to show that it had gone. */
  wasMissed: boolean;
}

/** A file does not say which job filter it was taken with. But a job that is back with its submit time never left. */
export class FilterFinder {
  readonly #groups = new Map<EntityId, Sighting>();

  /** `passedOver` are those that this capture is taken to have left out. `back` were left out by all captures `since`. */
  see(time: Millis, listing: Listing): { passedOver: EntityId[]; back: { entity: EntityId; since: Millis }[] } {
    const listed = new Map(listing);
    const [passedOver, back] = [[] as EntityId[], [] as { entity: EntityId; since: Millis }[]];
    for (const [entity, known] of this.#groups) {
      const absence = time - known.at;
      if (listed.get(entity) === known.submitted) {
        if (known.wasMissed && absence > 0) {
          back.push({ entity, since: known.at });
          known.longestAbsence = Math.max(known.longestAbsence, absence);
        }
        Object.assign(known, { at: Math.max(time, known.at), wasMissed: false });
      } else if (listed.has(entity) || absence > DAY) this.#groups.delete(entity);
      else if (known.longestAbsence > 0 && absence <= 2 * known.longestAbsence) passedOver.push(entity);
      else known.wasMissed ||= absence >= 0;
    }
    for (const [entity, submitted] of listed)
      if (!this.#groups.has(entity))
        this.#groups.set(entity, { submitted, at: time, longestAbsence: 0, wasMissed: false });
    return { passedOver, back };
  }
}

export interface Listed {
  time: Millis;
  listing: Listing;
}

/** What each of these captures passed over, where it did. */
export function findPassedOver<Capture extends Listed>(captures: Capture[]): Map<Capture, EntityId[]> {
  const inOrder = captures.toSorted((a, b) => a.time - b.time);
  const finder = new FilterFinder();
  const found = new Map<Capture, EntityId[]>();
  const add = (capture: Capture, entity: EntityId) => found.set(capture, [...(found.get(capture) ?? []), entity]);
  for (const [index, capture] of inOrder.entries()) {
    const { passedOver, back } = finder.see(capture.time, capture.listing);
    for (const entity of passedOver) add(capture, entity);
    for (const { entity } of back)
      for (let at = index - 1; !inOrder[at]!.listing.some(([each]) => each === entity); at--) add(inOrder[at]!, entity);
  }
  return found;
}
