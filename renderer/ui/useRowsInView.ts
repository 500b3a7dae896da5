import { type RefObject, type UIEvent, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import { useSize } from './element-hooks.ts';

/** Rows drawn beyond each edge, which a scroll shows before the page has heard of it. */
const SPARE_ROWS = 4;
/** In pixels, between the current row and the edge. */
const WIDEST_MARGIN = 26;

export interface RowsOfOneHeight {
  count: number;
  rowHeight: number;
  /** The selected row, which is kept in view, or -1. */
  current?: number;
  /** The row to scroll to the top while none is selected. */
  top?: number;
}

/**
 * The indices of the rows to draw in a scrolling element. Where to scroll is worked out along with them. A virtualiser
 * that scrolls first and then measures takes a second render and layout, for which a step has no time.
 */
export function useRowsInView(ref: RefObject<HTMLElement | null>, rows: RowsOfOneHeight) {
  const { count, rowHeight, current = -1, top = -1 } = rows;
  const { height } = useSize(ref);
  const [scrolled, setScrolled] = useState(0);
  const [followed, setFollowed] = useState<{ target: string; offset?: number }>({ target: '' });
  const withinList = (offset: number) => Math.max(0, Math.min(offset, count * rowHeight - height));

  const target = `${current} ${top} ${count} ${current >= 0 && height}`;
  if (height > 0 && target !== followed.target) {
    const offset = withinList(offsetFor(rows, scrolled, height));
    setFollowed(offset === scrolled ? { target } : { target, offset });
    setScrolled(offset);
  }
  useLayoutEffect(() => {
    if (followed.offset !== undefined) ref.current!.scrollTop = followed.offset;
  }, [ref, followed]);

  const first = Math.max(0, Math.floor(withinList(scrolled) / rowHeight) - SPARE_ROWS);
  const end = height > 0 ? Math.min(count, Math.ceil((withinList(scrolled) + height) / rowHeight) + SPARE_ROWS) : 0;
  return {
    indices: Array.from({ length: end - first }, (_, position) => first + position),
    // At once, or a drag of the scroll bar would show frames without rows.
    onScroll: ({ currentTarget }: UIEvent) => flushSync(() => setScrolled(currentTarget.scrollTop)),
  };
}

function offsetFor({ rowHeight, current = -1, top = -1 }: RowsOfOneHeight, scrolled: number, height: number): number {
  const margin = Math.min(rowHeight, WIDEST_MARGIN);
  if (current < 0) return top < 0 ? scrolled : top * rowHeight - margin;
  return Math.min(current * rowHeight - margin, Math.max(scrolled, (current + 1) * rowHeight + margin - height));
}
