import { SnapshotBuilder, seriesInfo } from '../../shared/model/builder.ts';
import type { EntityId, Scope, Snapshot } from '../../shared/model/snapshot.ts';
import type { Vocabulary } from '../../shared/model/vocabulary.ts';
import { type Millis, SECOND } from '../../shared/text/time.ts';

type Missing = null | undefined;

/** An entity and all under it, as a source writes it down. What is missing or NaN is left out. */
export interface Branch {
  kind: string;
  key: string;
  attributes?: Record<string, string | number | boolean | Missing>;
  metrics?: Record<string, number | bigint | Missing> | Missing;
  /** When its metrics were collected, if not at the snapshot's time. */
  collected?: Millis | Missing;
  /** Other times that advance with each capture, and so are no news. */
  times?: Record<string, Millis | Missing>;
  children?: Branch[];
  /** What could not be read or was not asked for, and so stays as it was: `state`, `metrics`, or kinds under it. */
  unread?: string[];
  /** Entities of those kinds that are known to be gone. */
  gone?: EntityId[];
}

/** Pass the `previous` snapshot of the same scope, so that the two can share a layout. */
export function snapshotOf(
  { kinds, fields }: Vocabulary,
  root: Branch,
  time: Millis,
  scope: Scope,
  previous?: Snapshot,
): Snapshot {
  const builder = new SnapshotBuilder(previous);
  const [unread, read] = [{} as Record<EntityId, string[]>, [] as EntityId[]];
  const add = (branch: Branch, parent: number, unreadAbove: string[]) => {
    const { kind, key, attributes = {}, metrics, collected, children = [], unread: own = [], gone = [] } = branch;
    const texts = Object.entries(attributes).flatMap(([name, value]) => (value == null ? [] : [[name, `${value}`]]));
    const index = builder.addEntity(parent, kind, kinds[kind]!.prefix, key, Object.fromEntries(texts));
    for (const [name, time] of Object.entries({ [fields.collected]: collected, ...branch.times }))
      if (time != null && !Number.isNaN(time))
        builder.addValue(seriesInfo(index, name, undefined, true), time / SECOND, Number.NaN);
    for (const [name, value] of Object.entries(metrics ?? {}))
      if (value != null && Number.isFinite(Number(value))) builder.addValue(seriesInfo(index, name), value, Number.NaN);
    if (own.length > 0) unread[builder.idOf(index)] = own;
    if (unreadAbove.includes(kind)) read.push(builder.idOf(index));
    read.push(...gone);
    for (const child of children) add(child, index, own.length > 0 ? [...unreadAbove, ...own] : unreadAbove);
  };
  add(root, -1, []);
  return builder.finish(time, Object.keys(unread).length > 0 ? { ...scope, unread, read } : scope);
}
