import { sentence } from '../analysis/answers/sentences.ts';
import type { BatchInfo, Fate, Stop } from '../api/records.ts';
import { counted, formatCount } from '../text/numbers.ts';
import { list } from '../text/strings.ts';
import type { Lineage } from './lineage.ts';

export const FATES: Record<Fate, string> = {
  sent: 'sent on',
  rejected: 'sent to error',
  delivered: 'delivered',
  consumed: 'not passed on',
  waiting: 'waiting',
};

const ENDS: Record<Fate, string> = {
  sent: 'last seen leaving',
  rejected: 'sent to error by',
  delivered: 'delivered to',
  consumed: 'not passed on by',
  waiting: 'waiting for',
};

export const BATCH_TYPES: Record<BatchInfo['type'], string> = {
  whole: 'whole batch',
  failure: 'at a failure',
  errors: 'sample of errors',
};

export const recordName = (batch: number, number: number) => `record:${batch}.${number}`;

/** Where a record came from, in a sentence. */
export function originsOf(lineage: Lineage, stop: Stop): string {
  const path = lineage.pathThrough(stop);
  const before = path.slice(0, path.indexOf(stop));
  const [first = stop, ...between] = before;
  const doubtful = [...before, stop].findLast(({ candidates }) => candidates > 1);
  const through = between.length > 0 ? ` and passed through ${list(between.map(({ name }) => name))}` : '';
  return sentence(
    first.isOrphan
      ? `It was first seen at ${first.name}${through}; the record that it was made from is not in this batch`
      : `It was made by ${first.name}${through}`,
    doubtful
      ? `at ${doubtful.name}, any of ${counted(doubtful.candidates, 'record')} with the same id may be its parent`
      : '',
  );
}

/** What became of a record, in a sentence. */
export function outcomesOf(lineage: Lineage, stop: Stop): string {
  const descendants = lineage.descendantsOf(stop);
  const ends = descendants.filter((each) => lineage.childrenOf(each).length === 0);
  if (ends.length === 0) return `It was ${ENDS[stop.fate]} ${stop.name}.`;
  const alike = [...Map.groupBy(ends, ({ fate, name }) => `${ENDS[fate]} ${name}`)];
  const isCertain = descendants.every((each) => each.isCertain);
  const doubt = isCertain ? '' : 'it shares its id with others, so some of these may have come from them';
  if (ends.length === 1) return sentence(`It was ${alike[0]![0]}`, doubt);
  const outcomes = list(alike.map(([end, those]) => `${formatCount(those.length)} ${end}`));
  return sentence(
    `It ${isCertain ? 'became' : 'may have become'} ${counted(ends.length, 'record')}: ${outcomes}`,
    doubt,
  );
}
