import { MenuSeparator } from '@ariakit/react';
import { EllipsisVertical } from 'lucide-react';
import type { ComponentProps } from 'react';
import { GRAPH_MENU } from '../features/graph/commands.ts';
import { useApp } from '../session/app.ts';
import { themeCommand } from '../widgets/buttons.tsx';
import { Menu, MenuCommand, Submenu } from '../widgets/Menu.tsx';
import { COMMANDS } from './commands.ts';
import { useDockPanels } from './Dock.tsx';

const items = (...commands: ComponentProps<typeof MenuCommand>['command'][]) =>
  commands.map((command) => <MenuCommand key={command.title} command={command} />);

export function MainMenu() {
  const { theme, zone } = useApp((app) => app.preferences);
  const panels = useDockPanels();
  const { note, bookmark, attach, home, keys } = COMMANDS;
  const otherThemes = (['light', 'dark', 'system'] as const).filter((each) => each !== theme);
  return (
    <Menu label="Menu" className="icon-button" face={<EllipsisVertical size={15} />}>
      {items(note, bookmark, COMMANDS.export)}
      <MenuSeparator />
      <Submenu title="Lower panel">{items(...panels)}</Submenu>
      <Submenu title="Graph">{items(...GRAPH_MENU)}</Submenu>
      {items(
        { ...COMMANDS.zone, title: zone === 'utc' ? 'Show local time' : 'Show UTC' },
        ...otherThemes.map(themeCommand),
      )}
      <MenuSeparator />
      {items(attach, home, keys)}
    </Menu>
  );
}
