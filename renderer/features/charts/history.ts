import type { Phase } from '../../../shared/api/diagnostics.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { useTraceQuery } from '../../session/queries.ts';

/** Undefined until it has come, and for no entity. */
export function useStateHistory(entity: EntityId | null | undefined) {
  return useTraceQuery('history', { entity: entity ?? '' }, Boolean(entity)).data;
}

/** The first snapshot of each process after the first. */
export function restartsIn(phases: Phase[]): Millis[] {
  const launched = phases.filter(({ launch }) => launch !== null);
  return launched
    .filter(({ launch }, index) => index > 0 && launch !== launched[index - 1]!.launch)
    .map(({ start }) => start);
}
