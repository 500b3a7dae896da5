import { UserError } from '../../shared/errors.ts';
import type { ControlAction } from '../../shared/model/recording.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type Role, roleOf } from '../../shared/model/vocabulary.ts';
import { addNote } from '../store/annotations.ts';
import type { LiveTrace } from '../store/live-trace.ts';
import type { Feed } from './feed.ts';

const ACTIONS: Record<ControlAction, { role: Role; verb: string }> = {
  'stop-node': { role: 'node', verb: 'stop' },
  'restart-node': { role: 'node', verb: 'restart' },
  'cancel-group': { role: 'group', verb: 'cancel' },
};

/** Acts on something that the newest capture shows. The note comes first, so that no action goes unrecorded. */
export async function control(
  feed: Feed,
  live: LiveTrace | undefined,
  action: ControlAction,
  entity: EntityId,
  signal: AbortSignal,
): Promise<void> {
  const { role, verb } = ACTIONS[action];
  if (!feed.control) throw new UserError(`Nothing can be controlled through ${feed.title}.`);
  const state = live?.world.get(entity);
  if (!live || !state || roleOf(live.trace.vocabulary, state.kind) !== role)
    throw new UserError(`The newest capture shows no ${entity} to ${verb}.`);

  const { db } = live.trace;
  const asked = `Asked to ${verb} ${live.analysis.catalog.nameOf(entity)}`;
  const { id } = addNote(db, { time: live.world.time, entity, kind: 'control', text: `${asked}.` });
  const failure = await feed.control(action, state.key, signal);
  db.prepare('UPDATE notes SET text = ? WHERE id = ?').run(
    failure ? `${asked}, which failed: ${failure.message}` : `${asked}: done.`,
    id,
  );
  if (failure) throw new UserError([failure.message, failure.remedy].filter(Boolean).join('\n'));
}
