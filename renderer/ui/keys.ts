import type { KeyboardEvent } from 'react';

/** A key handler for a widget. The keys that it takes do not also run the page's commands. */
export function onKeys<Target>(actions: Record<string, (element: Target) => unknown>) {
  return (event: KeyboardEvent<Target>) => {
    const action = actions[event.key];
    if (!action || event.nativeEvent.isComposing || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
      return;
    event.preventDefault();
    action(event.currentTarget);
  };
}

/** The keys of a list in which moving to a row shows it. */
export function walking(current: number, show: (index: number) => unknown) {
  return {
    ArrowDown: () => show(current + 1),
    ArrowUp: () => show(current - 1),
    Enter: () => show(Math.max(0, current)),
  };
}

const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl+';

export function keyLabel(key: string): string {
  return key.replace('ArrowLeft', '←').replace('ArrowRight', '→').replace('Mod+', MODIFIER).replace('Escape', 'Esc');
}

export function keyOf({ keys }: { keys: string[] }): string {
  return keyLabel(keys[0] ?? '');
}

/** "Next event (→)". */
export function hintOf(command: { title: string; keys: string[] }): string {
  return command.keys.length > 0 ? `${command.title} (${keyOf(command)})` : command.title;
}
