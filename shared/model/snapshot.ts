import type { Millis } from '../text/time.ts';
import type { Batch } from './records.ts';

/** An entity's full name, such as `job:4/pe:12/out:0`. Opaque: follow parent links instead of parsing it. */
export type EntityId = string;

export type Attributes = Readonly<Record<string, string>>;

export interface EntityInfo {
  entity: EntityId;
  kind: string;
  /** What tells it from its siblings of the same kind: an id, a name or an index. */
  key: string;
  /** Index of the parent in the layout, which always comes earlier; -1 for the root at index 0. */
  parent: number;
}

export interface SeriesInfo {
  /** Index of the entity in the layout. */
  owner: number;
  name: string;
  /** What the source says about the metric besides its value, such as `userDefined`. */
  details?: Attributes;
  /** A timestamp attribute. It advances with every capture, so it is stored like a metric. */
  isAttribute?: true;
}

/** The shape of a snapshot. Consecutive snapshots share one, and it may list things that some of them lack. */
export interface Layout {
  entities: EntityInfo[];
  series: SeriesInfo[];
}

/** What a capture looked at. Whatever lies outside was not observed; it did not disappear. */
export interface Scope {
  /** Kinds of top-level entity, such as `job` and `host`. */
  kinds: string[];
  state: boolean;
  metrics: boolean;
  /** Only the top-level entities that have one of the given values for each of these attributes. */
  within?: Record<string, string[]>;
  /** Top-level entities that other captures show it to have passed over, although it does not say so itself. */
  except?: EntityId[];
  /**
   * By entity, what it could not read or did not ask for: `state` (the attributes that it leaves out), `metrics`, or a
   * kind (those of that kind that it does not list, anywhere under the entity). Of a top-level entity,
   * `all metrics` includes those of everything in it.
   */
  unread?: Record<EntityId, string[]>;
  /** Those of an unread kind that it did look at. One that it does not list is gone. */
  read?: EntityId[];
  /** Taken because something happened, and not at intervals, so it holds until the next however far off that is. */
  onChange?: true;
  /** Nobody saw this moment. It was worked out from what the system kept. */
  reconstructed?: true;
}

export interface Snapshot {
  time: Millis;
  /** What the capture gave as its time, if it had to be moved because the clock jumped. */
  statedTime?: Millis;
  scope: Scope;
  layout: Layout;
  /** By entity index; undefined where the entity is absent. */
  attributes: (Attributes | undefined)[];
  /** By series index; NaN where the series is absent. */
  values: Float64Array;
  /** By series index: when the source last saw the value change, or NaN. */
  changedAt: Float64Array;
  /** One of those, where that is cheaper than all. */
  changedAtOf?: (series: number) => Millis;
  /** Integers beyond 2^53 by series index, of which `values` holds only the nearest double. */
  exact: Map<number, bigint>;
  /** Records that came with it. They are stored apart, and a snapshot that is read back lacks them. */
  batches?: Batch[];
}

export const ROOT: EntityId = 'instance';

/** The name of a child of `parent`. Top-level entities leave the root out. */
export function childId(parent: EntityId, prefix: string, key: string): EntityId {
  const part = `${prefix}:${key}`.replaceAll('%', '%25').replaceAll('/', '%2F');
  return parent === ROOT ? part : `${parent}/${part}`;
}

export function changedAtIn(snapshot: Snapshot, series: number): Millis {
  return snapshot.changedAtOf ? snapshot.changedAtOf(series) : snapshot.changedAt[series]!;
}

/** Names a series of captures. It leaves out what was inferred, and what one of them happened not to read. */
export function statedScopeKey({ kinds, state, metrics, within, onChange, reconstructed }: Scope): string {
  const level = state && metrics ? 'all' : state ? 'state' : metrics ? 'metrics' : 'structure';
  const notes = [within && JSON.stringify(within), onChange && 'on change', reconstructed && 'reconstructed'];
  return [`${kinds.join('+')}=${level}`, ...notes.filter(Boolean)].join(' ');
}
