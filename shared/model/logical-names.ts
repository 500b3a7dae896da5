import type { CatalogEntry } from './scene.ts';
import type { EntityId } from './snapshot.ts';
import { hasPorts, type Vocabulary } from './vocabulary.ts';
import type { EntityState } from './world.ts';

/** What a match needs to know of one side. `states` has parents first. */
export interface Population {
  vocabulary: Vocabulary;
  states: EntityState[];
  entries: ReadonlyMap<EntityId, CatalogEntry>;
}

/**
 * Keys that two runs of the same applications share, although their ids differ. A step is known by its job alone, so
 * that it is found again when the steps are spread over the nodes in another way.
 */
export function keysByName(side: Population, other: Population): Map<EntityId, string> {
  const { fields } = side.vocabulary;
  const keys = new Map<EntityId, string>();
  const uses = new Map<string, number>();
  const give = (entity: EntityId, ...parts: (string | undefined)[]) => {
    const key = parts.join('\0');
    uses.set(key, (uses.get(key) ?? 0) + 1);
    keys.set(entity, `${key}\0${uses.get(key)}`);
  };
  const namesThere = new Set(
    other.states.flatMap(({ entity, attributes }) =>
      other.entries.get(entity)?.role === 'group' ? [attributes[fields.name]] : [],
    ),
  );

  const links: CatalogEntry[] = [];
  for (const { entity, kind, key, parent, attributes } of side.states) {
    const entry = side.entries.get(entity)!;
    const within = keys.get(parent ?? '');
    if (entry.role === 'root') give(entity, kind);
    else if (entry.role === 'group') {
      const [name, application] = [attributes[fields.name], attributes[fields.application]];
      // Jobs of one application pair up by name where they can, and else in order.
      const twins = [side, other].some((each) => countRunning(each, application) > 1);
      give(entity, kind, application ?? name ?? key, twins && namesThere.has(name) ? name : '');
    } else if (entry.role === 'node') give(entity, within, kind, entry.label);
    else if (entry.role === 'step' && hasPorts(side.vocabulary))
      give(entity, keys.get(side.entries.get(parent!)!.parent!), kind, key);
    else if (entry.link) links.push(entry);
    else give(entity, within ?? parent!, kind, key);
  }
  // Last, since a link may lead to a node that comes after it.
  for (const { entity, kind, link } of links) give(entity, keys.get(link!.from), kind, keys.get(link!.to ?? ''));
  return keys;
}

function countRunning({ states, vocabulary }: Population, application: string | undefined): number {
  return states[0]!.children.filter(({ attributes }) => attributes[vocabulary.fields.application] === application)
    .length;
}
