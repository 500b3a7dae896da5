import { LRUCache } from 'lru-cache';
import { sameAttributes, seriesInfo } from '../../../shared/model/builder.ts';
import {
  type Attributes,
  childId,
  type EntityInfo,
  type Layout,
  type Scope,
  type Snapshot,
} from '../../../shared/model/snapshot.ts';
import { commonLength } from '../../../shared/text/lists.ts';
import { isSecretName, MASK, redact } from '../../../shared/text/redact.ts';

const TEXTS_REMEMBERED = 50_000;

/**
 * Masks the credentials in every name and text of a snapshot. All that is imported or recorded passes through one, so a
 * source masks only what takes knowledge of its system, or what it is about to cut short.
 */
export class Redactor {
  /** By layout, the tables of the last snapshot that had it, and what became of both. */
  readonly #last = new WeakMap<Layout, Pick<Snapshot, 'layout' | 'attributes'> & { given: Snapshot['attributes'] }>();
  readonly #tables = new WeakMap<Attributes, Attributes>();
  /** Most texts are in every capture, thousands of times. */
  readonly #harmless = new LRUCache<string, true>({ max: TEXTS_REMEMBERED });
  /** The last that held nothing to mask. The next mostly begins as it does. */
  #harmlessLayout: Layout = { entities: [], series: [] };

  clean(snapshot: Snapshot): Snapshot {
    const last = this.#last.get(snapshot.layout);
    const layout = last?.layout ?? this.#cleanLayout(snapshot.layout);
    const attributes = snapshot.attributes.map(
      (table, index) => table && (table === last?.given[index] ? last.attributes[index] : this.#cleanTable(table)),
    );
    this.#last.set(snapshot.layout, { layout, attributes, given: snapshot.attributes });
    const scope = layout.entities === snapshot.layout.entities ? snapshot.scope : renamed(snapshot, layout);
    return { ...snapshot, scope, layout, attributes };
  }

  #cleanLayout(layout: Layout): Layout {
    const entities = this.#cleanEntities(layout.entities);
    const series = layout.series.map((info, index) => {
      if (info === this.#harmlessLayout.series[index]) return info;
      const [name, details] = [this.#cleanName(info.name), info.details && this.#cleanTable(info.details)];
      return name === info.name && details === info.details
        ? info
        : seriesInfo(info.owner, name, details, info.isAttribute);
    });
    const isSame = entities === layout.entities && series.every((info, index) => info === layout.series[index]);
    if (isSame) this.#harmlessLayout = layout;
    return isSame ? layout : { entities, series };
  }

  #cleanEntities(given: EntityInfo[]): EntityInfo[] {
    const known = commonLength(given, this.#harmlessLayout.entities);
    if (given.slice(known).every(({ key }) => this.#cleanName(key) === key)) return given;
    const entities: EntityInfo[] = [];
    const uses = new Map<string, number>();
    for (const info of given) {
      const key = this.#cleanName(info.key);
      const prefix = info.entity.split('/').at(-1)!.split(':')[0]!;
      const id = info.parent < 0 ? info.entity : childId(entities[info.parent]!.entity, prefix, key);
      uses.set(id, (uses.get(id) ?? 0) + 1);
      entities.push({ ...info, key, entity: uses.get(id) === 1 ? id : `${id}%~${uses.get(id)}` });
    }
    return entities;
  }

  #cleanName(name: string): string {
    if (this.#harmless.has(name)) return name;
    const clean = redact(name);
    if (clean === name) this.#harmless.set(name, true);
    return clean;
  }

  #cleanTable(table: Attributes): Attributes {
    let clean = this.#tables.get(table);
    if (!clean) {
      const masked = Object.entries(table).map(([name, text]) => [name, isSecretName(name) ? MASK : redact(text)]);
      clean = Object.fromEntries(masked) as Attributes;
      if (sameAttributes(clean, table)) clean = table;
      this.#tables.set(table, clean);
    }
    return clean;
  }
}

/** Its scope, with the names that its entities have in `clean`. */
function renamed({ scope, layout }: Snapshot, clean: Layout): Scope {
  if (!scope.unread) return scope;
  const names = new Map(layout.entities.map(({ entity }, index) => [entity, clean.entities[index]!.entity]));
  const rename = (entity: string) => names.get(entity) ?? entity;
  const unread = Object.fromEntries(Object.entries(scope.unread).map(([entity, what]) => [rename(entity), what]));
  return { ...scope, unread, read: scope.read?.map(rename) };
}
