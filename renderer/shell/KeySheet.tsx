import './palette.css';
import { closeDialog } from '../session/app.ts';
import { Button } from '../ui/inputs.tsx';
import { keyLabel } from '../ui/keys.ts';
import { Modal } from '../ui/Modal.tsx';
import { COMMAND_GROUPS } from './commands.ts';

export function KeySheet() {
  return (
    <Modal title="Keys" className="key-sheet" onCancel={closeDialog}>
      <div>
        {COMMAND_GROUPS.map(([group, commands]) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {commands
                .filter(({ keys }) => keys.length > 0)
                .map(({ title, keys }) => (
                  <div key={title}>
                    <dt>{title}</dt>
                    <dd>
                      {keys.map((key) => (
                        <kbd key={key}>{keyLabel(key)}</kbd>
                      ))}
                    </dd>
                  </div>
                ))}
            </dl>
          </section>
        ))}
      </div>
      <footer>
        <span className="muted spacer">In a list, ↑ and ↓ move. In a filter, Tab completes and Esc leaves.</span>
        <Button label="Close" onClick={closeDialog} />
      </footer>
    </Modal>
  );
}
