import type { DesktopCommand } from '../../shared/api/desktop.ts';
import { desktop } from '../api/desktop.ts';
import { COMMANDS, commandGroups, isAvailable, isDebugging, perform } from './commands.ts';
import { step } from './navigation.ts';
import { openPaths } from './opening.ts';

export function listenForCommands(): void {
  addEventListener('keydown', onKey);
  desktop?.onCommand(onDesktopCommand);
}

const inDialog = () => document.querySelector('dialog[open]') !== null;

function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || inDialog() || target.closest('[role=menu]')) return;
  const key = keyName(event);
  if (target.matches('textarea, input:not([type=checkbox])') && (!key.startsWith('Mod+') || key === 'Mod+Z')) {
    if (key === 'Escape') target.blur();
    return;
  }
  if (key === 'Space' && target.matches('button, summary, input, select')) return;
  const command = commandGroups()
    .flatMap(([, commands]) => commands)
    .find((each) => each.keys.includes(key) && isAvailable(each));
  if (!command) return;
  event.preventDefault();
  perform(command);
}

function keyName({ key, shiftKey, ctrlKey, metaKey, altKey }: KeyboardEvent): string {
  // Which symbols need Shift, Option or AltGr (Ctrl with Alt) depends on the keyboard's layout.
  const held = (ctrlKey && !altKey) || metaKey ? 'Mod+' : '';
  if (key === ' ') return `${held}Space`;
  if (!/^[a-z]/i.test(key)) return held + (altKey && /\d/.test(key) ? 'Alt+' : '') + key;
  return `${held}${altKey ? 'Alt+' : ''}${shiftKey ? 'Shift+' : ''}${key.length === 1 ? key.toUpperCase() : key}`;
}

function onDesktopCommand(command: DesktopCommand): void {
  if (command.type === 'open') void openPaths(command.paths);
  else if (command.type === 'step') void (isDebugging() && step(command.by, command.direction));
  // A menu's key must not throw away what is being typed into a dialog.
  else if (!inDialog() && isAvailable(COMMANDS[command.type])) perform(COMMANDS[command.type]);
}
