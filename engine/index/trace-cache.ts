import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Trace } from './trace.ts';

/**
 * Keeps what `make` gives for a trace until the trace changes. `make` then gets the outdated value, to carry over
 * what still holds.
 */
export function untilChanged<Value>(make: (trace: Trace, outdated?: Value) => Value): (trace: Trace) => Value {
  const kept = new WeakMap<Trace, { version: string; value: Value }>();
  return (trace) => {
    const version = trace.version();
    const known = kept.get(trace);
    if (known?.version === version) return known.value;
    const value = make(trace, known?.value);
    kept.set(trace, { version, value });
    return value;
  };
}

/** The entities and all that was ever under them. */
export function subtreeOf(trace: Trace, ...tops: EntityId[]): Set<EntityId> {
  const subtree = new Set(tops);
  for (const parent of subtree) for (const { entity } of trace.children(parent)) subtree.add(entity);
  return subtree;
}
