import { ExportDialog } from '../features/export/ExportDialog.tsx';
import { AttachDialog } from '../features/live/AttachDialog.tsx';
import { WaitingDialog } from '../features/live/WaitingDialog.tsx';
import { NoteDialog } from '../features/notes/NoteDialog.tsx';
import { closeDialog, useApp } from '../session/app.ts';
import { ConfirmDialog } from './ConfirmDialog.tsx';
import { KeySheet } from './KeySheet.tsx';
import { Palette } from './Palette.tsx';

/** The one that a command has asked for. */
export function Dialogs() {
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
