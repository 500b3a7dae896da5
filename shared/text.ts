export const cutShort = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** Sorts "broker 2" before "broker 10". */
export const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;
