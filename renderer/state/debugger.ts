import { create } from 'zustand';
import type { EventQuery } from '../../shared/api/api.ts';
import type { Health } from '../../shared/model/health.ts';
import type { CatalogEntry } from '../../shared/model/scene.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import type { Place, Range } from './place.ts';
import type { Trace } from './trace.ts';

export type Tab = 'state' | 'metrics' | 'why' | 'impact';

/** A wish for the graph's view, which clears it once done. Stepping never makes one. */
export type CameraMove =
  | { to: 'everything' | 'beginning' | 'answer' }
  | { to: 'entity'; entity: EntityId }
  | { to: 'zoom'; factor: number }
  /** In pixels of the screen. */
  | { to: 'pan'; x: number; y: number };

export interface DebuggerState extends Place {
  trace: Trace;
  /** What the user asked to list. `listed` follows once the server has counted. */
  query: EventQuery;
  /** The share of events looked through, while it takes the server long to get there. */
  searched: number | null;
  playing: boolean;
  /** The cursor keeps to the newest snapshot of a recording. */
  following: boolean;
  /** Set while Continue looks for a hit, which it gives up once this is another object. */
  seeking: object | null;
  /** The stretch that the timeline is zoomed to. */
  timeView: Range | null;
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
}

/** Filled when a trace opens, before anything that reads it is shown. */
export const useDebugger = create<DebuggerState>(() => ({}) as DebuggerState);

export function initialState(trace: Trace, place: Place): DebuggerState {
  return {
    ...place,
    trace,
    query: place.listed,
    searched: null,
    playing: false,
    following: false,
    seeking: null,
    timeView: null,
    speed: 16,
    selection: null,
    tab: 'state',
    askedAt: place.cursor.time,
    causeIndex: 0,
    pointed: null,
    toggled: new Set(),
    camera: { to: 'beginning' },
  };
}

export function useTrace(): Trace {
  return useDebugger((state) => state.trace);
}

export function useHealth(entry: CatalogEntry): Health {
  return useDebugger(({ trace, scene }) => trace.health(entry, scene));
}

/** What an entity sends per second or, for one that only receives, takes in. */
export function rateIn({ flows }: Pick<Place, 'flows'>, entity: EntityId): number | undefined {
  return flows[entity]?.rateOut ?? flows[entity]?.rateIn;
}

export function useRate(entity: EntityId): number | undefined {
  return useDebugger((state) => rateIn(state, entity));
}

export function moveCamera(camera: CameraMove): void {
  useDebugger.setState({ camera });
}

export function toggle(entity: EntityId): void {
  useDebugger.setState(({ toggled }) => ({ toggled: toggled.symmetricDifference(new Set([entity])) }));
}

/** Props that outline an entity in the graph while the mouse is over an element. */
export function pointingAt(entity: EntityId) {
  return {
    onPointerEnter: () => useDebugger.setState({ pointed: entity }),
    onPointerLeave: () => useDebugger.setState({ pointed: null }),
  };
}
