import type { IncidentLookup } from '../../../shared/analysis/answers/lookup.ts';
import { why } from '../../../shared/analysis/answers/why.ts';
import type { LinkOutage } from '../../../shared/api/diagnostics.ts';
import type { IncidentRecord } from '../../../shared/model/incident-record.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { statusOf } from '../../../shared/model/vocabulary.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { versionsOfAll } from '../entities/history.ts';

export function linkOutages(trace: Trace, links: EntityId[], time: Millis): Record<EntityId, LinkOutage> {
  const { vocabulary } = trace;
  const known = links.filter((link) => trace.entry(link));

  // Every question is about the same time, and so about the same incidents.
  let records: IncidentRecord[] | undefined;
  const source: IncidentLookup = {
    vocabulary,
    entry: (entity) => trace.entry(entity),
    records: (from, to) => (records ??= trace.records(from, to)),
  };
  const outages: Record<EntityId, LinkOutage> = {};
  for (const [link, history] of versionsOfAll(trace, known)) {
    const isUp = (at: number) => statusOf(vocabulary, trace.entry(link)!.kind, history[at]!.attributes ?? {}) === 'up';
    // An outage begins when a link stops being up, or comes without being so.
    const began = history.findLast(
      (version, at) => at > 0 && version.time <= time && (isUp(at - 1) ? !isUp(at) : !history[at - 1]!.attributes),
    );
    const [cause] = why(source, link, time).causes;
    outages[link] = {
      since: began?.time ?? null,
      cause: cause ? { entity: cause.entity, name: cause.name, headline: cause.headline } : null,
    };
  }
  return outages;
}
