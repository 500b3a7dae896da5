import { reportIn } from '../../../shared/model/reports.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useShallowSession, useTrace } from '../../session/session.ts';
import { dateAndTime } from '../../session/times.ts';
import { Section } from '../../ui/sections.tsx';
import { StackTrace } from '../../widgets/StackTrace.tsx';

/** What the system has reported of an entity up to the cursor, the latest first; or the entity, if it is a report. */
export function Reports({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const isOwn = entry.role === 'report';
  const entries = isOwn ? [entry] : trace.children(entry.entity, 'report');
  const present = useShallowSession(({ scene }) => entries.map(({ entity }) => scene[entity]?.attributes));
  return entries
    .flatMap((each, index) => (present[index] ? [{ ...each, ...reportIn(present[index]) }] : []))
    .sort((one, other) => other.time - one.time)
    .map(({ entity, kind, time, part, message, stackTrace }) => (
      <Section
        key={entity}
        title={`${capitalised(trace.nounOfKind(kind))}${part ? ` in ${part}` : ''}`}
        aside={<time className="muted">{dateAndTime(time)}</time>}
      >
        <p>{message}</p>
        {stackTrace && <StackTrace text={stackTrace} open={isOwn} />}
      </Section>
    ));
}
