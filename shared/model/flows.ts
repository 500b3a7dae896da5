import { type Tail, tailOf } from '../text/lists.ts';
import type { EntityId } from './snapshot.ts';

/** Rates are per second. What is unknown is undefined. */
export interface Flow {
  rateIn?: number;
  rateOut?: number;
  /** Links only, in percent. */
  congestion?: number;
  /** Steps only: the share of their node's time, in percent. */
  cost?: number;
}

/** Thousands of flows on their way to the page, which as objects would take longer to send than to work out. */
export interface PackedFlows extends Tail<EntityId> {
  /** Four for each entity, in the order of `Flow`. */
  figures: (number | null)[];
}

const FIGURES = 4;

export function packFlows(flows: ReadonlyMap<EntityId, Flow>, before: EntityId[] = []): PackedFlows {
  const figures: PackedFlows['figures'] = [];
  for (const { rateIn = null, rateOut = null, congestion = null, cost = null } of flows.values())
    figures.push(rateIn, rateOut, congestion, cost);
  return { ...tailOf([...flows.keys()], before), figures };
}

/** What passes through the nodes, steps and links at one time. */
export class Flows {
  readonly #places: Map<EntityId, number>;
  readonly #figures: PackedFlows['figures'];
  readonly #unpacked = new Map<EntityId, Flow>();

  constructor({ kept, added, figures }: PackedFlows, before?: Flows) {
    const earlier = before ? before.#places : new Map<EntityId, number>();
    const all = () => [...earlier.keys().take(kept), ...added].map((entity, place) => [entity, place] as const);
    this.#places = kept === earlier.size && added.length === 0 ? earlier : new Map(all());
    this.#figures = figures;
  }

  /** The same object each time. */
  of(entity: EntityId): Flow {
    if (!this.#unpacked.has(entity)) {
      const first = this.#firstOf(entity);
      const known = this.#figures.slice(first, first + FIGURES).map((figure) => figure ?? undefined);
      const [rateIn, rateOut, congestion, cost] = known;
      this.#unpacked.set(entity, { rateIn, rateOut, congestion, cost });
    }
    return this.#unpacked.get(entity)!;
  }

  /** What it sends per second or, if it only receives, takes in. */
  rateOf(entity: EntityId): number | undefined {
    const first = this.#firstOf(entity);
    return this.#figures[first + 1] ?? this.#figures[first] ?? undefined;
  }

  /** Past the last figure for one that is unknown. */
  #firstOf(entity: EntityId): number {
    return FIGURES * (this.#places.get(entity) ?? this.#places.size);
  }
}
