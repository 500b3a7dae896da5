import { useEffect } from 'react';
import { closeDialog, showError, useApp } from '../../session/app.ts';
import { openPaths } from '../../session/opening.ts';
import { Button } from '../../ui/inputs.tsx';
import { Failure, Modal } from '../../ui/Modal.tsx';
import { detach } from './attaching.ts';

/** Stands in for a recording's trace until its first capture has made one. */
export function WaitingDialog({ trace }: { trace: string }) {
  const attached = useApp(({ recordings }) => recordings.find((each) => each.trace === trace));
  const state = attached?.state ?? 'ended';
  useEffect(() => {
    if (state !== 'recording') return;
    closeDialog();
    void openPaths([trace]);
  }, [state, trace]);

  const ended = state === 'ended';
  return (
    <Modal
      title={ended ? 'The recording ended' : 'Waiting for the first capture…'}
      className="narrow"
      onCancel={closeDialog}
    >
      <div className="modal-body">
        <p className="muted">
          {attached?.title}
          {!ended && attached?.failure && '. It keeps trying.'}
        </p>
        {attached?.failure ? <Failure {...attached.failure} /> : !ended && <progress aria-label="Waiting" />}
        {attached?.warning && <Failure message={attached.warning} />}
      </div>
      <footer>
        <Button label={ended ? 'Close' : 'Wait in the background'} onClick={closeDialog} />
        {!ended && <Button label="Stop recording" onClick={() => detach(trace).then(closeDialog, showError)} />}
      </footer>
    </Modal>
  );
}
