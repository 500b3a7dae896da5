import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { ApiReply } from '../../shared/api/api.ts';
import { openingTime } from '../../shared/model/incident-record.ts';
import { apiQuery } from '../api/queries.ts';
import { useSettled } from '../ui/useSettled.ts';
import { isQuestion, prefetchAnswer, type Question } from './questions.ts';
import { sessionState, useSession, useShallowSession } from './session.ts';

/** The answer about the selection. Why is also fetched behind Impact, where it tells a cause from a victim. */
export function useAnswer<Asked extends Question>(question: Asked): UseQueryResult<ApiReply<Asked>> {
  const { enabled, ...request } = useShallowSession(({ trace, selection, askedAt, tab }) => ({
    trace: trace.path,
    entity: selection ?? '',
    time: askedAt,
    zone: trace.zone,
    enabled: selection !== null && (tab === 'impact' || tab === question),
  }));
  return useQuery({
    ...apiQuery<Question>(question, request),
    enabled,
    placeholderData: (previous) => (previous?.entity === request.entity ? previous : undefined),
  }) as UseQueryResult<ApiReply<Asked>>;
}

/** Has both answers at hand once a selection has lasted a moment, since one of them is mostly asked for next. */
export function useAnswersAhead(): void {
  const asked = useSettled(useShallowSession(({ selection, askedAt }) => ({ selection, askedAt })));
  useEffect(() => {
    for (const question of ['why', 'impact'] as const)
      if (asked.selection) prefetchAnswer(sessionState().trace, question, asked.selection, asked.askedAt);
  }, [asked]);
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
