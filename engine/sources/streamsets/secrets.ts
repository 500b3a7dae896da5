import { isSecretName, MASK, redact, secretsWithin } from '../../../shared/text/redact.ts';

/** A shorter one would be found in all sorts of words. */
const SHORTEST_SECRET = 4;

export type Scrub = (text: string) => string;

const isLiteral = (text: string) => text.length >= SHORTEST_SECRET && !text.startsWith('${');

/** The values of all settings, parameters and headers under `value` that are named like a credential, or are in a URL. */
export function secretsIn(value: unknown): string[] {
  const secrets: string[] = [];
  const pending = [value];
  for (const item of pending) {
    if (typeof item === 'string' && item.includes('//')) secrets.push(...secretsWithin(item).filter(isLiteral));
    if (typeof item !== 'object' || item === null) continue;
    const { name, key, value: given } = item as Record<string, unknown>;
    for (const [label, held] of [[name ?? key, given], ...Object.entries(item)]) {
      if (typeof held === 'string' && isLiteral(held) && typeof label === 'string' && isSecretName(label))
        secrets.push(held);
    }
    for (const held of Object.values(item)) pending.push(held);
  }
  return secrets;
}

/** Masks what looks like a credential, and the known `secrets` wherever they stand. */
export function scrubberOf(secrets: Iterable<string>): Scrub {
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  return (text) => redact(longestFirst.reduce((result, secret) => result.replaceAll(secret, MASK), text));
}

export function scrubbedTable(table: Record<string, unknown>, scrub: Scrub): Record<string, string> {
  const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? null));
  return Object.fromEntries(
    Object.entries(table).map(([name, value]) => [name, isSecretName(name) ? MASK : scrub(textOf(value))]),
  );
}
