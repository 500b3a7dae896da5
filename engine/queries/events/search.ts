import type { SearchResult } from '../../../shared/api/breakpoints.ts';
import { matchingEntities } from '../../../shared/filter/filter.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { filterFor } from '../entities/known-names.ts';
import { momentsOf } from './filter-moments.ts';

/** The entities that a filter is true for at a time. Throws FilterError. */
export function searchEntities(trace: Trace, text: string, time: Millis, limit: number): SearchResult {
  const moment = momentsOf(trace).memo(time);
  const found = matchingEntities(filterFor(trace, text, 'entities'), moment.world, moment).filter(
    ({ result }) => result,
  );
  const entities = found.slice(0, limit).map(({ entity }) => ({
    entity,
    name: moment.entryOf(entity)?.name ?? entity,
    kind: moment.stateOf(entity)!.kind,
  }));
  return { total: found.length, entities };
}
