import type { ControlAction } from '../../shared/model/recording.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { type Control, own } from '../../shared/model/vocabulary.ts';
import { UserError } from '../../shared/text/errors.ts';
import type { Millis } from '../../shared/text/time.ts';
import type { LiveTrace } from '../index/live-trace.ts';
import type { Feed } from '../sources/feed.ts';
import { addNote, completeControlNote } from '../store/notes.ts';

/** Acts on something that the newest capture shows. The note comes first, so that no action goes unrecorded. */
export async function control(
  feed: Feed,
  live: LiveTrace | undefined,
  action: ControlAction,
  entity: EntityId,
  time: Millis,
  signal: AbortSignal,
): Promise<Control> {
  if (!feed.control) throw new UserError(`Nothing can be controlled through ${feed.title}.`);
  if (!live) throw new UserError('Nothing has been captured yet.');
  const { title, controls } = live.trace.vocabulary;
  const meaning = own(controls, action);
  if (!meaning) throw new UserError(`${title} has no action "${action}".`);
  const { kind, verb } = meaning;
  const state = live.world.get(entity);
  if (state?.kind !== kind) throw new UserError(`The newest capture shows no ${entity} to ${verb}.`);

  const { db } = live.trace;
  const asked = `Asked to ${verb} ${live.analysis.catalog.nameOf(entity)}`;
  const { id } = addNote(db, { time, entity, kind: 'control', text: `${asked}.` });
  const failure = await feed.control(action, state.key, signal, live.world.get(state.parent!)!.key).catch((error) => {
    if (!signal.aborted) throw error;
    return { message: 'The recording stopped before the system answered.', remedy: 'It may still be carried out.' };
  });
  completeControlNote(db, id, failure ? `${asked}, which failed: ${failure.message}` : `${asked}: done.`);
  if (failure) throw new UserError([failure.message, failure.remedy].filter(Boolean).join('\n'));
  return meaning;
}
