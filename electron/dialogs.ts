import { dirname } from 'node:path';
import { type BrowserWindow, dialog, type OpenDialogOptions } from 'electron';
import type { DesktopBridge } from '../shared/api/desktop.ts';

export type Choice = Parameters<DesktopBridge['choose']>[0];

// Files and folders have a dialog each: Windows and Linux cannot offer both in one.
const DIALOGS: Record<Choice, OpenDialogOptions> = {
  trace: {
    title: 'Open a trace',
    properties: ['openFile'],
    filters: [
      { name: 'Headwater traces', extensions: ['hwtrace'] },
      { name: 'All files', extensions: ['*'] },
    ],
  },
  'capture-files': { title: 'Import captures', properties: ['openFile', 'multiSelections'] },
  'capture-folder': { title: 'Import a folder of captures', properties: ['openDirectory'] },
};

/** Electron would start every dialog in Downloads. */
let lastFolder: { defaultPath: string } | undefined;

export async function choose(window: BrowserWindow, what: Choice): Promise<string[]> {
  const { filePaths } = await dialog.showOpenDialog(window, { ...DIALOGS[what], ...lastFolder });
  if (filePaths[0]) lastFolder = { defaultPath: dirname(filePaths[0]) };
  return filePaths;
}
