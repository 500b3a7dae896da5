import { useEffect } from 'react';
import type { Cursor } from '../../../shared/api/breakpoints.ts';
import type { RootCause } from '../../../shared/api/status.ts';
import { type Health, worse } from '../../../shared/model/health.ts';
import type { Named } from '../../../shared/model/incidents.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { useTraceQuery } from '../../session/queries.ts';
import { type SessionState, slice, useSession } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';

export const knownCauses = slice('root causes', () => ({ causes: [] as RootCause[] }));

/** Keeps them known. Something that is always on screen calls it. */
export function useRootCauses(): void {
  const { data: causes } = useTraceQuery('rootCauses', {});
  useEffect(() => causes && knownCauses.set({ causes }), [causes]);
}

/** Worked out once for each cursor, since every shape asks. */
const active = new WeakMap<Cursor, { trace: Trace; known: RootCause[]; causes: Map<EntityId, RootCause> }>();

/** By the root, and by what stands for that in the graph. */
export function causesIn({ trace, cursor }: SessionState): Map<EntityId, RootCause> {
  const [kept, known] = [active.get(cursor), knownCauses.get().causes];
  if (kept?.trace === trace && kept.known === known) return kept.causes;
  const now = known.filter(({ spans }) =>
    spans.some(({ start, end }) => start <= cursor.time && cursor.time < (end ?? Infinity)),
  );
  const shownBy = (cause: RootCause) =>
    [cause.entity, trace.drawnAs(cause.entity) ?? cause.entity].map((entity) => [entity, cause] as const);
  const causes = new Map(now.flatMap(shownBy));
  active.set(cursor, { trace, known, causes });
  return causes;
}

const raised = new WeakMap<Health, WeakMap<RootCause, Health>>();

/**
 * Its health, but never calmer than the victims of what it causes. A system may call a lost host running, and a
 * bottleneck is itself under no pressure. It is the same object for as long as both stay the same.
 */
export function shownHealth(state: SessionState, entry: CatalogEntry): Health {
  const own = state.trace.health(entry, state.scene);
  const cause = causesIn(state).get(entry.entity);
  // Between the events of one snapshot, its own may be yet to come.
  const isPending = state.scene[entry.entity] !== state.settled[entry.entity] && state.event !== null;
  if (!cause || worse(own.level, cause.level) === own.level) return own;
  if (isPending && state.trace.health(entry, state.settled).level !== own.level) return own;
  const known = raised.get(own) ?? raised.set(own, new WeakMap()).get(own)!;
  if (!known.has(cause)) {
    // The graph draws what is absent as an outline, which it should stay.
    const isGone = own.sign === 'absent' && state.trace.drawnAs(entry.entity) === undefined;
    const sign = isGone ? 'broken' : own.sign === 'up' ? 'degraded' : own.sign;
    known.set(cause, { level: cause.level, sign, label: own.level === 'ok' ? cause.headline : own.label });
  }
  return known.get(cause)!;
}

export function useShownHealth(entry: CatalogEntry): Health {
  return useSession((state) => shownHealth(state, entry));
}

/** Of the group that holds a root, to go beside its headline. */
export function groupNameOf(trace: Trace, { entity }: Named): string | undefined {
  return trace.enclosing(trace.entry(entity)?.parent ?? null, 'group')?.label;
}
