import { useLayoutEffect } from 'react';
import { ExportDialog } from '../features/export/ExportDialog.tsx';
import { AttachDialog } from '../features/live/AttachDialog.tsx';
import { WaitingDialog } from '../features/live/WaitingDialog.tsx';
import { NoteDialog } from '../features/notes/NoteDialog.tsx';
import { StartPage } from '../features/start/StartPage.tsx';
import { closeDialog, useApp } from '../session/app.ts';
import { SessionContext } from '../session/session.ts';
import { ConfirmDialog } from './ConfirmDialog.tsx';
import { LostServer, Refused } from './ConnectionTrouble.tsx';
import { Crashed } from './Crashed.tsx';
import { Debugger } from './Debugger.tsx';
import { DropTarget } from './DropTarget.tsx';
import { KeySheet } from './KeySheet.tsx';
import { OpeningDialog } from './OpeningDialog.tsx';
import { Palette } from './Palette.tsx';
import { ErrorToast, RemarkToast } from './Toasts.tsx';

export function App() {
  const session = useApp((app) => app.session);
  const starting = useApp((app) => app.starting);
  const theme = useApp((app) => app.preferences.theme);
  const connection = useApp((app) => app.connection);

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  if (connection === 'refused') return <Refused />;
  return (
    <div className="app">
      {connection === 'lost' && <LostServer />}
      {!session && !starting && <StartPage />}
      <SessionContext value={session}>
        {session && (
          <Crashed key={session.id}>
            <Debugger />
          </Crashed>
        )}
        <Dialogs />
      </SessionContext>
      <OpeningDialog />
      <DropTarget />
      <RemarkToast />
      <ErrorToast />
    </div>
  );
}

/** The one that a command has asked for. */
function Dialogs() {
  const dialog = useApp((app) => app.dialog);
  switch (dialog?.name) {
    case 'attach':
      return <AttachDialog />;
    case 'waiting':
      return <WaitingDialog trace={dialog.trace} />;
    case 'confirm':
      return <ConfirmDialog question={dialog} />;
    case 'note':
      return <NoteDialog note={dialog.note} />;
    case 'palette':
      return <Palette />;
    case 'keys':
      return <KeySheet />;
    case 'export':
      return <ExportDialog onClose={closeDialog} />;
    default:
      return null;
  }
}
