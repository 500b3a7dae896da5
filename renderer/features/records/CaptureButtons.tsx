import { useSession } from '../../session/session.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { controlsFor } from '../live/ControlButtons.tsx';

/** The actions that bring records: for the selected group or the only one, and for the latest recordSet that it keeps. */
export function CaptureButtons({ brief = false }) {
  const state = useSession((all) => all);
  const { trace, selection, scene } = state;
  const groups = trace.withRole('group');
  const group = groups.length === 1 ? groups[0] : trace.enclosing(selection, 'group');
  const recordSet = group && trace.children(group.entity, 'recordSet').findLast(({ entity }) => scene[entity]);
  return [group, recordSet]
    .flatMap((entry) => controlsFor(state, entry?.entity ?? null))
    .filter(({ fetches }) => fetches)
    .map(({ title, icon: Icon, run }) =>
      brief ? (
        <IconButton key={title} icon={Icon} label={title} onClick={run} />
      ) : (
        <button key={title} type="button" className="button small" onClick={run}>
          <Icon size={13} /> {title}
        </button>
      ),
    );
}
