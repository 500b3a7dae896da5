import { UserError } from '../text/errors.ts';

/** Offsets into a filter's text; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A mistake in a filter. The span is empty where something is missing. */
export class FilterError extends UserError implements Span {
  readonly start: number;
  readonly end: number;

  constructor(message: string, { start, end }: Span) {
    super(message);
    this.start = start;
    this.end = end;
  }
}

/** Characters kept on either side of the spot, so that a terminal does not wrap the line away from its carets. */
const MARGIN = 36;

/** Three lines: the message, the filter, and carets under the spot. */
export function withCarets(text: string, { message, start, end }: FilterError): string {
  const line = text.replace(/[\s\p{Cc}]/gu, ' ');
  const before = (start > MARGIN ? '…' : '') + line.slice(Math.max(0, start - MARGIN), start);
  const spot = line.slice(start, end);
  const after = line.slice(end, end + MARGIN) + (line.length > end + MARGIN ? '…' : '');
  const carets = ' '.repeat([...before].length) + '^'.repeat(Math.max(1, [...spot].length));
  return `${message}\n  ${before}${spot}${after}\n  ${carets}`;
}
