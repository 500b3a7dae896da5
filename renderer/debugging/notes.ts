import type { Note } from '../../shared/model/recording.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { call } from '../api/client.ts';
import { cached, queryClient, useApi } from '../api/queries.ts';
import { clockTime } from '../format.ts';
import { type Dialog, remark, showDialog, showError } from '../state/app.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { atRest, goToTime } from '../state/navigation.ts';
import { selectAndReveal } from '../state/questions.ts';

export type Draft = Extract<Dialog, { name: 'note' }>['note'];

const NO_NOTES = { notes: [], refusal: null };

export function useNotes(): { notes: Note[]; refusal: string | null } {
  return useApi('notes', { trace: useTrace().path }).data ?? NO_NOTES;
}

const openTrace = () => ({ trace: useDebugger.getState().trace.path });
const listAgain = () => queryClient.invalidateQueries({ queryKey: ['notes'] });

export async function saveNote({ id, ...note }: Draft): Promise<void> {
  if (id === undefined) await call('addNote', { ...openTrace(), ...note });
  else await call('editNote', { ...openTrace(), id, text: note.text });
  await listAgain();
}

/** The trace forgets them at once, so they are kept here for as long as the page lasts. The last is restored first. */
const deleted: (Note & { trace: string })[] = [];

export async function deleteNote(id: number): Promise<void> {
  const note = await call('deleteNote', { ...openTrace(), id });
  deleted.push({ ...note, ...openTrace() });
  await listAgain();
  remark(
    `${note.kind === 'bookmark' ? 'Removed the bookmark' : 'Deleted the note'} at ${clockTime(note.time)}.`,
    restoreNote,
  );
}

export async function restoreNote(): Promise<void> {
  const index = deleted.findLastIndex(({ trace }) => trace === openTrace().trace);
  if (index < 0) return remark('No note has been deleted.');
  const [note] = deleted.splice(index, 1) as [(typeof deleted)[number]];
  await call('addNote', note).catch((error) => {
    deleted.push(note);
    throw error;
  });
  await listAgain();
  remark(`Restored the ${note.kind} at ${clockTime(note.time)}.`);
}

/** Refuses before anything is typed, where the trace can take no note. */
export async function writeNote(entity: EntityId | null): Promise<void> {
  await atRest();
  const { time } = useDebugger.getState().cursor;
  const { refusal } = await cached('notes', openTrace());
  if (refusal) showError(refusal);
  else showDialog({ name: 'note', note: { time, entity, text: '' } });
}

export async function toggleBookmark(): Promise<void> {
  await atRest();
  const { cursor, selection: entity } = useDebugger.getState();
  const { time } = cursor;
  const { notes } = await cached('notes', openTrace());
  const known = notes.find((note) => note.kind === 'bookmark' && note.time === time && note.entity === entity);
  if (known) return deleteNote(known.id);
  await saveNote({ time, entity, text: '' });
  remark(`Bookmarked ${clockTime(time)}.`);
}

/** Goes to a note or an alert. */
export function showMark(time: number, entity: EntityId | null | undefined): void {
  goToTime(time);
  if (entity && useDebugger.getState().trace.entry(entity)) selectAndReveal(entity, time);
}
