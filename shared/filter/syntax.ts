import type { Span } from './errors.ts';

/** Integers beyond 2^53 are bigints, which JavaScript compares with numbers exactly. */
export type Numeric = number | bigint;

export interface Field extends Span {
  name: string;
  /** A quoted name is always an attribute or a metric, also one that is called like a field of the language. */
  quoted: boolean;
  rate: boolean;
}

export interface Literal extends Span {
  text: string;
  lower: string;
  quoted: boolean;
  /** What it means as a number, or beside `time` in milliseconds. */
  number: Numeric | undefined;
}

export type Operator = '=' | '<' | '<=' | '>' | '>=' | 'contains';

/** `in` is `=` with several literals, and `!=` is `not` around `=`. */
export interface Comparison {
  type: 'comparison';
  field: Field;
  operator: Operator;
  literals: Literal[];
}

export interface Word extends Span {
  type: 'word';
  lower: string;
  quoted: boolean;
}

export type Expression =
  Comparison | Word | { type: 'not'; operand: Expression } | { type: 'and' | 'or'; operands: Expression[] };

function termsIn(expression: Expression): (Comparison | Word)[] {
  if (expression.type === 'word' || expression.type === 'comparison') return [expression];
  return (expression.type === 'not' ? [expression.operand] : expression.operands).flatMap(termsIn);
}

export const comparisonsIn = (expression: Expression) => termsIn(expression).filter((term) => term.type !== 'word');
export const wordsIn = (expression: Expression) => termsIn(expression).filter((term) => term.type === 'word');
