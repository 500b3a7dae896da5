import { messageOf } from '../text/errors.ts';
import { formatCount } from '../text/numbers.ts';
import { type Millis, parseTime, SECOND } from '../text/time.ts';
import { FilterError } from './errors.ts';
import { eventFieldOf } from './fields.ts';
import { comparisonsIn, type Expression, type Field, type Literal, type Operator, wordsIn } from './syntax.ts';
import { is, isText, type Token, tokenize } from './tokens.ts';
import { numberIn } from './values.ts';

export const MAX_LENGTH = 1000;
/** Of parentheses and `not` together. */
export const MAX_DEPTH = 20;

export const COMPARATORS = ['=', '==', '!=', '<', '<=', '>', '>=', 'contains'];

export interface Extent {
  start: Millis;
  end: Millis;
}

const ARITHMETIC = /^[-+*/%^]|[+*/^]$/;
export const NO_ARITHMETIC = 'A filter has no arithmetic. Compare one field with a number, or put text in quotes.';

const HINTS = new Map([
  ['&&', 'Write "and" for this.'],
  ['||', 'Write "or" for this.'],
  ['!', 'Write "not" or != for this.'],
]);

/**
 *     or         = and {"or" and}
 *     and        = term {["and"] term}
 *     term       = "not" term | "(" or ")" | comparison | text
 *     comparison = field (comparator text | ["not"] "in" "(" text {"," text} ")")
 *     field      = text | "rate(" text ")"
 */
export class Parser {
  readonly #tokens: Token[];
  readonly #extent: Extent;
  #position = 0;

  constructor(text: string, extent: Extent) {
    if (text.length > MAX_LENGTH) {
      const spot = { start: MAX_LENGTH, end: MAX_LENGTH + 1 };
      throw new FilterError(`A filter can have up to ${formatCount(MAX_LENGTH)} characters.`, spot);
    }
    this.#tokens = tokenize(text);
    this.#extent = extent;
    for (const token of this.#tokens) {
      if (token.type === 'unclosed') throw new FilterError('This text has no closing quote.', token);
      if (is(token, ...HINTS.keys())) throw new FilterError(HINTS.get(token.text)!, token);
    }
  }

