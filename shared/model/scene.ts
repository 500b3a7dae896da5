import type { Millis } from '../text/time.ts';
import type { Condition } from './events.ts';
import type { Attributes, EntityId } from './snapshot.ts';
import type { Cargo, Role } from './vocabulary.ts';

/** One of all the entities that a trace ever holds. Views are laid out from these, so that they hold still. */
export interface CatalogEntry {
  entity: EntityId;
  kind: string;
  /** Null for a kind that the vocabulary does not know. */
  role: Role | null;
  key: string;
  /** Null for the root. */
  parent: EntityId | null;
  /** Enough to tell it anywhere: "Enrich (PE 12)", "Parse (PE 11) → Enrich (PE 12)". */
  name: string;
  /** Enough to tell it beside its siblings: "Enrich". */
  label: string;
  /** For links. `to` is null when the receiver is in no capture. */
  link?: { from: EntityId; to: EntityId | null; optional: boolean; carries: Cargo };
  /** For steps: the steps of the same node that it feeds. Unless it `isWired`, they are inferred from port names. */
  feeds?: EntityId[];
  isWired?: true;
  /** When it was first seen, or last seen to come back. */
  arrived?: Millis;
  /** When it was last seen to leave, unless it came back. */
  departed?: Millis;
  /** What was known by the same id until it was given to another run, oldest first. */
  earlier?: (Pick<CatalogEntry, 'name' | 'label' | 'link' | 'feeds'> & { until: Millis })[];
}

/** As it was known at a time. An instance that is restarted gives its ids to other jobs. */
export function entryAt(entry: CatalogEntry, time: Millis): CatalogEntry {
  const then = entry.earlier?.find(({ until }) => time < until);
  return then ? { ...entry, link: undefined, feeds: undefined, ...then } : entry;
}

export interface SceneEntity {
  /** Without those that merely advance with time. */
  attributes: Attributes;
  conditions: Condition[];
}

/** The entities present at one point of a trace. Events turn one scene into the next. */
export type Scene = Record<EntityId, SceneEntity>;

/** A stretch of time in which a job was present, at one level of health. */
export interface HealthSpan {
  start: Millis;
  /** Null if it lasts to the end of the trace. */
  end: Millis | null;
  level: 'ok' | 'warning' | 'error';
}
