import { type Command, onSelection } from '../../session/commands.ts';
import { showPanels } from '../../widgets/panels.ts';
import { continueTo } from './continuing.ts';
import { toggleBreakpoint } from './store.ts';

export const BREAKPOINT_COMMANDS = {
  breakpoint: {
    title: 'Break on the selection',
    keys: ['B'],
    run: onSelection((entity) => toggleBreakpoint({ on: 'entity', entity })),
  },
  condition: {
    title: 'Break on a condition',
    keys: ['Shift+B'],
    run: () => showPanels({ tools: 'debug' }, 'add-breakpoint'),
  },
  continue: { title: 'Continue', keys: ['C', 'F8'], run: () => continueTo('forward') },
  continueBack: { title: 'Continue backwards', keys: ['Shift+C', 'Shift+F8'], run: () => continueTo('backward') },
  watch: { title: 'Watch a value', keys: ['V'], run: onSelection(() => showPanels({ tools: 'debug' }, 'add-watch')) },
} satisfies Record<string, Command>;
