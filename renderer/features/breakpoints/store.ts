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

export function editTools(edit: (draft: Tools) => unknown): void {
  debugTools.edit(edit);
  writeStored(`tools ${sessionState().trace.path}`, debugTools.get());
}

export function keyOfBreakpoint(point: Breakpoint): string {
  return `${point.on} ${point.on === 'entity' ? point.entity : point.on === 'event' ? point.kind : point.filter}`;
}

/** Of the one that breaks on the same, or -1. */
export function indexOfBreakpoint({ breakpoints }: Tools, wanted: Breakpoint): number {
  return breakpoints.findIndex((each) => keyOfBreakpoint(each) === keyOfBreakpoint(wanted));
}

/** Adds it, or replaces the one that breaks on the same. */
export function setBreakpoint(point: ListedBreakpoint): void {
  const index = indexOfBreakpoint(debugTools.get(), point);
  editTools(({ breakpoints }) => (index < 0 ? breakpoints.push(point) : breakpoints.splice(index, 1, point)));
  setPanels({ tools: 'debug' });
}

export function toggleBreakpoint(point: Breakpoint): void {
  const index = indexOfBreakpoint(debugTools.get(), point);
  if (index < 0) setBreakpoint({ ...point, enabled: true });
  else editTools(({ breakpoints }) => breakpoints.splice(index, 1));
}

/** `expression` is a field of the filter language, such as `rate(nTuplesProcessed)`, or a whole filter. */
export function addWatch(entity: EntityId, expression: string): void {
  editTools((tools) => {
    tools.watches = tools.watches.filter((watch) => watch.entity !== entity || watch.expression !== expression);
    tools.watches.push({ entity, expression });
  });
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
