import { type CSSProperties, type MouseEvent, type ReactNode, useId, useRef } from 'react';
import { shallow } from 'zustand/shallow';
import { onKeys } from './keys.ts';
import { type RowsOfOneHeight, useRowsInView } from './useRowsInView.ts';

/** To be spread on a row's element. */
export interface RowProps {
  id: string;
  role: 'option' | 'treeitem';
  tabIndex: number;
  style: CSSProperties;
  'data-index': number;
  'aria-selected': boolean;
}

/** For `memo`, so that a step or a scroll draws only the rows that it changes. */
export function isSameRow<Props extends { row: RowProps }>(one: Props, other: Props): boolean {
  const flat = ({ row: { style, ...row }, ...props }: Props) => ({ ...props, ...row, ...style });
  return shallow(flat(one), flat(other));
}

interface VirtualListProps extends RowsOfOneHeight {
  id?: string;
  kind?: 'listbox' | 'tree';
  label: string;
  keys: Record<string, () => unknown>;
  onPick(index: number, event: MouseEvent): void;
  /** Draws the rows that are in view. */
  children(rows: RowProps[]): ReactNode;
}

/** Rows of one height. The list holds the focus itself, since its rows come and go. */
export function VirtualList(props: VirtualListProps) {
  const { id, kind = 'listbox', label, count, rowHeight, current, keys, onPick, children } = props;
  const ref = useRef<HTMLDivElement>(null);
  const prefix = useId();
  const { indices, onScroll } = useRowsInView(ref, props);

  const rows = indices.map(
    (index): RowProps => ({
      id: `${prefix}${index}`,
      role: kind === 'tree' ? 'treeitem' : 'option',
      tabIndex: -1,
      style: { top: index * rowHeight, height: rowHeight },
      'data-index': index,
      'aria-selected': index === current,
    }),
  );
  const widget = {
    role: kind,
    tabIndex: 0,
    'aria-label': label,
    'aria-activedescendant': rows.find((row) => row['aria-selected'])?.id,
    onScroll,
    onKeyDown: onKeys(keys),
    onFocus: () => ref.current!.focus(),
    onClick(event: MouseEvent) {
      const row = (event.target as Element).closest<HTMLElement>('[data-index]');
      if (row) onPick(Number(row.dataset.index), event);
    },
  };
  return (
    <div ref={ref} id={id} className="virtual-list" {...widget}>
      <div style={{ height: count * rowHeight }}>{children(rows)}</div>
    </div>
  );
}

type ItemListProps<Item> = Omit<VirtualListProps, 'count' | 'rowHeight' | 'children'> & {
  items: Item[];
  rowHeight?: number;
  children(item: Item, row: RowProps): ReactNode;
};

/** The same, where all items are at hand. */
export function ItemList<Item>({ items, rowHeight = 22, children, ...list }: ItemListProps<Item>) {
  return (
    <VirtualList count={items.length} rowHeight={rowHeight} {...list}>
      {(rows) => rows.map((row) => children(items[row['data-index']]!, row))}
    </VirtualList>
  );
}