  /** An empty text lets everything through. */
  filter(): Expression {
    if (this.#peek().type === 'end') return { type: 'and', operands: [] };
    const expression = this.#or(0);
    if (this.#peek().type !== 'end') throw new FilterError('This parenthesis was never opened.', this.#peek());
    // Else the two sides and the sign would be searched for as three words.
    const sign = wordsIn(expression).find(({ lower, quoted }) => !quoted && ARITHMETIC.test(lower));
    if (sign && comparisonsIn(expression).length > 0) throw new FilterError(NO_ARITHMETIC, sign);
    return expression;
  }

  /** The field, if the text holds nothing else. */
  loneField(): Field | undefined {
    const field = isText(this.#peek()) ? this.#field() : undefined;
    return this.#peek().type === 'end' ? field : undefined;
  }

  #or(depth: number): Expression {
    const operands = [this.#and(depth)];
    while (this.#take('or')) operands.push(this.#and(depth));
    return operands.length === 1 ? operands[0]! : { type: 'or', operands };
  }

  #and(depth: number): Expression {
    const operands = [this.#term(depth)];
    while (this.#peek().type !== 'end' && !is(this.#peek(), 'or', ')')) {
      this.#take('and');
      operands.push(this.#term(depth));
    }
    return operands.length === 1 ? operands[0]! : { type: 'and', operands };
  }

  #term(depth: number): Expression {
    const first = this.#peek();
    if (is(first, 'not', '(') && depth === MAX_DEPTH) {
      throw new FilterError(`A filter can be nested up to ${MAX_DEPTH} deep.`, first);
    }
    if (this.#take('not')) return { type: 'not', operand: this.#term(depth + 1) };
    if (this.#take('(')) {
      const inner = this.#or(depth + 1);
      if (!this.#take(')')) throw new FilterError('This parenthesis is never closed.', first);
      return inner;
    }
    if (is(first, ',')) throw new FilterError('A comma belongs in a list, as in: kind in (a, b).', first);
    if (!isText(first)) throw new FilterError('A field or a word to search for is missing here.', first);
    const field = this.#field();
    const comparison = this.#comparison(field);
    if (comparison) return comparison;
    if (field.rate) throw new FilterError('Compare the rate with a number, as in: < 10.', this.#peek());
    return { type: 'word', lower: field.name.toLowerCase(), quoted: field.quoted, ...spanOf(first) };
  }

  #field(): Field {
    const first = this.#next();
    const isCall = is(this.#peek(), '(') && (is(first, 'rate') || this.#peek().start === first.end);
    if (!isCall) return { name: first.text, quoted: first.type === 'string', rate: false, ...spanOf(first) };
    if (!is(first, 'rate')) throw new FilterError('The only function is rate().', first);
    this.#next();
    const metric = this.#next();
    if (!isText(metric)) throw new FilterError('The name of a metric is missing here.', metric);
    if (!this.#take(')'))
      throw new FilterError('rate() takes one metric, and then a closing parenthesis.', this.#peek());
    return { name: metric.text, quoted: metric.type === 'string', rate: true, ...spanOf(metric) };
  }

  #comparison(field: Field): Expression | undefined {
    const negated = is(this.#peek(), 'not') && is(this.#peek(1), 'in', 'contains') && this.#take('not');
    if (!is(this.#peek(), 'in', ...COMPARATORS)) return undefined;
    const token = this.#next();
    const operator = is(token, 'in', '==', '!=') ? '=' : (token.text.toLowerCase() as Operator);
    if (operator === 'contains' && isNumeric(field)) throw new FilterError('Only text contains something.', token);
    const literals = is(token, 'in') ? this.#list(field) : [this.#literal(field, operator)];
    const comparison: Expression = { type: 'comparison', field, operator, literals };
    return negated || is(token, '!=') ? { type: 'not', operand: comparison } : comparison;
  }

  #list(field: Field): Literal[] {
    if (!this.#take('(')) throw new FilterError('"in" takes a list, as in: kind in (a, b).', this.#peek());
    const literals = [this.#literal(field, '=')];
    while (this.#take(',')) literals.push(this.#literal(field, '='));
    if (!this.#take(')')) throw new FilterError('A comma or a closing parenthesis is missing here.', this.#peek());
    return literals;
  }

  #literal(field: Field, operator: Operator): Literal {
    const token = this.#next();
    if (!isText(token)) throw new FilterError('A value is missing here.', token);
    const { text } = token;
    const number = eventFieldOf(field) === 'time' ? this.#time(token) : numberIn(text);
    if (number === undefined && (isNumeric(field) || (operator !== '=' && operator !== 'contains'))) {
      throw new FilterError('This must be a number, without a unit.', token);
    }
    return { text, lower: text.toLowerCase(), quoted: token.type === 'string', number, ...spanOf(token) };
  }

  #time(token: Token): Millis {
    try {
      return wholeSeconds(parseTime(token.text, this.#extent));
    } catch (error) {
      throw new FilterError(messageOf(error), token);
    }
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#tokens.at(-1)!;
  }

  #next(): Token {
    this.#position++;
    return this.#peek(-1);
  }

  #take(text: string): boolean {
    const found = is(this.#peek(), text);
    if (found) this.#position++;
    return found;
  }
}

/** Times are compared as they are shown. */
export const wholeSeconds = (time: Millis) => Math.floor(time / SECOND) * SECOND;

const isNumeric = (field: Field) => field.rate || eventFieldOf(field) === 'time';
const spanOf = ({ start, end }: Token) => ({ start, end });
