import { vocabulary } from './vocabulary.ts';

const byLowerCase = (values: string[]) => new Map(values.map((value) => [value.toLowerCase(), value]));
const BOOLEANS = byLowerCase(['true', 'false']).set('1', 'true').set('0', 'false');

const SPELLINGS = new Map([
  ['state', byLowerCase(Object.values(vocabulary.kinds).flatMap((kind) => Object.keys(kind.states ?? {})))],
  ...Object.entries(vocabulary.values!).map(([name, values]) => [name, byLowerCase(values)] as const),
  ['required', BOOLEANS],
  ['isMetricsStale', BOOLEANS],
  ['userDefined', BOOLEANS],
]);

/** Versions of Streams differ in letter case. A known value gets the schema's spelling; any other is kept as it is. */
export function schemaSpelling(attribute: string, value: string): string {
  return SPELLINGS.get(attribute)?.get(value.trim().toLowerCase()) ?? value;
}
