import './table.css';
import { type MouseEvent, type ReactNode, useState } from 'react';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { ask, selectAndReveal } from '../session/questions.ts';
import { pointingAt, useHealth, useSession } from '../session/session.ts';
import { HealthTag } from '../ui/signs.tsx';
import { ItemList } from '../ui/VirtualList.tsx';

export interface Column<Row> {
  title: string;
  /** A CSS grid track. */
  width: string;
  numeric?: boolean;
  /** Drawn in place of the title. */
  heading?: ReactNode;
  hint?: string;
  cell(row: Row): ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Said in place of a table without rows. */
  empty: string;
  /** For many columns: they stand closer, and their titles take two lines. */
  dense?: boolean;
  /** Selects the row's entity by default. */
  onPick?(row: Row, clicked?: Element): void;
}

/** Rows that each stand for an entity. The arrow keys select one, and Enter asks why. */
export function Table<Row extends { entity: EntityId }>(props: TableProps<Row>) {
  const { label, columns, rows, empty, dense, onPick } = props;
  const selection = useSession((state) => state.selection);
  const [picked, setPicked] = useState<EntityId>();
  const indexOf = (entity?: EntityId | null) => rows.findIndex((row) => row.entity === entity);
  const current = indexOf(selection);
  const pick = (index: number, event?: MouseEvent) => {
    const row = rows[Math.max(0, Math.min(rows.length - 1, index))]!;
    setPicked(row.entity);
    if (onPick) onPick(row, event?.target as Element | undefined);
    else selectAndReveal(row.entity);
  };
  const from = current >= 0 ? current : indexOf(picked);
  const keys = { ArrowDown: () => pick(from + 1), ArrowUp: () => pick(from - 1), Enter: () => ask('why') };
  const gridTemplateColumns = columns.map(({ width }) => width).join(' ');

  if (rows.length === 0) return <p className="empty">{empty}</p>;
  return (
    <div className="diagnostic-table" data-dense={dense}>
      <div className="diagnostic-row diagnostic-head" style={{ gridTemplateColumns }}>
        {columns.map(({ title, heading, hint, numeric }) => (
          <span key={title} data-numeric={numeric} title={hint}>
            {heading ?? <span className="clip">{title}</span>}
          </span>
        ))}
      </div>
      <ItemList label={label} items={rows} current={current} keys={keys} onPick={pick}>
        {(row, { style, ...attributes }) => (
          <div
            key={row.entity}
            className="diagnostic-row"
            style={{ ...style, gridTemplateColumns }}
            {...attributes}
            {...pointingAt(row.entity)}
          >
            {columns.map(({ title, numeric, cell }) => (
              <span key={title} data-numeric={numeric}>
                {numeric && <span className="spoken">{title}: </span>}
                {cell(row)}
              </span>
            ))}
          </div>
        )}
      </ItemList>
    </div>
  );
}

export function StateCell({ entry }: { entry: CatalogEntry }) {
  return <HealthTag health={useHealth(entry)} />;
}
