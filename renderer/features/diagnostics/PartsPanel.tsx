import { useMemo } from 'react';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { hasRole } from '../../../shared/model/vocabulary.ts';
import { plural } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { Clipped } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { type Column, StateCell, Table } from '../../widgets/Table.tsx';

const WORST_FIRST = ['error', 'warning', 'ok'] as const;

export const PARTS_PANEL = dockPanel({
  id: 'parts',
  title: 'Replicas',
  keys: ['4'],
  View: PartsPanel,
  lists: 'part',
  when: ({ trace }) => hasRole(trace.vocabulary, 'part'),
});

/** Every replicated part at the cursor, those in trouble first. */
function PartsPanel() {
  const trace = useTrace();
  const scene = useSession((state) => state.scene);
  const rows = useMemo(() => {
    const present = trace.withRole('part').filter(({ entity }) => scene[entity]);
    const byLevel = Map.groupBy(present, (part) => trace.health(part, scene).level);
    return WORST_FIRST.flatMap((level) => byLevel.get(level) ?? []);
  }, [trace, scene]);
  const { leader, holders, inSync, missing } = trace.vocabulary.fields;
  const lists = { Leader: leader, Replicas: holders, 'In sync': inSync, Missing: missing };
  const noun = trace.noun('part');
  const columns: Column<CatalogEntry>[] = [
    { title: capitalised(noun), width: 'minmax(0, 2.5fr)', cell: ({ label }) => <Clipped text={label} /> },
    { title: 'State', width: '140px', cell: (part) => <StateCell entry={part} /> },
    ...Object.entries(lists).map(([title, field]) => ({
      title,
      width: 'minmax(0, 1fr)',
      cell: ({ entity }: CatalogEntry) => {
        const keys = scene[entity]?.attributes[field];
        return <Clipped text={keys?.replaceAll(',', ', ') ?? '–'} className={keys ? '' : 'muted'} />;
      },
    })),
  ];
  return (
    <Table
      label={plural(capitalised(noun))}
      columns={columns}
      rows={rows}
      empty={`The captures list no ${plural(noun)}.`}
    />
  );
}
