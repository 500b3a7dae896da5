import { Immer } from 'immer';
import { createContext, useContext, useMemo } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { EventQuery, ImportReport } from '../../shared/api/api.ts';
import type { LiveState } from '../../shared/api/live.ts';
import type { Health } from '../../shared/model/health.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { useApp } from './app.ts';
import type { Place } from './place.ts';
import type { Trace } from './trace.ts';

export const TABS = ['state', 'metrics', 'why', 'impact'] as const;
export type Tab = (typeof TABS)[number];

/** A wish for the graph's view, which clears it once done. Stepping never makes one. */
export type CameraMove =
  | { to: 'everything' | 'beginning' | 'answer' }
  | { to: 'entity'; entity: EntityId }
  | { to: 'zoom'; factor: number }
  /** In pixels of the screen. */
  | { to: 'pan'; x: number; y: number };

/** The tab that shows in each group of panels. */
export interface Panels {
  trouble: 'incidents' | 'alerts';
  tools: 'explorer' | 'debug' | 'notes';
  dock: string;
  /** The dock takes most of the window. */
  enlarged: boolean;
  /** The dock shows only its tabs, until one of them is asked for. */
  folded: boolean;
  sidebarHidden: boolean;
}

export interface SessionState extends Place {
  /** The recording, alerts and warnings of the trace. */
  live: LiveState;
  /** Of the import that made the trace, until it is dismissed. */
  report: ImportReport | null;
  /** What the user asked to list. `listed` follows once the server has counted. */
  query: EventQuery;
  /** The share of events looked through, while it takes the server long to get there. */
  searched: number | null;
  playing: boolean;
  /** The cursor keeps to the newest snapshot of a recording. */
  following: boolean;
  /** Set while Continue looks for a hit, which it gives up once this is another object. */
  seeking: object | null;
  /** Times real time. */
  speed: number;
  selection: EntityId | null;
  tab: Tab;
  /** The time that Why and Impact answer for. It stays while the cursor visits the evidence. */
  askedAt: Millis;
  /** Which of Why's causes is shown. */
  causeIndex: number;
  /** Under the mouse in another panel, and so outlined in the graph. */
  pointed: EntityId | null;
  /** Groups that are collapsed, and nodes that are expanded. */
  toggled: ReadonlySet<EntityId>;
  camera: CameraMove | null;
  /** Counts the jumps, each of which Back undoes. */
  jumps: number;
  panels: Panels;
  /** What features keep. See `slice`. */
  slices: Record<string, unknown>;
}

/** Finds the next place from the one that the previous move left. Null stays put. */
export type Move = (state: SessionState, session: Session) => Promise<Partial<SessionState> | null> | null;

/** All that the page holds about an open trace. It is made when the trace opens, and dropped when it closes. */
export interface Session extends StoreApi<SessionState> {
  id: number;
  waiting: { move: Move; kept: boolean }[];
  running: Promise<void> | null;
  /** Whether the running handler has already counted as a jump. */
  jumping: boolean;
  prefetched?: { way: string; from: SessionState; place: Place | null };
}

/** In pixels. Under the timeline and an open dock, a lower window would leave the graph less than half of its height. */
const SHORT_WINDOW = 780;

let lastId = 0;

export function createSession(first: Place & Pick<SessionState, 'live' | 'report'> & Partial<SessionState>): Session {
  const { overview } = first.trace;
  // A lone batch of records has no events, and is all that there is to see.
  const dock = overview.snapshots === 1 && first.trace.withRole('recordSet').length > 0 ? 'records' : 'events';
  const isSized = useApp.getState().preferences.panels.dock !== undefined;
  const folded = dock === 'events' && globalThis.innerHeight < SHORT_WINDOW && !isSized;
  const store = createStore<SessionState>(() => ({
    query: first.listed,
    searched: null,
    playing: false,
    following: false,
    seeking: null,
    speed: 16,
    selection: null,
    tab: 'state',
    askedAt: first.cursor.time,
    causeIndex: 0,
    pointed: null,
    toggled: new Set(),
    camera: { to: 'beginning' },
    jumps: 0,
    panels: { trouble: 'incidents', tools: 'explorer', dock, enlarged: false, folded, sidebarHidden: false },
    slices: {},
    ...first,
  }));
  return { ...store, id: ++lastId, waiting: [], running: null, jumping: false };
}

