import { useShallow } from 'zustand/react/shallow';
import { capitalised } from '../../shared/capitalised.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import { plural } from '../../shared/numbers.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { ParameterValue, useParameters } from './parameters.tsx';
import { Clipped, type Column, StateCell, Table } from './Table.tsx';

/** The main parameters of all nodes at the cursor, side by side. */
export function NodesPanel() {
  const trace = useTrace();
  const nodes = useDebugger(
    useShallow(({ trace, scene }) => trace.withRole('node').filter(({ entity }) => scene[entity])),
  );
  const { data, error } = useParameters();
  const noun = trace.noun('node');
  const columns: Column<CatalogEntry>[] = [
    { title: capitalised(noun), width: 'minmax(70px, 12fr)', cell: ({ name }) => <Clipped text={name} /> },
    { title: 'State', width: '104px', cell: (node) => <StateCell entry={node} /> },
    ...(trace.vocabulary.parameters ?? []).flatMap((parameter): Column<CatalogEntry>[] => {
      const { column: title, section } = parameter;
      if (!title) return [];
      const cell = (node: CatalogEntry) => (
        <ParameterValue node={node} parameter={parameter} values={data?.[node.entity]} brief />
      );
      const width = `minmax(0, ${Math.max(8, title.length)}fr)`;
      return [{ title, hint: `${section}: ${parameter.title}`, width, numeric: true, cell }];
    }),
  ];
  return (
    <Table
      label={plural(capitalised(noun))}
      columns={columns}
      rows={error ? [] : nodes}
      empty={error?.message ?? `No ${noun} is known at the cursor.`}
    />
  );
}
