export const cutShort = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** Sorts "broker 2" before "broker 10". */
export const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function list(phrases: string[]): string {
  return new Intl.ListFormat('en').format(phrases);
}

/** One word for a POSIX shell, whatever the text holds. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
