import type { Note } from '../../../shared/model/recording.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { call } from '../../api/client.ts';
import { cached, queryClient } from '../../api/queries.ts';
import { type Dialog, remark, showDialog, showError } from '../../session/app.ts';
import type { Command } from '../../session/commands.ts';
import { atRest } from '../../session/navigation.ts';
import { useTraceQuery } from '../../session/queries.ts';
import { sessionState, whileOpen } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { showPanels } from '../../widgets/panels.ts';

export type NoteDraft = Extract<Dialog, { name: 'note' }>['note'];

const NO_NOTES = { notes: [], refusal: null };

export function useNotes(): { notes: Note[]; refusal: string | null } {
  return useTraceQuery('notes', {}).data ?? NO_NOTES;
}

const openTrace = () => ({ trace: sessionState().trace.path });
const listAgain = () => queryClient.invalidateQueries({ queryKey: ['notes'] });

export async function saveNote({ id, ...note }: NoteDraft): Promise<void> {
  if (id === undefined) await call('addNote', { ...openTrace(), ...note });
  else await call('editNote', { ...openTrace(), id, text: note.text });
  await listAgain();
}

/** The trace forgets them at once, so they are kept here for as long as the page lasts. The last is restored first. */
const deleted: (Note & { trace: string })[] = [];

export async function deleteNote(id: number): Promise<void> {
  const { trace } = openTrace();
  const note = await call('deleteNote', { trace, id });
  deleted.push({ ...note, trace });
  await listAgain();
  remark(`${note.kind === 'bookmark' ? 'Removed the bookmark' : 'Deleted the note'} at ${clockTime(note.time)}.`, () =>
    restoreNote(trace),
  );
}

async function restoreNote(path: string): Promise<void> {
  const index = deleted.findLastIndex(({ trace }) => trace === path);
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
  const { time } = sessionState().cursor;
  const { refusal } = await whileOpen(cached('notes', openTrace()));
  if (refusal) showError(refusal);
  else showDialog({ name: 'note', note: { time, entity, text: '' } });
}

async function toggleBookmark(): Promise<void> {
  await atRest();
  const { cursor, selection: entity } = sessionState();
  const { time } = cursor;
  const { notes } = await whileOpen(cached('notes', openTrace()));
  const known = notes.find((note) => note.kind === 'bookmark' && note.time === time && note.entity === entity);
  if (known) return deleteNote(known.id);
  await saveNote({ time, entity, text: '' });
  remark(`Bookmarked ${clockTime(time)}.`);
}

export const NOTE_COMMANDS = {
  note: { title: 'Add a note', keys: ['A'], run: () => writeNote(sessionState().selection) },
  bookmark: { title: 'Bookmark', keys: ['Shift+A'], run: toggleBookmark },
  restoreNote: { title: 'Restore the deleted note', keys: ['Mod+Z'], run: () => restoreNote(openTrace().trace) },
  notes: { title: 'Notes', keys: ['9'], run: () => showPanels({ tools: 'notes' }, 'first-note') },
} satisfies Record<string, Command>;
