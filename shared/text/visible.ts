const CONTROL_PICTURES = 0x2400;

/** For text that may end up in a sentence or on a terminal: each control character becomes its picture, such as ␛. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (character) =>
    character < ' ' ? String.fromCharCode(CONTROL_PICTURES + character.charCodeAt(0)) : '�',
  );
}

/** The same, but line breaks and tabs stay. */
export function visibleLines(text: string): string {
  return text.replace(/[^\n\t]+/g, (run) => visible(run.replace(/\r$/, '')));
}