/** Views keep the session that they were drawn for until they are gone, and never see the next one's state. */
export const SessionContext = createContext<Session | null>(null);

export function useSession<Value>(select: (state: SessionState) => Value): Value {
  return useStore(useContext(SessionContext)!, select);
}

/** For a selector that makes a new object or array each time. */
export function useShallowSession<Value>(select: (state: SessionState) => Value): Value {
  return useSession(useShallow(select));
}

export function currentSession(): Session {
  return useApp.getState().session!;
}

export function isOpen(session: Session): boolean {
  return useApp.getState().session === session;
}

export function sessionState(): SessionState {
  return currentSession().getState();
}

/** Views tidy up after their trace has closed, which then does nothing. */
export function updateSession(change: Partial<SessionState> | ((state: SessionState) => Partial<SessionState>)): void {
  useApp.getState().session?.setState(change);
}

// A frozen state could not take a slice when that is first read.
const { produce } = new Immer({ autoFreeze: false });

/** For a change deep in the state. One that changes nothing tells no view. */
export function editSession(edit: (draft: SessionState) => unknown): void {
  updateSession((state) => produce(state, (draft: SessionState) => void edit(draft)));
}

/** Never settles if the trace closes meanwhile, so that what awaits it cannot act on the next trace. */
export function whileOpen<Result>(work: Promise<Result> | Result): Promise<Result> {
  const session = currentSession();
  return Promise.resolve(work).finally(() => isOpen(session) || new Promise(() => {}));
}

/** A feature's own part of the session. It is made when first read, since features load after the first trace opens. */
export function slice<State extends object>(name: string, initial: (trace: Trace, cursor: Place['cursor']) => State) {
  const of = ({ slices, trace, cursor }: SessionState) => {
    slices[name] ??= initial(trace, cursor);
    return slices[name] as State;
  };
  // Hundreds of shapes read one slice, which most moves leave as it is.
  const storeIn = (session: Session) => ({
    getState: () => of(session.getState()),
    getInitialState: () => of(session.getInitialState()),
    subscribe: (listener: (state: State, before: State) => void) =>
      session.subscribe((state, before) => state.slices !== before.slices && listener(of(state), of(before))),
  });
  return {
    use<Value = State>(select = (state: State) => state as unknown as Value): Value {
      const session = useContext(SessionContext)!;
      return useStore(
        useMemo(() => storeIn(session), [session]),
        select,
      );
    },
    get: () => of(sessionState()),
    // Not an edit, since immer looks through all that is put into a draft, which for a layout takes longer than a step.
    set: (change: Partial<State>) =>
      updateSession((state) => ({ slices: { ...state.slices, [name]: { ...of(state), ...change } } })),
    edit: (edit: (draft: State) => unknown) => editSession((draft) => edit(of(draft))),
  };
}

/** Asking for a tab brings out the panel that holds it. */
export function setPanels(change: Partial<Panels>): void {
  const implied = {
    ...((change.dock || change.enlarged) && { folded: false }),
    ...(change.folded && { enlarged: false }),
    ...((change.tools || change.trouble) && { sidebarHidden: false }),
  };
  editSession(({ panels }) => Object.assign(panels, implied, change));
}

export function useTrace(): Trace {
  return useSession((state) => state.trace);
}

export function useHealth(entry: CatalogEntry): Health {
  return useSession(({ trace, scene }) => trace.health(entry, scene));
}

export function useRate(entity: EntityId): number | undefined {
  return useSession(({ flows }) => flows.rateOf(entity));
}

export function moveCamera(camera: CameraMove): void {
  updateSession({ camera });
}

export function toggle(entity: EntityId): void {
  updateSession(({ toggled }) => ({ toggled: toggled.symmetricDifference(new Set([entity])) }));
}

/** Props that outline an entity in the graph while the mouse is over an element. */
export function pointingAt(entity: EntityId) {
  return {
    onPointerEnter: () => updateSession({ pointed: entity }),
    onPointerLeave: () => updateSession({ pointed: null }),
  };
}
