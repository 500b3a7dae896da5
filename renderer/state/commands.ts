import { hasRole } from '../../shared/model/vocabulary.ts';
import { continueTo } from '../debugging/continuing.ts';
import { restoreNote, toggleBookmark, writeNote } from '../debugging/notes.ts';
import { toggleBreakpoint } from '../debugging/store.ts';
import { showDemo } from '../live/attaching.ts';
import { hasAlerts, useLive } from '../live/store.ts';
import { stepRecord } from '../records/store.ts';
import { zoomTimeline } from '../timeline/view.ts';
import { remark, setPreferences, showDialog, showError, useApp } from './app.ts';
import { moveCamera, toggle, useDebugger } from './debugger.ts';
import { endsLive, goLive, goToEnd, pause, retrace, step, stepWithin, togglePlay } from './navigation.ts';
import { goHome } from './opening.ts';
import { type Panels, showDock, showPanels, usePanels } from './panels.ts';
import { ask, select, showNextIncident, showRoot, showTab } from './questions.ts';
import { reloadTrace } from './reloading.ts';

export interface Command {
  title: string;
  /** Values of `KeyboardEvent.key`, letters in upper case. Tooltips show the first. */
  keys: string[];
  run(): unknown;
  /** Whether it can be run now, given an open trace. */
  when?(): boolean;
  /** It needs no open trace. */
  anywhere?: true;
}

/** The ids of the boxes that a command puts the focus in. */
export const BOXES = {
  time: 'go-to-time',
  events: 'filter-events',
  explorer: 'find-entity',
  breakpoint: 'add-breakpoint',
  watch: 'add-watch',
};

const pan = (x: number, y: number) => () => moveCamera({ to: 'pan', x: 80 * x, y: 80 * y });
const show = (panels: Partial<Panels>, focusId?: string) => () => showPanels(panels, focusId);
const onSelection = (act: (entity: string) => void) => () => {
  const { selection } = useDebugger.getState();
  return selection === null ? remark('Select something first.') : act(selection);
};

const hasRecords = () => hasRole(useDebugger.getState().trace.vocabulary, 'sample');
const stepShownRecord = (direction: 1 | -1) => () => {
  showPanels({ dock: 'records' });
  stepRecord(direction);
};

const MOVING = {
  previousEvent: { title: 'Previous event', keys: ['ArrowLeft', ','], run: () => step('event', -1) },
  nextEvent: { title: 'Next event', keys: ['ArrowRight', '.'], run: () => step('event', 1) },
  previousSnapshot: { title: 'Previous snapshot', keys: ['Shift+ArrowLeft', '<'], run: () => step('snapshot', -1) },
  nextSnapshot: { title: 'Next snapshot', keys: ['Shift+ArrowRight', '>'], run: () => step('snapshot', 1) },
  previousIncident: { title: 'Previous incident', keys: ['['], run: () => showNextIncident(-1) },
  nextIncident: { title: 'Next incident', keys: [']'], run: () => showNextIncident(1) },
  previousStage: { title: 'Record to its previous stage', keys: ['{'], run: stepShownRecord(-1), when: hasRecords },
  nextStage: { title: 'Record to its next stage', keys: ['}'], run: stepShownRecord(1), when: hasRecords },
  first: { title: 'First snapshot', keys: ['Home'], run: () => goToEnd('first') },
  live: { title: 'Return to live', keys: ['End'], run: goLive, when: () => useLive.getState().recording !== null },
  last: {
    title: 'Last snapshot',
    keys: ['End'],
    run: () => (endsLive(useDebugger.getState()) ? goLive() : goToEnd('last')),
  },
  play: { title: 'Play', keys: ['Space'], run: togglePlay },
  'go-to-time': { title: 'Go to time', keys: ['G'], run: show({}, BOXES.time) },
  back: { title: 'Back', keys: ['Alt+ArrowLeft', 'U'], run: () => retrace('back') },
  forward: { title: 'Forward', keys: ['Alt+ArrowRight', 'Shift+U'], run: () => retrace('forward') },
} satisfies Record<string, Command>;

