import type { IncidentSource } from '../../../shared/analysis/answers/incident-source.ts';
import { why } from '../../../shared/analysis/answers/why.ts';
import type { LinkOutage } from '../../../shared/api/diagnostics.ts';
import type { IncidentRecord } from '../../../shared/model/incident-record.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { kindWithRole, own } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { lineageOf } from '../entities/history.ts';

export function linkOutages(trace: Trace, links: EntityId[], time: Millis): Record<EntityId, LinkOutage> {
  const { vocabulary } = trace;
  const { states } = kindWithRole(vocabulary, 'link');
  const lineages = new Map(links.map((link) => [link, lineageOf(trace, link)]));
  const changes = trace.db
    .prepare<[string, Millis, string], { entity: EntityId; time: Millis; kind: string; before: string | null }>(
      `SELECT entity, time, kind, before FROM events
       WHERE subject IN (SELECT value FROM json_each(?)) AND time <= ?
         AND (kind = 'arrived' OR kind = 'changed' AND field = ?)
       ORDER BY seq`,
    )
    .all(JSON.stringify([...new Set([...lineages.values()].flat())]), time, vocabulary.fields.state);
  // An outage begins when a link stops being up, or comes without being so.
  const began = new Map<EntityId, Millis>();
  for (const { entity, time, kind, before } of changes) {
    if (kind === 'arrived' || (lineages.has(entity) && own(states, before ?? '') === 'up')) began.set(entity, time);
  }

  // Every question is about the same time, and so about the same incidents.
  let records: IncidentRecord[] | undefined;
  const book: IncidentSource = {
    vocabulary,
    entry: (entity) => trace.entry(entity),
    records: (from, to) => (records ??= trace.records(from, to)),
  };
  return Object.fromEntries(
    [...lineages].flatMap(([link, lineage]) => {
      if (!trace.entry(link)) return [];
      const starts = lineage.flatMap((entity) => began.get(entity) ?? []);
      const [cause] = why(book, link, time).causes;
      const outage: LinkOutage = {
        since: starts.length > 0 ? Math.max(...starts) : null,
        cause: cause ? { entity: cause.entity, name: cause.name, headline: cause.headline } : null,
      };
      return [[link, outage]];
    }),
  );
}
