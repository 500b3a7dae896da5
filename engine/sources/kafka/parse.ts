import { isDescription, parseDescription } from './describe.ts';
import { isExposition, parseExposition } from './exposition.ts';
import { isJolokia, parseJolokia } from './jolokia.ts';
import type { Parsed } from './observation.ts';

export const recognises = (head: string) => isJolokia(head) || isExposition(head) || isDescription(head);

/** Throws a ShapeError. */
export function parse(text: string): Parsed {
  if (/^\s*(\{|\[\s*[{\]])/.test(text)) return parseJolokia(text);
  return isDescription(text) ? parseDescription(text) : parseExposition(text);
}
