import type { Command } from '../../session/commands.ts';
import { moveCamera, sessionState, toggle } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { saveGraphSvg } from './export.tsx';
import { colourBy, groupBy, setAllExpanded, toggleMinimap } from './view.ts';

const pan = (x: number, y: number) => () => moveCamera({ to: 'pan', x: 80 * x, y: 80 * y });

export const GRAPH_COMMANDS = {
  fit: { title: 'Fit the graph', keys: ['F'], run: () => moveCamera({ to: 'everything' }) },
  zoomIn: { title: 'Zoom in', keys: ['+', '='], run: () => moveCamera({ to: 'zoom', factor: 1.3 }) },
  zoomOut: { title: 'Zoom out', keys: ['-'], run: () => moveCamera({ to: 'zoom', factor: 1 / 1.3 }) },
  panLeft: { title: 'Pan left', keys: ['H'], run: pan(1, 0) },
  panDown: { title: 'Pan down', keys: ['J'], run: pan(0, -1) },
  panUp: { title: 'Pan up', keys: ['K'], run: pan(0, 1) },
  panRight: { title: 'Pan right', keys: ['L'], run: pan(-1, 0) },
  toggle: { title: 'Expand or collapse the selection', keys: ['E'], run: toggleSelection },
} satisfies Record<string, Command>;

function toggleSelection(): void {
  const { trace, selection } = sessionState();
  const entry = trace.enclosing(selection, 'node', 'group');
  if (entry) toggle(entry.entity);
}

/** Those without keys. */
export const graphMenu = (trace: Trace): Pick<Command, 'title' | 'run'>[] => [
  ...(['condition', 'rate', 'congestion'] as const).map((by) => ({
    title: `Colour the graph by ${by}`,
    run: () => colourBy({ by }),
  })),
  { title: `Group the graph by ${trace.noun('group')}`, run: () => groupBy('group') },
  { title: `Group the graph by ${trace.noun('host')}`, run: () => groupBy('host') },
  { title: 'Expand all in the graph', run: () => setAllExpanded(true) },
  { title: 'Collapse all in the graph', run: () => setAllExpanded(false) },
  { title: 'Show or hide the minimap', run: toggleMinimap },
  { title: 'Save the graph as SVG', run: saveGraphSvg },
];
