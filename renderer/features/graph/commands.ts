import type { Command } from '../../session/commands.ts';
import { moveCamera, sessionState, toggle } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { saveGraphSvg } from './export.ts';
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

/** A command whose title has the open trace's own nouns in it. */
function withNouns(title: (trace: Trace) => string, run: () => void) {
  return {
    get title() {
      return title(sessionState().trace);
    },
    run,
  };
}

/** Those without keys. */
export const GRAPH_MENU: { title: string; run(): unknown }[] = [
  ...(['condition', 'rate', 'congestion'] as const).map((by) => ({
    title: `Colour the graph by ${by}`,
    run: () => colourBy({ by }),
  })),
  ...(['group', 'host'] as const).map((role) =>
    withNouns(
      (trace) => `Group the graph by ${trace.noun(role)}`,
      () => groupBy(role),
    ),
  ),
  { title: 'Expand all in the graph', run: () => setAllExpanded(true) },
  { title: 'Collapse all in the graph', run: () => setAllExpanded(false) },
  { title: 'Show or hide the minimap', run: toggleMinimap },
  { title: 'Save the graph as SVG', run: saveGraphSvg },
];
