import type { Span } from './errors.ts';

export interface Token extends Span {
  /** `unclosed` is a string without its closing quote, which completion must still read. */
  type: 'word' | 'string' | 'unclosed' | 'symbol' | 'end';
  /** Of a string: without its quotes and escapes. */
  text: string;
}

const TOKEN =
  /(?<symbol>[=!<>]=?|[(),])|(?<quote>["'])(?<body>(?:\\.|(?!\k<quote>).)*)(?<close>\k<quote>)?|[^\s=!<>(),]+/gs;

const KEYWORDS = ['and', 'or', 'not', 'in', 'contains'];

/** Takes any text. The last token is always `end`. */
export function tokenize(text: string): Token[] {
  const tokens = [...text.matchAll(TOKEN)].map((match): Token => {
    const { symbol, body, close } = match.groups!;
    const span = { start: match.index, end: match.index + match[0].length };
    if (body === undefined) return { type: symbol ? 'symbol' : 'word', text: match[0], ...span };
    return { type: close ? 'string' : 'unclosed', text: body.replace(/\\(["'\\])/g, '$1'), ...span };
  });
  return [...tokens, { type: 'end', text: '', start: text.length, end: text.length }];
}

/** Whether the token is one of these symbols or unquoted words. */
export function is(token: Token | undefined, ...texts: string[]): boolean {
  return (token?.type === 'word' || token?.type === 'symbol') && texts.includes(token.text.toLowerCase());
}

export function isText(token: Token | undefined): boolean {
  return token?.type === 'string' || (token?.type === 'word' && !is(token, 'and', 'or', 'not'));
}

/** The text as one token, in quotes only if it needs them. */
export function asToken(text: string): string {
  const [first] = tokenize(text);
  const isBare = first!.type === 'word' && first!.text === text && !is(first, ...KEYWORDS, '&&', '||');
  return isBare ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
}
