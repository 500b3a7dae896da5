import { EVENT_KINDS, meaningOf, TONES } from '../../../shared/filter/fields.ts';
import { wholeSeconds } from '../../../shared/filter/parser.ts';
import { eventValue, type FilterSubject } from '../../../shared/filter/subjects.ts';
import type { Comparison, Expression } from '../../../shared/filter/syntax.ts';
import { compare, type Values } from '../../../shared/filter/values.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { roleOf } from '../../../shared/model/vocabulary.ts';
import type { Trace } from '../trace.ts';
import { catalogOf } from '../trace-cache.ts';
import { AMONG } from './events.ts';

const SEARCHED = 'lower(name || char(10) || entity || char(10) || kind || char(10) || summary)';

/**
 * A filter as a condition on the events table, for events after `afterSeq`. A comparison is decided here for each
 * distinct value of its column, and SQL gets the values that pass, so the language has only one evaluation.
 */
export class FilterSql {
  readonly where: string;
  readonly parameters: string[] = [];
  /** If not, `where` lets more through, and the filter must still be tested on each of those. */
  isExact = true;
  readonly #trace: Trace;
  readonly #subjectOf: (entity: EntityId) => FilterSubject;
  readonly #afterSeq: number;
  readonly #distinct = new Map<string, unknown[]>();

  /** `subjectOf` gives an entity as filters see it at any time. */
  constructor(trace: Trace, expression: Expression, afterSeq: number, subjectOf: (entity: EntityId) => FilterSubject) {
    this.#subjectOf = subjectOf;
    this.#trace = trace;
    this.#afterSeq = afterSeq;
    this.where = this.#sql(expression, true);
  }

  /** Selects the events for which the expression is `wanted`. Where it is unknown, it is neither. */
  #sql(expression: Expression, wanted: boolean): string {
    switch (expression.type) {
      case 'not':
        return this.#sql(expression.operand, !wanted);
      case 'comparison':
        return this.#comparison(expression, wanted);
      case 'word':
        // SQLite knows the case of ASCII letters only.
        if (/\P{ASCII}/u.test(expression.lower)) return this.#undecided();
        this.parameters.push(expression.lower);
        return `instr(${SEARCHED}, ?) ${wanted ? '>' : '='} 0`;
      default: {
        const parts = expression.operands.map((operand) => this.#sql(operand, wanted));
        return `(${parts.join((expression.type === 'and') === wanted ? ' AND ' : ' OR ') || 'true'})`;
      }
    }
  }

  #comparison(comparison: Comparison, wanted: boolean): string {
    const { vocabulary } = this.#trace;
    const { source, owner } = meaningOf(comparison.field, vocabulary);
    const passes = (reading: Values) => compare(comparison, reading) === wanted;
    const among = <Value>(column: string, values: Iterable<Value>, read: (value: Value) => Values) => {
      this.parameters.push(JSON.stringify([...values].filter((value) => passes(read(value)))));
      return `${column} ${AMONG}`;
    };
    const ofEventKind = () => among('kind', EVENT_KINDS, (kind) => [kind]);
    if (source === 'event') return ofEventKind();
    if (source === 'tone') return among('tone', TONES, (tone) => [tone]);
    if (source === 'time') return among('time', this.#valuesOf<number>('time'), (time) => [wholeSeconds(time)]);
    if (source === 'field' || source === 'before' || source === 'after') {
      const values = this.#valuesOf<string>(source);
      return `iif(${source} IS NULL, ${passes(eventValue(null))}, ${among(source, values, eventValue)})`;
    }
    // A node's host changes with time, as do conditions, attributes and metrics.
    if (source === 'stored' || source === 'condition' || (owner && roleOf(vocabulary, owner) === 'host')) {
      return this.#undecided();
    }
    const catalog = catalogOf(this.#trace);
    // So do names, where ids have come back.
    if (catalog.values().some(({ earlier }) => earlier)) return this.#undecided();
    const ofEntity = among('entity', catalog.keys(), (entity) => this.#subjectOf(entity).read(comparison.field));
    return source === 'kind' && !owner ? `(${ofEntity} ${wanted ? 'OR' : 'AND'} ${ofEventKind()})` : ofEntity;
  }

  #valuesOf<Value>(column: string): Value[] {
    if (!this.#distinct.has(column)) {
      const sql = `SELECT DISTINCT ${column} FROM events WHERE seq > ? AND ${column} IS NOT NULL`;
      this.#distinct.set(column, this.#trace.db.prepare(sql).pluck().all(this.#afterSeq));
    }
    return this.#distinct.get(column) as Value[];
  }

  #undecided(): string {
    this.isExact = false;
    return 'true';
  }
}