const ASKING = {
  find: { title: 'Find by name or state', keys: ['N'], run: show({ tools: 'explorer' }, BOXES.explorer) },
  filterEvents: { title: 'Filter events', keys: ['/'], run: show({ dock: 'events' }, BOXES.events) },
  state: { title: 'State', keys: ['S'], run: () => showTab('state') },
  metrics: { title: 'Metrics', keys: ['M'], run: () => showTab('metrics') },
  why: { title: 'Why', keys: ['W'], run: () => ask('why') },
  impact: { title: 'Impact', keys: ['I'], run: () => ask('impact') },
  whyOfEvent: { title: 'Why this event', keys: ['Shift+W'], run: () => ask('why', 'event') },
  impactOfEvent: { title: 'Impact of this event', keys: ['Shift+I'], run: () => ask('impact', 'event') },
  root: { title: 'Go to the root cause', keys: ['R'], run: showRoot },
  deselect: {
    title: 'Clear the selection',
    keys: ['Escape'],
    run: () => (useDebugger.getState().seeking ? pause() : select(null)),
  },
} satisfies Record<string, Command>;

const DEBUGGING = {
  breakpoint: {
    title: 'Break on the selection',
    keys: ['B'],
    run: onSelection((entity) => toggleBreakpoint({ on: 'entity', entity })),
  },
  condition: { title: 'Break on a condition', keys: ['Shift+B'], run: show({ tools: 'debug' }, BOXES.breakpoint) },
  continue: { title: 'Continue', keys: ['C', 'F8'], run: () => continueTo('forward') },
  continueBack: { title: 'Continue backwards', keys: ['Shift+C', 'Shift+F8'], run: () => continueTo('backward') },
  within: { title: 'Step within the selection', keys: ['O'], run: toggleWithin },
  watch: { title: 'Watch a value', keys: ['V'], run: onSelection(show({ tools: 'debug' }, BOXES.watch)) },
  note: { title: 'Add a note', keys: ['A'], run: () => writeNote(useDebugger.getState().selection) },
  bookmark: { title: 'Bookmark', keys: ['Shift+A'], run: toggleBookmark },
  restoreNote: { title: 'Restore the deleted note', keys: ['Mod+Z'], run: restoreNote },
} satisfies Record<string, Command>;

const VIEWING = {
  fit: { title: 'Fit the graph', keys: ['F'], run: () => moveCamera({ to: 'everything' }) },
  zoomIn: { title: 'Zoom in', keys: ['+', '='], run: () => moveCamera({ to: 'zoom', factor: 1.3 }) },
  zoomOut: { title: 'Zoom out', keys: ['-'], run: () => moveCamera({ to: 'zoom', factor: 1 / 1.3 }) },
  panLeft: { title: 'Pan left', keys: ['H'], run: pan(1, 0) },
  panDown: { title: 'Pan down', keys: ['J'], run: pan(0, -1) },
  panUp: { title: 'Pan up', keys: ['K'], run: pan(0, 1) },
  panRight: { title: 'Pan right', keys: ['L'], run: pan(-1, 0) },
  toggle: { title: 'Expand or collapse the selection', keys: ['E'], run: toggleSelection },
  timelineIn: { title: 'Zoom the timeline in', keys: ['T'], run: () => zoomTimeline(2) },
  timelineOut: { title: 'Zoom the timeline out', keys: ['Shift+T'], run: () => zoomTimeline(1 / 2) },
  timelineWhole: { title: 'Show the whole timeline', keys: ['0'], run: () => useDebugger.setState({ timeView: null }) },
} satisfies Record<string, Command>;

const hasParts = () => hasRole(useDebugger.getState().trace.vocabulary, 'part');

