import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Phase } from '../../../shared/api/diagnostics.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { call } from '../../api/client.ts';
import { useTrace } from '../../session/session.ts';

/** Undefined until it has come, and for no entity. */
export function useStateHistory(entity: EntityId | null | undefined) {
  const { path, overview } = useTrace();
  return useQuery({
    queryKey: ['history', path, overview.end, entity],
    queryFn: () => call('history', { trace: path, entity: entity! }),
    enabled: Boolean(entity),
    placeholderData: keepPreviousData,
  }).data;
}

/** The first snapshot of each process after the first. */
export function restartsIn(phases: Phase[]): Millis[] {
  const launched = phases.filter(({ launch }) => launch !== null);
  return launched
    .filter(({ launch }, index) => index > 0 && launch !== launched[index - 1]!.launch)
    .map(({ start }) => start);
}
