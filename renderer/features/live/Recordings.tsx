import { CircleDot, OctagonAlert } from 'lucide-react';
import { capitalised } from '../../../shared/text/strings.ts';
import { useApp } from '../../session/app.ts';
import { Button } from '../../ui/inputs.tsx';
import { Item, Shelf } from '../../ui/Shelf.tsx';
import { confirmStop, showRecording } from './attaching.ts';

/** Those that run, and those that a failure has ended. */
export function Recordings() {
  const shown = useApp((app) => app.recordings).filter(({ state, failure }) => state !== 'ended' || failure);
  if (shown.length === 0) return null;
  return (
    <div>
      <Shelf title="Recordings">
        {shown.map((attached) => {
          const { trace, title, state, failure, warning } = attached;
          return (
            <Item
              key={trace}
              icon={failure ? OctagonAlert : CircleDot}
              title={capitalised(title)}
              detail={failure?.message ?? warning ?? trace}
              onClick={() => showRecording(attached)}
              action={
                state !== 'ended' && (
                  <Button
                    label="Stop…"
                    className="button shelf-action"
                    aria-label={`Stop recording ${title}`}
                    onClick={() => confirmStop(attached)}
                  />
                )
              }
            >
              <span className="tag" data-level={failure ? 'error' : 'ok'}>
                {failure && state !== 'ended' ? 'failing' : state}
              </span>
            </Item>
          );
        })}
      </Shelf>
    </div>
  );
}
