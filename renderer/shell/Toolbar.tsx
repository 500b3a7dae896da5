import {
  ChevronFirst,
  ChevronLast,
  ChevronLeft,
  ChevronRight,
  ChevronsLeft,
  ChevronsRight,
  Funnel,
  Link,
  PanelLeftOpen,
  Pause,
  Play,
  Redo2,
  Search,
  Undo2,
} from 'lucide-react';
import { indexAtOrBefore } from '../../shared/text/time.ts';
import { LiveControls } from '../features/live/LiveControls.tsx';
import { closeTrace } from '../session/opening.ts';
import { updateSession, useSession, useShallowSession, useTrace } from '../session/session.ts';
import { exact } from '../ui/format.ts';
import { optionsOf, Select } from '../ui/inputs.tsx';
import { hintOf, keyOf } from '../ui/keys.ts';
import logo from '../ui/logo.svg';
import { CommandButton } from '../widgets/buttons.tsx';
import { COMMANDS } from './commands.ts';
import { useHistory } from './history.ts';
import { MainMenu } from './MainMenu.tsx';
import { TimeBox } from './TimeBox.tsx';

const SPEEDS = [1, 4, 16, 64, 256];

export function Toolbar() {
  const { name, path, simulated } = useTrace().overview;
  const sidebarHidden = useSession(({ panels }) => panels.sidebarHidden);
  return (
    <header className="toolbar bar">
      <div className="toolbar-trace row">
        <button type="button" className="icon-button" title="Start page" onClick={closeTrace}>
          <img src={logo} alt="Start page" width={20} height={20} />
        </button>
        <h1 className="clip" title={path}>
          {name}
        </h1>
        {simulated && <span className="tag">simulated</span>}
        {sidebarHidden && <CommandButton command={COMMANDS.sidebar} icon={PanelLeftOpen} />}
      </div>
      <HistoryButtons />
      <Stepping />
      <Playback />
      <TimeBox />
      <Position />
      <span className="spacer" />
      <button
        type="button"
        className="field toolbar-search row"
        aria-label={`Search ${keyOf(COMMANDS.palette)}`}
        title={hintOf(COMMANDS.palette)}
        onClick={COMMANDS.palette.run}
      >
        <Search size={13} /> <span>Search</span> <kbd>{keyOf(COMMANDS.palette)}</kbd>
      </button>
      <LiveControls />
      <CommandButton command={COMMANDS.copyLink} icon={Link} />
      <MainMenu />
    </header>
  );
}

function HistoryButtons() {
  const { depth, deepest } = useHistory();
  return (
    <div className="toolbar-group row">
      <CommandButton command={COMMANDS.back} icon={Undo2} aria-disabled={depth === 0} />
      <CommandButton command={COMMANDS.forward} icon={Redo2} aria-disabled={depth >= deepest} />
    </div>
  );
}

function Stepping() {
  const { atFirst, atLast, noneBefore, noneAfter } = useShallowSession((state) => ({
    atFirst: state.cursor.time <= state.range.first,
    atLast:
      state.cursor.time > state.range.last || (state.cursor.time === state.range.last && state.cursor.seq === null),
    noneBefore: state.position === 0,
    noneAfter: state.position === state.total,
  }));
  // aria-disabled, because a disabled button would drop the focus at the end of the trace.
  return (
    <div className="toolbar-group row">
      <CommandButton command={COMMANDS.first} icon={ChevronFirst} aria-disabled={atFirst} />
      <CommandButton command={COMMANDS.previousSnapshot} icon={ChevronsLeft} aria-disabled={atFirst} />
      <CommandButton command={COMMANDS.previousEvent} icon={ChevronLeft} aria-disabled={noneBefore} />
      <CommandButton command={COMMANDS.nextEvent} icon={ChevronRight} aria-disabled={noneAfter} />
      <CommandButton command={COMMANDS.nextSnapshot} icon={ChevronsRight} aria-disabled={atLast} />
      <CommandButton command={COMMANDS.last} icon={ChevronLast} aria-disabled={atLast} />
    </div>
  );
}

function Playback() {
  const moving = useSession((state) => state.playing || state.following);
  const speed = useSession((state) => state.speed);
  return (
    <div className="toolbar-group row">
      <CommandButton command={{ ...COMMANDS.play, title: moving ? 'Pause' : 'Play' }} icon={moving ? Pause : Play} />
      <Select
        label="Speed"
        title="Speed, against real time"
        value={speed}
        onChange={(value) => updateSession({ speed: Number(value) })}
      >
        {optionsOf(SPEEDS, (each) => [each, `${each}×`])}
      </Select>
    </div>
  );
}

function Position() {
  const { times } = useTrace().overview;
  const [time, position, total, query] = useShallowSession(
    (state) => [state.cursor.time, state.position, state.total, state.query] as const,
  );
  const isNarrowed = (query.filter ?? query.incident ?? query.within) !== undefined;
  return (
    <p className="toolbar-position number">
      <span>
        snapshot <b>{exact(indexAtOrBefore(times, time) + 1)}</b> / {exact(times.length)}
      </span>
      <span title={isNarrowed ? 'Not all events: the Events tab says which' : undefined}>
        event <b>{exact(position)}</b> / {exact(total)} {isNarrowed && <Funnel size={9} aria-label="narrowed" />}
      </span>
    </p>
  );
}
