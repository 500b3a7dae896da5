import './table.css';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type CSSProperties, type ReactNode, useState } from 'react';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { pointingAt } from '../session/session.ts';
import { ItemList } from '../ui/VirtualList.tsx';

export interface TreeRow {
  key: string;
  /** In the open trace, if it is there. */
  entity: EntityId | undefined;
  depth: 1 | 2;
  /** For a row with others under it. */
  fold?: { open: boolean; toggle(): void };
  title: ReactNode;
  /** The other cells, made only while the row is in view. */
  cells(): ReactNode;
  pick(): void;
}

interface TreeTableProps {
  label: string;
  className: string;
  /** CSS grid tracks. */
  columns: string;
  head: ReactNode;
  rows: TreeRow[];
}

/** A table of two levels. Moving to a row picks it, and a click or Enter also folds or unfolds it. */
export function TreeTable({ label, className, columns, head, rows }: TreeTableProps) {
  const [picked, setPicked] = useState<string>();
  const current = rows.findIndex(({ key }) => key === picked);
  const { fold } = rows[current] ?? {};
  const pick = (index: number) => {
    if (!rows[index]) return;
    setPicked(rows[index].key);
    rows[index].pick();
  };
  const activate = (index: number) => {
    pick(index);
    rows[index]?.fold?.toggle();
  };
  const keys = {
    ArrowDown: () => pick(current + 1),
    ArrowUp: () => pick(current - 1),
    ArrowRight: () => (fold && !fold.open ? fold.toggle() : pick(current + 1)),
    ArrowLeft: () =>
      fold?.open ? fold.toggle() : pick(rows.findLastIndex(({ depth }, index) => depth === 1 && index <= current)),
    Enter: () => activate(Math.max(0, current)),
  };
  return (
    <div className={`diagnostic-table tree-table ${className}`} style={{ '--columns': columns } as CSSProperties}>
      <div className="diagnostic-row diagnostic-head">{head}</div>
      <ItemList kind="tree" label={label} items={rows} current={current} keys={keys} onPick={activate}>
        {({ key, entity, depth, fold, title, cells }, props) => {
          const Chevron = fold?.open ? ChevronDown : ChevronRight;
          return (
            <div
              key={key}
              {...props}
              role="treeitem"
              tabIndex={-1}
              className="diagnostic-row"
              aria-level={depth}
              aria-expanded={fold?.open}
              {...(entity && pointingAt(entity))}
            >
              <span>
                <span className="fold">{fold && <Chevron size={13} />}</span>
                {title}
              </span>
              {cells()}
            </div>
          );
        }}
      </ItemList>
    </div>
  );
}

/** A cell that says what it is to those who do not see the head. */
export function NumberCell({ of, hint, children }: { of: string; hint?: string; children: ReactNode }) {
  return (
    <span data-numeric title={hint}>
      <span className="spoken">{of}: </span>
      {children}
    </span>
  );
}