const PANELS = {
  events: { title: 'Events', keys: ['1'], run: () => showDock('events') },
  connections: { title: 'Connections', keys: ['2'], run: () => showDock('connections'), when: () => !hasParts() },
  nodes: { title: 'Nodes', keys: ['2'], run: () => showDock('nodes'), when: hasParts },
  errors: { title: 'Errors', keys: ['3'], run: () => showDock('errors') },
  hosts: { title: 'Hosts', keys: ['4'], run: () => showDock('hosts'), when: () => !hasParts() },
  parts: { title: 'Replicas', keys: ['4'], run: () => showDock('parts'), when: hasParts },
  runs: { title: 'Runs', keys: ['5'], run: () => showDock('runs') },
  records: { title: 'Records', keys: ['D'], run: () => showDock('records'), when: hasRecords },
  compare: { title: 'Compare', keys: ['6'], run: () => showDock('compare') },
  incidents: { title: 'Incidents', keys: ['7'], run: show({ trouble: 'incidents' }, 'incident-rows') },
  alerts: {
    title: 'Alerts',
    keys: ['8'],
    run: show({ trouble: 'alerts' }, 'alert-rows'),
    when: () => hasAlerts(useLive.getState()),
  },
  notes: { title: 'Notes', keys: ['9'], run: show({ tools: 'notes' }, 'first-note') },
  enlarge: {
    title: 'Enlarge or restore the lower panel',
    keys: ['X'],
    run: () => usePanels.setState(({ enlarged }) => ({ enlarged: !enlarged })),
  },
} satisfies Record<string, Command>;

const GENERAL = {
  palette: {
    title: 'Search and commands',
    keys: ['Mod+K', 'P'],
    run: () => showDialog({ name: 'palette' }),
    anywhere: true,
  },
  keys: { title: 'Keys', keys: ['?'], run: () => showDialog({ name: 'keys' }), anywhere: true },
  zone: { title: 'Switch between UTC and local time', keys: ['Z'], run: switchZone },
  export: { title: 'Export or report…', keys: ['Shift+E'], run: () => showDialog({ name: 'export' }) },
  attach: { title: 'Attach to a running system…', keys: [], run: () => showDialog({ name: 'attach' }), anywhere: true },
  demo: { title: 'Live demo', keys: [], run: () => showDemo(), anywhere: true },
  home: { title: 'Start page', keys: [], run: () => goHome() },
} satisfies Record<string, Command>;

export const COMMANDS = { ...MOVING, ...ASKING, ...DEBUGGING, ...VIEWING, ...PANELS, ...GENERAL };

/** Of two that share a key, the first that is available gets it. */
export function commandGroups(): [string, Command[]][] {
  return [
    ['Move', Object.values(MOVING)],
    ['General', Object.values(GENERAL)],
    ['Ask', Object.values(ASKING)],
    ['Debug', Object.values(DEBUGGING)],
    ['View', Object.values(VIEWING)],
    ['Panels', Object.values(PANELS)],
  ];
}

function toggleWithin(): void {
  const { selection, query } = useDebugger.getState();
  if (selection !== null && selection !== query.within) stepWithin(undefined, selection);
  else if (query.within !== undefined) stepWithin(undefined);
  else remark('Select something first.');
}

function switchZone(): Promise<unknown> {
  setPreferences({ zone: useApp.getState().preferences.zone === 'utc' ? 'local' : 'utc' });
  return reloadTrace();
}

function toggleSelection(): void {
  const { trace, selection } = useDebugger.getState();
  const entry = trace.enclosing(selection, 'node', 'group');
  if (entry) toggle(entry.entity);
}

const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl+';

export function keyLabel(key: string): string {
  return key.replace('ArrowLeft', '←').replace('ArrowRight', '→').replace('Mod+', MODIFIER).replace('Escape', 'Esc');
}

export function keyOf({ keys }: Pick<Command, 'keys'>): string {
  return keyLabel(keys[0] ?? '');
}

/** "Next event (→)". */
export function hintOf(command: Command): string {
  return command.keys.length > 0 ? `${command.title} (${keyOf(command)})` : command.title;
}

export function isDebugging(): boolean {
  const { screen, opening } = useApp.getState();
  return screen.name === 'debugger' && !opening;
}

export function isAvailable({ anywhere, when }: Command): boolean {
  return anywhere || (isDebugging() && (when?.() ?? true));
}

export function perform({ run }: Pick<Command, 'run'>): void {
  Promise.resolve(run()).catch(showError);
}
