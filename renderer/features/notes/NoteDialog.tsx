import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { MAX_NOTE_LENGTH } from '../../../shared/api/api.ts';
import { formatCount } from '../../../shared/text/numbers.ts';
import { closeDialog, remark } from '../../session/app.ts';
import { setPanels, useTrace } from '../../session/session.ts';
import { dateAndTime, zoneLabel } from '../../session/times.ts';
import { Button } from '../../ui/inputs.tsx';
import { onKeys } from '../../ui/keys.ts';
import { Failure, Modal } from '../../ui/Modal.tsx';
import { readStored, writeStored } from '../../ui/window-storage.ts';
import { deleteNote, type NoteDraft, saveNote } from './notes.ts';

/** It stays open when saving fails, and Esc keeps the draft, so that nothing typed is lost. */
export function NoteDialog({ note }: { note: NoteDraft }) {
  const { id, time, entity } = note;
  const trace = useTrace();
  const name = trace.at(time).entry(entity)?.name;
  const key = `draft ${id ?? 'new'} ${trace.path}`;
  const [text, showText] = useState(() => readStored<string>(key) ?? note.text);
  const [isResumed] = useState(text !== note.text);
  const setText = (draft: string) => {
    writeStored(key, draft);
    showText(draft);
  };
  const discard = () => {
    writeStored(key, undefined);
    closeDialog();
  };
  const leave = () => {
    closeDialog();
    if (text !== note.text) remark(`The draft is kept: ${id === undefined ? 'press A' : 'edit the note'} to go on.`);
  };
  const { mutate, isPending, error } = useMutation({
    mutationFn: (change: () => Promise<void>) => change(),
    onSuccess() {
      discard();
      setPanels({ tools: 'notes' });
    },
  });
  const excess = text.trim().length - MAX_NOTE_LENGTH;
  const save = () => isPending || excess > 0 || mutate(() => saveNote({ ...note, text }));
  return (
    <Modal title={name ? `Note on ${name}` : 'Note'} className="narrow" onCancel={leave}>
      <div className="modal-body">
        <p className="muted">
          At {dateAndTime(time)} {zoneLabel(time)}. Enter saves it in the trace; Shift+Enter starts a line.
        </p>
        <textarea
          className="field"
          aria-label="Note"
          aria-invalid={excess > 0}
          value={text}
          onFocus={({ target }) =>
            isResumed && target.selectionEnd === 0 && target.setSelectionRange(text.length, text.length)
          }
          onChange={({ target }) => setText(target.value)}
          onKeyDown={onKeys({ Enter: save })}
        />
        {isResumed && <p className="muted">This is the draft that you left.</p>}
        {excess > 0 && (
          <p className="inked" role="alert" data-level="error">
            A note holds up to {formatCount(MAX_NOTE_LENGTH)} characters. This one has {formatCount(excess)} more.
          </p>
        )}
        {error && <Failure message={error.message} />}
      </div>
      <footer>
        {id !== undefined && <Button label="Delete" onClick={() => mutate(() => deleteNote(id))} />}
        <span className="spacer" />
        <Button label={text === note.text ? 'Cancel' : 'Discard'} onClick={discard} />
        <Button label="Save" className="button primary" aria-disabled={excess > 0} onClick={save} />
      </footer>
    </Modal>
  );
}
