import type { ApiReply, ApiRequest } from '../../shared/api/api.ts';
import { overlaid } from '../../shared/model/replay.ts';
import type { Scene } from '../../shared/model/scene.ts';
import { call } from './client.ts';

let last: { id: string; scene: Scene } | undefined;

/** Asks only for what differs from the scene that came last. All else keeps its identity, and so is not drawn again. */
export async function fetchMoment({ trace, time }: ApiRequest<'moment'>): Promise<ApiReply<'moment'>> {
  const base = last;
  const moment = await call('moment', { trace, time, base: base?.id });
  const gone = moment.gone && Object.fromEntries(moment.gone.map((entity) => [entity, undefined]));
  const scene = base && gone ? overlaid(base.scene, { ...moment.scene, ...gone }) : moment.scene;
  last = { id: moment.sceneId, scene };
  return { ...moment, scene, gone: null };
}
