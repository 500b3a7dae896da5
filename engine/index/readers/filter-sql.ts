import { EVENT_KINDS, meaningOf, TONES } from '../../../shared/filter/fields.ts';
import { wholeSeconds } from '../../../shared/filter/parser.ts';
import { eventValue, type FilterSubject } from '../../../shared/filter/subjects.ts';
import type { Comparison, Expression } from '../../../shared/filter/syntax.ts';
import { compare, type Values } from '../../../shared/filter/values.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { roleOf } from '../../../shared/model/vocabulary.ts';
import type { Trace } from '../trace.ts';
import { AMONG } from './events.ts';

const SEARCHED = 'lower(name || char(10) || entity || char(10) || kind || char(10) || summary)';

/**
 * A filter as a condition on the events table, for events after `afterSeq`. A comparison is decided here for each
 * distinct value of its column, and SQL gets the values that pass, so the language has only one evaluation.
 * `subjectOf` gives an entity as filters see it at any time.
 */
export function filterSql(
  trace: Trace,
  filter: Expression,
  afterSeq: number,
  subjectOf: (entity: EntityId) => FilterSubject,
) {
  const { db, vocabulary } = trace;
  const parameters: string[] = [];
  const distinct = new Map<string, unknown[]>();
  /** If not, `where` lets more through, and the filter must still be tested on each of those. */
  let isExact = true;

  /** Selects the events for which the expression is `wanted`. Where it is unknown, it is neither. */
  function sqlOf(expression: Expression, wanted: boolean): string {
    if (expression.type === 'not') return sqlOf(expression.operand, !wanted);
    if (expression.type === 'comparison') return comparisonSql(expression, wanted);
    if (expression.type === 'calculation') return undecided();
    if (expression.type === 'word') {
      // SQLite knows the case of ASCII letters only.
      if (/\P{ASCII}/u.test(expression.lower)) return undecided();
      parameters.push(expression.lower);
      return `instr(${SEARCHED}, ?) ${wanted ? '>' : '='} 0`;
    }
    const parts = expression.operands.map((operand) => sqlOf(operand, wanted));
    return `(${parts.join((expression.type === 'and') === wanted ? ' AND ' : ' OR ') || 'true'})`;
  }

  function comparisonSql(comparison: Comparison, wanted: boolean): string {
    const { source, owner } = meaningOf(comparison.field, vocabulary);
    const passes = (reading: Values) => compare(comparison, reading) === wanted;
    const among = <Value>(column: string, values: Iterable<Value>, read: (value: Value) => Values) => {
      parameters.push(JSON.stringify([...values].filter((value) => passes(read(value)))));
      return `${column} ${AMONG}`;
    };
    const ofEventKind = () => among('kind', EVENT_KINDS, (kind) => [kind]);
    if (source === 'event') return ofEventKind();
    if (source === 'tone') return among('tone', TONES, (tone) => [tone]);
    if (source === 'time') return among('time', valuesOf<number>('time'), (time) => [wholeSeconds(time)]);
    if (source === 'field' || source === 'before' || source === 'after')
      return `iif(${source} IS NULL, ${passes(eventValue(null))}, ${among(source, valuesOf<string>(source), eventValue)})`;
    // A node's host changes with time, as do conditions, attributes and metrics.
    if (source === 'stored' || source === 'condition' || (owner && roleOf(vocabulary, owner) === 'host'))
      return undecided();
    const catalog = trace.catalog();
    // So do names, where ids have come back.
    if (catalog.some(({ earlier }) => earlier)) return undecided();
    const entities = catalog.map(({ entity }) => entity);
    const ofEntity = among('entity', entities, (entity) => subjectOf(entity).read(comparison.field));
    return source === 'kind' && !owner ? `(${ofEntity} ${wanted ? 'OR' : 'AND'} ${ofEventKind()})` : ofEntity;
  }

  function valuesOf<Value>(column: string): Value[] {
    const sql = `SELECT DISTINCT ${column} FROM events WHERE seq > ? AND ${column} IS NOT NULL`;
    if (!distinct.has(column)) distinct.set(column, db.prepare(sql).pluck().all(afterSeq));
    return distinct.get(column) as Value[];
  }

  function undecided(): string {
    isExact = false;
    return 'true';
  }

  const where = sqlOf(filter, true);
  return { where, parameters, isExact };
}
