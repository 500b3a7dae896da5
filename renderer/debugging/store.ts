import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { Breakpoint } from '../../shared/api/breakpoints.ts';
import type { Watch } from '../../shared/api/debugging.ts';
import type { TraceEvent } from '../../shared/model/events.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { usePanels } from '../state/panels.ts';

export type ListedBreakpoint = Breakpoint & { enabled: boolean };

interface Tools {
  breakpoints: ListedBreakpoint[];
  watches: Watch[];
}

const NO_TOOLS: Tools = { breakpoints: [], watches: [] };

/** By the trace's path. They last as long as the window, through reloads. */
const useAllTools = create(
  persist<Record<string, Tools>>(() => ({}), { name: 'tools', storage: createJSONStorage(() => sessionStorage) }),
);

export function useTools(): Tools {
  const path = useDebugger(({ trace }) => trace.path);
  return useAllTools((all) => all[path] ?? NO_TOOLS);
}

export function tools(): Tools {
  return useAllTools.getState()[useDebugger.getState().trace.path] ?? NO_TOOLS;
}

export function setTools(change: Partial<Tools>): void {
  useAllTools.setState({ [useDebugger.getState().trace.path]: { ...tools(), ...change } });
}

export function keyOfBreakpoint(point: Breakpoint): string {
  return `${point.on} ${point.on === 'entity' ? point.entity : point.on === 'event' ? point.kind : point.filter}`;
}

export function findBreakpoint(breakpoints: ListedBreakpoint[], wanted: Breakpoint): ListedBreakpoint | undefined {
  return breakpoints.find((each) => keyOfBreakpoint(each) === keyOfBreakpoint(wanted));
}

/** Adds it, or replaces the one that breaks on the same. */
export function setBreakpoint(point: ListedBreakpoint): void {
  const { breakpoints } = tools();
  const known = findBreakpoint(breakpoints, point);
  setTools({ breakpoints: known ? breakpoints.with(breakpoints.indexOf(known), point) : [...breakpoints, point] });
  usePanels.setState({ tools: 'debug' });
}

export function toggleBreakpoint(point: Breakpoint): void {
  const { breakpoints } = tools();
  const known = findBreakpoint(breakpoints, point);
  if (known) setTools({ breakpoints: breakpoints.filter((each) => each !== known) });
  else setBreakpoint({ ...point, enabled: true });
}

/** `expression` is a field of the filter language, such as `rate(nTuplesProcessed)`, or a whole filter. */
export function addWatch(entity: EntityId, expression: string): void {
  const others = tools().watches.filter((watch) => watch.entity !== entity || watch.expression !== expression);
  setTools({ watches: [...others, { entity, expression }] });
  usePanels.setState({ tools: 'debug' });
}

/** Whether a breakpoint on an entity or on a kind of event stops here. Only the server can tell that of a condition. */
export function useBreaksAt({ entity, kind }: TraceEvent): boolean {
  const trace = useTrace();
  return useTools().breakpoints.some(
    (point) =>
      point.enabled &&
      (point.on === 'entity'
        ? trace.lineage(entity).some((each) => each.entity === point.entity)
        : point.on === 'event' && point.kind === kind),
  );
}
