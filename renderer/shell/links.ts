import { shellQuote } from '../../shared/text/strings.ts';
import { isoTime } from '../../shared/text/time.ts';
import { desktop } from '../api/desktop.ts';
import { remark } from '../session/app.ts';
import type { Command } from '../session/commands.ts';
import { atRest } from '../session/navigation.ts';
import { sessionState } from '../session/session.ts';
import { type Viewpoint, viewpointOf } from '../session/viewpoint.ts';
import { copyText } from '../ui/clipboard.ts';
import { fragmentOf } from './address.ts';

/** Opens the same place for someone who has the trace, and not this server. */
export function openCommand(trace: string, { at, entity }: Viewpoint): string {
  const options = [...(at && at !== 'live' ? ['--at', at] : []), ...(entity ? ['--entity', entity] : [])];
  return ['headwater', 'open', trace, ...options].map(shellQuote).join(' ');
}

async function copy(what: 'link' | 'command'): Promise<void> {
  await atRest();
  const state = sessionState();
  // Whoever follows it later should see what is shown now, and not what is live then.
  const viewpoint = { ...viewpointOf(state), at: isoTime(state.cursor.time) };
  const { path } = state.trace;
  await copyText(what === 'link' ? `${location.origin}/${fragmentOf(path, viewpoint)}` : openCommand(path, viewpoint));
  remark(
    what === 'link' ? 'Copied a link to this place. It holds no token.' : 'Copied the command that opens this place.',
  );
}

export const LINK_COMMANDS = {
  // No browser has the token of the desktop app's server.
  copyLink: { title: 'Copy link', keys: ['Shift+Y'], run: () => copy(desktop ? 'command' : 'link') },
  copyCommand: { title: 'Copy as a command', keys: [], run: () => copy('command') },
} satisfies Record<string, Command>;
