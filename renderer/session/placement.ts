import type { CatalogEntry, Scene } from '../../shared/model/scene.ts';
import { childId, ROOT } from '../../shared/model/snapshot.ts';
import { kindWithRole } from '../../shared/model/vocabulary.ts';
import { inNaturalOrder } from '../../shared/text/strings.ts';
import type { Trace } from './trace.ts';

export interface HostedNodes {
  /** Made up, and not in the catalog, for a host that only its nodes name. */
  host: CatalogEntry;
  nodes: CatalogEntry[];
}

/** The hosts of a scene by name, each with its nodes. */
export function placementIn(trace: Trace, scene: Scene): HostedNodes[] {
  const { kind, prefix } = kindWithRole(trace.vocabulary, 'host');
  const placed = new Map(
    trace
      .withRole('host')
      .flatMap((host): [string, HostedNodes][] => (scene[host.entity] ? [[host.key, { host, nodes: [] }]] : [])),
  );
  for (const node of trace.withRole('node')) {
    for (const key of trace.hostsOf(node, scene)) {
      if (!placed.has(key)) {
        const entity = childId(ROOT, prefix, key);
        placed.set(key, { host: { entity, kind, role: 'host', key, parent: ROOT, name: key, label: key }, nodes: [] });
      }
      placed.get(key)!.nodes.push(node);
    }
  }
  return [...placed.values()].sort((one, other) => inNaturalOrder(one.host.name, other.host.name));
}
