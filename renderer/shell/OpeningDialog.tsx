import { type Progress, useApp } from '../session/app.ts';
import { exact } from '../ui/format.ts';
import { Button } from '../ui/inputs.tsx';
import { Modal } from '../ui/Modal.tsx';
import { useHasStayed } from '../ui/useSettled.ts';

const TITLES: Record<Progress['phase'], string> = {
  opening: 'Opening',
  uploading: 'Uploading files',
  reading: 'Reading captures',
  storing: 'Storing snapshots',
  analysing: 'Looking for incidents',
};

export function OpeningDialog() {
  const opening = useApp((app) => app.opening);
  // A trace that the address names is mostly open by then, and a modal dialog would only put it off.
  const isDue = useHasStayed();
  if (!opening || !isDue) return null;
  const { phase, done, total } = opening.progress;
  return (
    <Modal title={`${TITLES[phase]}…`} className="opening" onCancel={opening.cancel}>
      <progress aria-label={TITLES[phase]} value={total ? done : undefined} max={total ?? undefined} />
      <footer>
        <span className="muted number spacer">
          {total ? `${Math.floor((100 * done) / total)}%` : done > 0 && exact(done)}
        </span>
        <Button label="Cancel" onClick={opening.cancel} />
      </footer>
    </Modal>
  );
}
