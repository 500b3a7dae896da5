import { create } from 'zustand';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type Placed, placementIn } from '../diagnostics/placement.ts';
import { moveCamera, useDebugger } from '../state/debugger.ts';
import type { Trace } from '../state/trace.ts';
import type { Layout } from './layout.ts';
import type { Spotlight } from './spotlight.ts';

/** A trace with more nodes opens with its groups collapsed. */
const MOST_NODES_OPEN = 200;
/** One with more has a minimap from the start. */
const MOST_NODES_WITHOUT_MINIMAP = 80;

export type Colouring = { by: 'condition' | 'rate' | 'congestion' } | { by: 'metric'; metric: string };

/** A value on the colour scale. */
export interface Heat {
  step: number;
  text: string;
}

interface GraphView {
  colouring: Colouring;
  /** Empty while the graph is coloured by condition. */
  heat: ReadonlyMap<EntityId, Heat>;
  /** While grouped by host: where nodes ran when that was asked for, so that a step moves none. */
  placement: Placed[] | null;
  /** Whether it is the groups that are not toggled that are collapsed. */
  startsCollapsed: boolean;
  /** Changes to let groups leave their columns, which they otherwise keep. */
  arrangement: number;
  minimap: boolean;
  hovered: EntityId | null;
  /** These are what is shown, for saving it. */
  layout: Layout | null;
  spotlight: Spotlight | null;
  heatLegend: string | null;
}

const INITIAL: GraphView = {
  colouring: { by: 'condition' },
  heat: new Map(),
  placement: null,
  startsCollapsed: false,
  arrangement: 0,
  minimap: false,
  hovered: null,
  layout: null,
  spotlight: null,
  heatLegend: null,
};

export const useGraphView = create<GraphView>(() => INITIAL);

export function resetView(trace: Trace): void {
  const nodes = trace.withRole('node').length;
  useGraphView.setState({
    ...INITIAL,
    startsCollapsed: nodes > MOST_NODES_OPEN,
    minimap: nodes > MOST_NODES_WITHOUT_MINIMAP,
  });
}

export function isExpanded({ entity, role }: CatalogEntry, toggled: ReadonlySet<EntityId>): boolean {
  const startsExpanded =
    role === 'host' || role === 'root' || (role === 'group' && !useGraphView.getState().startsCollapsed);
  return toggled.has(entity) !== startsExpanded;
}

function rearrange(change: Partial<GraphView> = {}): void {
  useGraphView.setState(({ arrangement }) => ({ ...change, arrangement: arrangement + 1 }));
}

export function groupBy(role: 'group' | 'host'): void {
  if (!useDebugger.getState().trace.groupings.includes(role)) return;
  const { trace, scene, selection } = useDebugger.getState();
  rearrange({ placement: role === 'host' ? placementIn(trace, scene) : null });
  moveCamera({ to: selection === null ? 'everything' : 'answer' });
}

/** The jobs or the hosts, whichever the graph is grouped by. */
export function groupsOf(trace: Trace, placement: Placed[] | null): CatalogEntry[] {
  return placement?.map(({ host }) => host) ?? trace.groups;
}

export function setExpanded(entries: CatalogEntry[], expanded: boolean): void {
  const { toggled } = useDebugger.getState();
  const changing = entries.filter((entry) => isExpanded(entry, toggled) !== expanded).map(({ entity }) => entity);
  if (changing.length > 0) useDebugger.setState({ toggled: toggled.symmetricDifference(new Set(changing)) });
}

export function setAllExpanded(expanded: boolean): void {
  rearrange();
  setExpanded(groupsOf(useDebugger.getState().trace, useGraphView.getState().placement), expanded);
  moveCamera({ to: 'everything' });
}

export function colourBy(colouring: Colouring): void {
  useGraphView.setState({ colouring });
}

export function toggleMinimap(): void {
  useGraphView.setState(({ minimap }) => ({ minimap: !minimap }));
}
