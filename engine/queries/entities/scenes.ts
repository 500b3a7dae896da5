import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { sameAttributes } from '../../../shared/model/builder.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { Condition } from '../../../shared/model/events.ts';
import { type Flow, packFlows } from '../../../shared/model/flows.ts';
import type { Scene } from '../../../shared/model/scene.ts';
import type { Attributes, EntityId } from '../../../shared/model/snapshot.ts';
import { commonLength } from '../../../shared/text/lists.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { conditionsDuring, holdingAt } from '../../index/readers/conditions.ts';
import type { Trace } from '../../index/trace.ts';
import { untilChanged } from '../../index/trace-cache.ts';

/** What a page was told, without the world behind it, which is many times the size. */
interface SentScene {
  entities: EntityId[];
  attributes: Attributes[];
  conditions: Map<EntityId, Condition[]>;
  flowing: EntityId[];
}

/** They outlast changes to the trace, since they are what a page holds, whether or not it is still so. */
const sentOf = untilChanged(
  (_, outdated?: LRUCache<string, SentScene>) => outdated ?? new LRUCache<string, SentScene>({ max: 4 }),
);

/** The scene that `states` make with its flows, or only how it differs from an earlier one, if that is still known. */
export function sceneSince(trace: Trace, states: EntityState[], flows: Map<EntityId, Flow>, time: Millis, base = '') {
  const sent = sentOf(trace);
  const known = sent.get(base);
  const spans = Map.groupBy(conditionsDuring(trace, time, time), ({ entity }) => entity);
  const now: SentScene = {
    entities: states.map(({ entity }) => entity),
    attributes: states.map(({ attributes }) => attributes),
    conditions: new Map(spans.entries().map(([entity, own]) => [entity, holdingAt(own, time)])),
    flowing: [...flows.keys()],
  };
  const sceneId = randomUUID();
  sent.set(sceneId, now);
  const { scene, gone } = difference(
    known ?? { entities: [], attributes: [], conditions: new Map(), flowing: [] },
    now,
  );
  return { scene, sceneId, gone: known ? gone : null, flows: packFlows(flows, known?.flowing) };
}

function difference(before: SentScene, after: SentScene): { scene: Scene; gone: EntityId[] } {
  // Both mostly list the same entities, so only those from the first that differs are looked up by name.
  const alike = commonLength(before.entities, after.entities);
  const unmatched = new Map(
    before.entities.slice(alike).map((entity, index) => [entity, before.attributes[alike + index]]),
  );

  const scene: Scene = {};
  after.entities.forEach((entity, index) => {
    const [attributes, conditions] = [after.attributes[index]!, after.conditions.get(entity)];
    const earlier = index < alike ? before.attributes[index] : unmatched.get(entity);
    if (index >= alike) unmatched.delete(entity);
    if (!sameAttributes(earlier, attributes) || conditions?.join() !== before.conditions.get(entity)?.join())
      scene[entity] = { attributes, conditions: conditions ?? [] };
  });
  return { scene, gone: [...unmatched.keys()] };
}
