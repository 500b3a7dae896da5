import './metrics.css';
import { useState } from 'react';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { cached } from '../../api/queries.ts';
import { useCursorQuery } from '../../session/queries.ts';
import { sessionState, useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { Pending } from '../../ui/sections.tsx';
import { useHasStayed } from '../../ui/useSettled.ts';
import { Chart, type Charting } from '../charts/Chart.tsx';
import type { Charted } from '../charts/lines.ts';
import { hasTraffic, TrafficCharts } from '../overview/TrafficCharts.tsx';
import { Channels } from './Channels.tsx';
import { figuresOf } from './figures.ts';
import { Members } from './Members.tsx';
import { chartOf, MetricList } from './MetricList.tsx';

/** They fill the panel. The chart does not wait for the hundred rows below them. */
const LISTED_AT_ONCE = 3;

/** The same figure of another entity, or the same metric wherever that has it. */
async function ofPeer(peer: CatalogEntry, { title, about }: Charted): Promise<Charted[]> {
  const { trace, cursor } = sessionState();
  const owners = await cached('inspect', { trace: trace.path, entity: peer.entity, time: cursor.time });
  const alike = owners.filter(({ kind }) => kind === trace.entry(about)?.kind);
  const metrics = alike.flatMap((owner) => owner.metrics.map((reading) => chartOf(trace.vocabulary, owner, reading)));
  return [...figuresOf(trace, peer, owners), ...metrics].filter((each) => each.title === title);
}

export function MetricsPanel({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const time = useSession(({ cursor }) => cursor.time);
  const stale = useSession(({ scene }) => {
    const holder = trace.enclosing(entry.entity, 'node', 'host');
    return scene[holder?.entity ?? '']?.attributes[trace.vocabulary.fields.stale] === 'true';
  });
  const { data, error } = useCursorQuery('inspect', { entity: entry.entity });
  // Kept once found, so that the chart stays through moments at which the entity reports nothing.
  const [charted, setCharted] = useState<Charted>();
  const hasStayed = useHasStayed();
  if (!data) return <Pending error={error} />;

  const owners = data.filter(({ metrics }) => metrics.length > 0);
  const figures = figuresOf(trace, entry, owners);
  const [first] = owners;
  if (!charted && first) setCharted(figures[0] ?? chartOf(trace.vocabulary, first, first.metrics[0]!));
  const charting: Charting = (each) => ({ 'aria-pressed': each.id === charted?.id, onClick: () => setCharted(each) });
  const holdsNodes = entry.role === 'root' || entry.role === 'group' || entry.role === 'host';
  return (
    <>
      {charted && <Chart key={charted.id} charted={charted} ofPeer={ofPeer} />}
      {!charted && hasTraffic(trace, entry) && <TrafficCharts entry={entry} />}
      {stale && (
        <p className="stale-note" data-level="warning">
          These metrics are stale: they repeat older values.
        </p>
      )}
      {figures.length > 0 && (
        <ul className="glance" aria-label="At a glance">
          {figures.map((figure) => (
            <li key={figure.id}>
              <button
                type="button"
                className="pickable"
                title={`${figure.title}\n${figure.hint}`}
                {...charting(figure)}
              >
                <small className="clip">{figure.title}</small>{' '}
                <span className="clip">
                  <b className="number">{figure.text}</b> <small>{figure.note}</small>
                </span>
              </button>
            </li>
          ))}
        </ul>
      )}
      {owners.length === 0 && !holdsNodes && (
        <p className="empty">No metrics were captured for it at {clockTime(time)}.</p>
      )}
      {holdsNodes && <Members entry={entry} />}
      <Channels entry={entry} charting={charting} />
      {owners.slice(0, hasStayed ? undefined : LISTED_AT_ONCE).map((owner) => (
        <MetricList key={owner.entity} owner={owner} charting={charting} />
      ))}
    </>
  );
}
