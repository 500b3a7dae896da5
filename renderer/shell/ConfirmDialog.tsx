import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { closeDialog, type Dialog, showError, useApp } from '../session/app.ts';
import { Button } from '../ui/inputs.tsx';
import { Failure, Modal } from '../ui/Modal.tsx';

/** The focus starts on the way out, so that a stray Enter does nothing. One dialog acts once, however it is clicked. */
export function ConfirmDialog({ question }: { question: Extract<Dialog, { name: 'confirm' }> }) {
  const { title, consequence, verb, act } = question;
  const [confirmation] = useState(() => crypto.randomUUID());
  const stillOpen = () => useApp.getState().dialog === question;
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => act(confirmation),
    onSuccess: () => stillOpen() && closeDialog(),
    onError: (failure) => !stillOpen() && showError(failure),
  });
  return (
    <Modal title={title} className="narrow" onCancel={closeDialog}>
      <div className="modal-body">
        <p>{consequence}</p>
        {isPending && <p className="muted">It is under way. Closing this does not call it off.</p>}
        {isPending && <progress aria-label="Waiting for an answer" />}
        {error && <Failure message={error.message} />}
      </div>
      <footer>
        <Button label={isPending || error ? 'Close' : 'Leave it as it is'} onClick={closeDialog} />
        <Button label={verb} className="button danger" disabled={isPending || !!error} onClick={() => mutate()} />
      </footer>
    </Modal>
  );
}
