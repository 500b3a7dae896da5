import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Role } from '../../../shared/model/vocabulary.ts';
import type { Trace } from '../../session/trace.ts';

export interface OutlineRow {
  entry: CatalogEntry;
  depth: number;
  /** Undefined when it has no children. */
  open?: boolean;
}

const FIRST_ROLES: (Role | null)[] = ['group', 'node', 'step'];

/** The rows of the tree, with the children of what is `open`. */
export function outlineOf(trace: Trace, open: ReadonlySet<EntityId>): OutlineRow[] {
  const rank = ({ role }: CatalogEntry) => Number(!FIRST_ROLES.includes(role));
  const rowsOf = (entry: CatalogEntry, depth: number): OutlineRow[] => {
    const children = trace.children(entry.entity);
    if (children.length === 0) return [{ entry, depth }];
    if (!open.has(entry.entity)) return [{ entry, depth, open: false }];
    const below = children.toSorted((one, other) => rank(one) - rank(other));
    return [{ entry, depth, open: true }, ...below.flatMap((child) => rowsOf(child, depth + 1))];
  };
  return rowsOf(trace.catalog.entries[0]!, 0);
}
