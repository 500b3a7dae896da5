import type { ApiReply } from '../../../shared/api/api.ts';
import { own, roleOf } from '../../../shared/model/vocabulary.ts';
import { World } from '../../../shared/model/world.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { duration } from '../../../shared/text/time.ts';
import type { Feed } from '../../sources/feed.ts';
import { describeIdentity } from '../../sources/registry/identity.ts';
import { sourceNamed } from '../../sources/registry/sources.ts';

/** A folder may hold weeks of captures. */
const ENOUGH_CAPTURES = 2;

/** Polls once, stores nothing, and says what came. */
export async function testFeed(feed: Feed, signal: AbortSignal): Promise<ApiReply<'testConnection'>> {
  const began = performance.now();
  let failure: ApiReply<'testConnection'>['failure'] = null;
  let [world, captures, system] = [new World(), 0, ''];
  for await (const arrival of feed.poll(signal)) {
    if ('failure' in arrival) failure = arrival.failure;
    else [world, system] = [world.after(arrival.snapshot), arrival.system];
    if (++captures >= ENOUGH_CAPTURES && !feed.asks) break;
  }
  if (world.parts.size === 0) return { summary: failure ? null : 'There is no capture yet.', failure };
  const { vocabulary } = sourceNamed(system);
  const counts = [...Map.groupBy(world.root.subtree(), ({ kind }) => kind)]
    .filter(([kind]) => ['host', 'group', 'node'].includes(roleOf(vocabulary, kind) ?? ''))
    .map(([kind, all]) => counted(all.length, own(vocabulary.kinds, kind)!.noun));
  const took = feed.asks ? `, in ${duration(performance.now() - began)}` : '';
  return {
    summary: `Saw ${describeIdentity({ system, instance: world.root.key })} with ${counts.join(', ') || 'nothing running'}${took}.`,
    failure,
  };
}
