import { ShapeError } from '../../transport/json.ts';

/**
 * Splits text in which JSON objects or arrays follow each other, as they do in a run history on disk. Whatever is
 * left over at the end is given as a last document, which will not parse.
 */
export function* documentsIn(text: string): Generator<{ text: string; line: number }> {
  let [depth, line, inString] = [0, 1, false];
  let open: { start: number; line: number } | undefined;
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (character === '\n') line++;
    if (!open && character.trim() !== '') open = { start: at, line };
    if (inString) {
      if (character === '\\') at++;
      else inString = character !== '"';
    } else if (character === '"') inString = true;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) {
      yield { text: text.slice(open!.start, at + 1), line: open!.line };
      open = undefined;
    }
  }
  if (open) yield { text: text.slice(open.start), line: open.line };
}

/** A field's value may be a bare number with more digits than a double holds, so it is kept as it was written. */
export function parseExactly(text: string): unknown {
  const exactly = (key: string, value: unknown, context?: { source?: string }) =>
    key === 'value' && typeof value === 'number' ? context!.source : value;
  try {
    return JSON.parse(text, exactly);
  } catch (error) {
    throw new ShapeError(
      error instanceof RangeError ? 'it is nested too deeply' : 'it is cut off or is not valid JSON',
    );
  }
}
