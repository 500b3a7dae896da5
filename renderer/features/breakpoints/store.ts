import type { Breakpoint, Watch } from '../../../shared/api/breakpoints.ts';
import type { TraceEvent } from '../../../shared/model/events.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { sessionState, setPanels, slice, useTrace } from '../../session/session.ts';
import { readStored, writeStored } from '../../ui/window-storage.ts';

export type ListedBreakpoint = Breakpoint & { enabled: boolean };

interface Tools {
  breakpoints: ListedBreakpoint[];
  watches: Watch[];
}

/** They come back when the trace is opened again in the same window. */
export const debugTools = slice(
  'tools',
  ({ path }): Tools => readStored(`tools ${path}`) ?? { breakpoints: [], watches: [] },
);

export function setTools(change: Partial<Tools>): void {
  debugTools.set(change);
  writeStored(`tools ${sessionState().trace.path}`, debugTools.get());
}

export function keyOfBreakpoint(point: Breakpoint): string {
  return `${point.on} ${point.on === 'entity' ? point.entity : point.on === 'event' ? point.kind : point.filter}`;
}

export function findBreakpoint(breakpoints: ListedBreakpoint[], wanted: Breakpoint): ListedBreakpoint | undefined {
  return breakpoints.find((each) => keyOfBreakpoint(each) === keyOfBreakpoint(wanted));
}

/** Adds it, or replaces the one that breaks on the same. */
export function setBreakpoint(point: ListedBreakpoint): void {
  const { breakpoints } = debugTools.get();
  const known = findBreakpoint(breakpoints, point);
  setTools({ breakpoints: known ? breakpoints.with(breakpoints.indexOf(known), point) : [...breakpoints, point] });
  setPanels({ tools: 'debug' });
}

export function toggleBreakpoint(point: Breakpoint): void {
  const { breakpoints } = debugTools.get();
  const known = findBreakpoint(breakpoints, point);
  if (known) setTools({ breakpoints: breakpoints.filter((each) => each !== known) });
  else setBreakpoint({ ...point, enabled: true });
}

/** `expression` is a field of the filter language, such as `rate(nTuplesProcessed)`, or a whole filter. */
export function addWatch(entity: EntityId, expression: string): void {
  const others = debugTools.get().watches.filter((watch) => watch.entity !== entity || watch.expression !== expression);
  setTools({ watches: [...others, { entity, expression }] });
  setPanels({ tools: 'debug' });
}

/** Whether a breakpoint on an entity or on a kind of event stops here. Only the server can tell that of a condition. */
export function useBreaksAt({ entity, kind }: TraceEvent): boolean {
  const trace = useTrace();
  return debugTools
    .use()
    .breakpoints.some(
      (point) =>
        point.enabled &&
        (point.on === 'entity'
          ? trace.lineage(entity).some((each) => each.entity === point.entity)
          : point.on === 'event' && point.kind === kind),
    );
}
