import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ApiReply } from '../../shared/api/api.ts';
import { openingTime } from '../../shared/model/incident-record.ts';
import { apiQuery } from '../api/queries.ts';
import { isQuestion, type Question } from './questions.ts';
import { useSession, useShallowSession } from './session.ts';

/** The answer about the selection. Each is also fetched behind the other, which it is mostly read with. */
export function useAnswer<Asked extends Question>(question: Asked): UseQueryResult<ApiReply<Asked>> {
  const { enabled, ...request } = useShallowSession(({ trace, selection, askedAt, tab }) => ({
    trace: trace.path,
    entity: selection ?? '',
    time: askedAt,
    zone: trace.zone,
    enabled: selection !== null && isQuestion(tab),
  }));
  return useQuery({
    ...apiQuery<Question>(question, request),
    enabled,
    placeholderData: (previous) => (previous?.entity === request.entity ? previous : undefined),
  }) as UseQueryResult<ApiReply<Asked>>;
}

/** The incident that was picked, or else the one being explained, or else the one being stepped through. */
export function useCurrentIncident(): number | undefined {
  const why = useAnswer('why').data;
  return useSession(({ trace, selection, askedAt, tab, causeIndex, query }) => {
    const picked = trace.overview.incidents.find(
      (each) => each.root.entity === selection && openingTime(each) === askedAt,
    );
    return picked?.id ?? (isQuestion(tab) ? why?.causes[causeIndex]?.incident : null) ?? query.incident;
  });
}
