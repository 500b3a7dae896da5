import type { Condition } from '../../../shared/model/events.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../trace.ts';

export interface ConditionSpan {
  entity: EntityId;
  condition: Condition;
  start: Millis;
  end: Millis | null;
}

const SELECT = 'SELECT entity, condition, start, end FROM conditions';

/** Those that hold at any time from `from` to `to`, in the order in which they began. */
export function conditionsDuring({ db }: Trace, from: Millis, to: Millis): ConditionSpan[] {
  const sql = `${SELECT} WHERE start <= ? AND (end IS NULL OR end > ?) ORDER BY rowid`;
  return db.prepare<[Millis, Millis], ConditionSpan>(sql).all(to, from);
}

export function conditionsOfEntity({ db }: Trace, entity: EntityId): ConditionSpan[] {
  return db.prepare<[EntityId], ConditionSpan>(`${SELECT} WHERE entity = ? ORDER BY rowid`).all(entity);
}

export function holdingAt(spans: ConditionSpan[], time: Millis): Condition[] {
  return spans
    .filter(({ start, end }) => start <= time && (end === null || end > time))
    .map(({ condition }) => condition);
}
