import { CircleDot, Eye, MessageSquarePlus } from 'lucide-react';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { showError } from '../../session/app.ts';
import { perform } from '../../session/commands.ts';
import { select } from '../../session/questions.ts';
import { sessionState } from '../../session/session.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { BREAKPOINT_COMMANDS } from '../breakpoints/commands.ts';
import { debugTools, indexOfBreakpoint, toggleBreakpoint } from '../breakpoints/store.ts';
import { writeNote } from '../notes/notes.ts';

export function EntityActions({ entity }: { entity: EntityId }) {
  const point = { on: 'entity', entity } as const;
  const set = indexOfBreakpoint(debugTools.use(), point) >= 0;
  const watch = () => {
    if (sessionState().selection !== entity) select(entity);
    perform(BREAKPOINT_COMMANDS.watch);
  };
  return (
    <>
      <IconButton
        icon={CircleDot}
        label="Break on its events"
        title="Break on its events (B)"
        aria-pressed={set}
        onClick={() => toggleBreakpoint(point)}
      />
      <IconButton icon={Eye} label="Watch a value" title="Watch a value (V)" onClick={watch} />
      <IconButton
        icon={MessageSquarePlus}
        label="Add a note"
        title="Add a note (A)"
        onClick={() => writeNote(entity).catch(showError)}
      />
    </>
  );
}
