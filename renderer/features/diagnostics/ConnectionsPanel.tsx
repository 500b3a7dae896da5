import type { LinkOutage } from '../../../shared/api/diagnostics.ts';
import type { Scene } from '../../../shared/model/scene.ts';
import { statusOf } from '../../../shared/model/vocabulary.ts';
import { plural } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { duration } from '../../../shared/text/time.ts';
import { useCursorQuery } from '../../session/queries.ts';
import { useSession, useShallowSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import type { LinkEntry, Trace } from '../../session/trace.ts';
import { Clipped } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { type Column, StateCell, Table } from '../../widgets/Table.tsx';

export const CONNECTIONS_PANEL = dockPanel({
  id: 'connections',
  title: 'Connections',
  keys: ['2'],
  View: ConnectionsPanel,
  when: ({ trace }) => !!trace.linkKind('items')?.states,
});

/** Every link of the flow that is present at the cursor and not up. */
function ConnectionsPanel() {
  const trace = useTrace();
  const time = useSession(({ cursor }) => cursor.time);
  const down = useShallowSession(({ trace, scene }) => trace.links.filter((link) => isDown(trace, link, scene)));
  const { data: outages, error } = useCursorQuery('linkOutages', { links: down.map(({ entity }) => entity) });
  const { noun } = trace.linkKind('items')!;
  const { start } = trace.overview;
  const ofOutage = (show: (outage: LinkOutage) => string) => (link: LinkEntry) => {
    const outage = outages?.[link.entity];
    return outage && show(outage);
  };
  const columns: Column<LinkEntry>[] = [
    {
      title: capitalised(noun),
      width: 'minmax(0, 1fr)',
      cell: (link) => (
        <>
          <Clipped text={trace.briefName(link)} hint={link.name} />
          {link.link.optional && <span className="muted">optional</span>}
        </>
      ),
    },
    { title: 'State', width: '104px', cell: (link) => <StateCell entry={link} /> },
    {
      title: 'Since',
      width: '68px',
      numeric: true,
      hint: 'The first snapshot that shows it',
      cell: ofOutage(({ since }) => (since === null ? 'the start' : clockTime(since))),
    },
    {
      title: 'For',
      width: '84px',
      numeric: true,
      cell: ofOutage(({ since }) => `${since === null ? '≥ ' : ''}${duration(Math.max(0, time - (since ?? start)))}`),
    },
    {
      title: 'Why',
      width: 'minmax(0, 1.5fr)',
      cell: (link) => <Why link={link} cause={outages?.[link.entity]?.cause} />,
    },
  ];
  const rows = down.toSorted((one, other) => Number(one.link.optional) - Number(other.link.optional));
  return (
    <Table
      label={`${plural(capitalised(noun))} that are not connected`}
      columns={columns}
      rows={error ? [] : rows}
      empty={error?.message ?? `Every ${noun} is connected at ${clockTime(time)}.`}
    />
  );
}

function isDown(trace: Trace, { entity, kind, link }: LinkEntry, scene: Scene): boolean {
  const present = link.carries === 'items' ? scene[entity] : undefined;
  return present !== undefined && (statusOf(trace.vocabulary, kind, present.attributes) ?? 'up') !== 'up';
}

/** What the ends show, then the cause if that is news. */
function Why({ link, cause }: { link: LinkEntry; cause?: LinkOutage['cause'] }) {
  const trace = useTrace();
  const ends = useSession(({ trace, scene }) => stateOfEnds(trace, link, scene));
  const culprit = cause?.entity === link.entity ? `the ${trace.nounOfKind(link.kind)} itself` : cause?.name;
  return <Clipped text={capitalised(cause ? `${ends}: ${culprit} ${cause.headline}` : ends)} />;
}

function stateOfEnds(trace: Trace, { link }: LinkEntry, scene: Scene): string {
  const { vocabulary } = trace;
  const troubles = Object.entries({ sender: link.from, receiver: link.to }).flatMap(([end, entity]) => {
    const node = trace.entry(entity);
    if (!node) return [`${end} not captured`];
    const attributes = scene[node.entity]?.attributes;
    if (!attributes) return [`${end} absent`];
    const status = statusOf(vocabulary, node.kind, attributes) ?? 'up';
    if (status === 'up') return [];
    return [`${end} ${status === 'unknown' ? 'out of sight' : attributes[vocabulary.fields.state]}`];
  });
  return troubles.join(', ') || 'both ends are up';
}
