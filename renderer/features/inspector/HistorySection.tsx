import { memo, useMemo } from 'react';
import type { History } from '../../../shared/api/diagnostics.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { goToTime } from '../../session/navigation.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import type { Trace } from '../../session/trace.ts';
import { exact } from '../../ui/format.ts';
import { Clipped, Section } from '../../ui/sections.tsx';
import { curveLane, describePhase, restartsIn, StateLanes, stateLane, useStateHistory } from '../charts/lanes.tsx';
import { type Line, useCurves } from '../charts/lines.ts';
import { ShownTime, ZoomButtons } from '../charts/TimePlot.tsx';

/** Those nearest to the cursor are listed. */
const CHANGES_LISTED = 8;

/** An entity's states over time. A link's lie beside those of its ends and its sender's counters. */
export const HistorySection = memo(function HistorySection({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const { link } = entry;
  const own = useStateHistory(entry.entity);
  const [sender, receiver] = [useStateHistory(link?.from), useStateHistory(link?.to)];
  const lines = useMemo(() => (link ? linesOfLink(trace, entry) : []), [trace, entry, link]);
  const { curves } = useCurves(lines);
  const lanes = useMemo(() => {
    const ofState = (title: string, history?: History) =>
      history ? [stateLane(title, history, trace.vocabulary.fields.launch)] : [];
    return [
      ...ofState(capitalised(trace.nounOfKind(entry.kind)), own),
      ...ofState('Sender', sender),
      ...ofState('Receiver', receiver),
      ...lines.flatMap(({ label, unit }, index) => {
        const curve = curves?.[index];
        return curve?.values.some((value) => value !== null) ? [curveLane(label, curve, unit)] : [];
      }),
    ];
  }, [trace, entry, own, sender, receiver, lines, curves]);
  if (!own) return null;

  const siblings = link ? trace.children(entry.parent!, 'link').length : 0;
  return (
    <Section
      title="Over time"
      aside={
        <>
          <ShownTime />
          <ZoomButtons />
        </>
      }
    >
      <StateLanes label={`States of ${entry.name} over time`} lanes={lanes} />
      <Changes history={own} />
      {(siblings > 1 || own.unseenBreaks.length > 0) && (
        <p className="footnote">
          Breaks are counted for the whole {trace.noun('output')}, which has {counted(siblings, trace.noun('link'))}.
          {own.unseenBreaks.length > 0 && ' One that was mended between two snapshots is inferred from that count.'}
        </p>
      )}
    </Section>
  );
});

function linesOfLink({ vocabulary }: Trace, { entity, parent }: CatalogEntry): (Line & { unit: string })[] {
  const names = metricNames(vocabulary);
  const ofOutput = [...names('breaks'), ...names('connecting')];
  return [
    ...names('congestion').map((metric) => ({ label: metric, unit: '%', sources: [{ entity, metric }] })),
    ...ofOutput.map((metric) => ({ label: metric, unit: '', sources: [{ entity: parent!, metric, total: true }] })),
  ];
}

interface Listed {
  time: Millis;
  text: string;
  inferred?: boolean;
}

function Changes({ history }: { history: History }) {
  const { launch } = useTrace().vocabulary.fields;
  const time = useSession(({ cursor }) => cursor.time);
  const all = useMemo(() => changesIn(history, launch), [history, launch]);
  const passed = all.findLastIndex((change) => change.time <= time) + 1;
  const first = Math.max(0, Math.min(all.length - CHANGES_LISTED, passed - CHANGES_LISTED / 2));
  if (all.length === 0) return <p className="footnote">Its state is the same in every snapshot.</p>;
  return (
    <>
      <ul className="changes" aria-label="Changes">
        {all.slice(first, first + CHANGES_LISTED).map((change) => (
          <li key={`${change.time} ${change.text}`}>
            <button
              type="button"
              className="wide-row pickable row"
              aria-current={change.time === time}
              onClick={() => goToTime(change.time)}
            >
              <time>{clockTime(change.time)}</time>
              <Clipped className="spacer" text={change.text} />
              {change.inferred && <span className="tag">◇ inferred</span>}
            </button>
          </li>
        ))}
      </ul>
      {all.length > CHANGES_LISTED && (
        <p className="footnote">
          The {CHANGES_LISTED} of {exact(all.length)} changes that are nearest to the cursor.
        </p>
      )}
    </>
  );
}

function changesIn({ phases, unseenBreaks }: History, launchField: string): Listed[] {
  const restarts = new Set(restartsIn(phases));
  const seen = phases.slice(1).flatMap((phase, index): Listed[] => {
    const [before, after] = [describePhase(phases[index]!), describePhase(phase)];
    const parts = [
      before !== after && `${before} → ${after}`,
      restarts.has(phase.start) && `new ${launchField} ${phase.launch}`,
    ];
    const text = parts.filter(Boolean).join(', ');
    return text ? [{ time: phase.start, text }] : [];
  });
  const inferred = unseenBreaks.map(({ time }) => ({ time, text: 'broke and reconnected', inferred: true }));
  return [...seen, ...inferred].sort((one, other) => one.time - other.time);
}
