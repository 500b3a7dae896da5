import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { apiQuery } from '../../api/queries.ts';
import { blamedHosts } from '../../session/blamed-hosts.ts';
import { useSession, useTrace } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { useSettled } from '../../ui/useSettled.ts';
import { mistakeIn } from '../../widgets/filter-mistakes.ts';

const MOST_FOUND = 500;

/** People write "PE 512" also as "PE512", "pe:512" and "PE #512". */
const squashed = (text: string) => text.toLowerCase().replace(/[\s:#_-]+/g, '');

/** Everything whose name or id has all of the words, the likeliest first. Ports and channels would only repeat what holds them. */
export function byName(trace: Trace, text: string): CatalogEntry[] {
  const [words, whole] = [text.toLowerCase().split(/\s+/), squashed(text) || text];
  const hasWords = ({ name, entity }: CatalogEntry) =>
    words.every((word) => name.toLowerCase().includes(word) || entity.toLowerCase().endsWith(word));
  const isMeant = ({ label, kind, key }: CatalogEntry) =>
    [label, `${trace.nounOfKind(kind)} ${key}`].some((name) => squashed(name) === whole);
  const uncaptured = [...blamedHosts(trace.overview).values()].filter((host) => trace.entry(host.entity) === host);
  const found = (['group', 'node', 'host', 'service', 'step', 'collection', 'part', 'link'] as const)
    .flatMap((role) => trace.withRole(role).concat(role === 'host' ? uncaptured : []))
    .filter((entry) => hasWords(entry) || squashed(entry.name).includes(whole) || isMeant(entry));
  return [...found.filter(isMeant), ...found.filter((entry) => !isMeant(entry))];
}

/** Finds by name in the whole trace. What is no name is a filter, which is tested on the state at the cursor. */
export function useSearch(typed: string) {
  const trace = useTrace();
  const text = typed.trim();
  const named = useMemo(() => (text ? byName(trace, text) : []), [trace, text]);
  const byState = text !== '' && named.length === 0;
  const { data: names } = useQuery({ ...apiQuery('filterNames', { trace: trace.path }), enabled: byState });
  const mistake = byState ? mistakeIn(text, 'entities', names) : null;
  const filter = useSettled(text);
  const time = useSettled(useSession(({ cursor }) => (byState ? cursor.time : 0)));
  const asking = byState && !mistake && filter === text && time > 0;
  const { data, error } = useQuery({
    ...apiQuery('search', { trace: trace.path, filter, time, limit: MOST_FOUND }),
    enabled: asking,
    placeholderData: (previous, query) =>
      (query?.queryKey[1] as { filter: string })?.filter === filter ? previous : undefined,
  });
  const found = asking ? data : undefined;
  const entries = useMemo(
    () => found?.entities.flatMap(({ entity }) => trace.entry(entity) ?? []) ?? named,
    [trace, found, named],
  );
  return {
    entries,
    total: found?.total ?? entries.length,
    byState,
    mistake,
    pending: byState && !mistake && !found && !error,
  };
}
