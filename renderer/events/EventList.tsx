import './events.css';
import { useQueries } from '@tanstack/react-query';
import { useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { EVENTS_PER_PAGE, eventPage, listedEvent } from '../api/queries.ts';
import { toggleBreakpoint } from '../debugging/store.ts';
import { aboutGap } from '../format.ts';
import { setPreferences, showError } from '../state/app.ts';
import { BOXES, COMMANDS, hintOf } from '../state/commands.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { continueJump } from '../state/history.ts';
import { changeQuery, type Direction, step } from '../state/navigation.ts';
import type { Place } from '../state/place.ts';
import { selectAndReveal, showEvent } from '../state/questions.ts';
import { FilterBox } from '../ui/FilterBox.tsx';
import { type RowProps, VirtualList } from '../ui/VirtualList.tsx';
import { EventRow } from './EventRow.tsx';
import { Scope } from './Scope.tsx';

export function EventList() {
  return (
    <section className="events panel" aria-label="Events">
      <EventBar />
      <List />
    </section>
  );
}

function EventBar() {
  const query = useDebugger((state) => state.query);
  const atEvent = useDebugger((state) => state.event !== null);
  const searching = useDebugger((state) => state.searched !== null);
  const [text, setText] = useState(query.filter ?? '');

  const apply = (typed: string) => {
    const filter = typed.trim() || undefined;
    if (filter !== useDebugger.getState().query.filter) changeQuery({ filter });
  };
  const showBlips = (blips: boolean) => {
    setPreferences({ showBlips: blips });
    changeQuery({ blips });
  };

  return (
    <div className="tool-row">
      <FilterBox
        id={BOXES.events}
        label={COMMANDS.filterEvents.title}
        title={hintOf(COMMANDS.filterEvents)}
        placeholder="Filter: words, or tone = error"
        target="events"
        value={text}
        onChange={setText}
        onValid={apply}
        onSubmit={(typed) => {
          apply(typed);
          document.getElementById('event-rows')?.focus();
        }}
      />
      <Scope />
      <label title="Also list what was over by the next snapshot and is part of no incident">
        <input type="checkbox" checked={query.blips ?? false} onChange={({ target }) => showBlips(target.checked)} />
        Blips
      </label>
      {searching ? <Searched /> : <Caveat />}
      {(['why', 'impact'] as const).map((question) => {
        const command = COMMANDS[`${question}OfEvent`];
        return (
          <button
            key={question}
            type="button"
            className="button small"
            aria-label={command.title}
            title={hintOf(command)}
            disabled={!atEvent}
            onClick={command.run}
          >
            {COMMANDS[question].title}
          </button>
        );
      })}
    </div>
  );
}

function Searched() {
  const percent = useDebugger(({ searched }) => Math.floor(100 * (searched ?? 1)));
  return (
    <span className="events-caveat number clip spacer" title="The list is not filtered yet. Change the filter to stop.">
      Filtering… {percent}%
    </span>
  );
}

/** What the events at the cursor cannot tell. */
function Caveat() {
  const gap = useDebugger(({ trace, cursor }) =>
    trace.overview.gaps.find(({ start, end }) => start < cursor.time && cursor.time <= end),
  );
  const title = gap
    ? aboutGap(gap)
    : 'A snapshot shows that things changed, but not which changed first. Causes are listed before their effects.';
  return (
    <span className="events-caveat inked clip spacer" data-level={gap ? 'warning' : 'ok'} title={title}>
      {gap ? title : 'Order between two snapshots is inferred'}
    </span>
  );
}

function List() {
  const { path } = useTrace();
  const { listed, total, position, earlier, atListed } = useDebugger(
    useShallow(({ listed, total, position, earlier, atListed }) => ({ listed, total, position, earlier, atListed })),
  );
  const pick = async (index: number, inGutter: boolean) => {
    const event = await listedEvent(path, listed, index);
    if (event && inGutter) toggleBreakpoint({ on: 'entity', entity: event.entity });
    else if (event) showEvent(event);
  };
  return (
    <>
      {total === 0 && (
        <p className="empty">{listed.filter || listed.within ? 'No event matches.' : 'Nothing changed.'}</p>
      )}
      <VirtualList
        id="event-rows"
        kind="listbox"
        label="Events"
        count={total}
        rowHeight={22}
        current={atListed ? position - 1 : -1}
        top={earlier}
        keys={{ ArrowDown: () => stepAndSelect(1), ArrowUp: () => stepAndSelect(-1), Enter: selectCurrent }}
        onPick={(index, { target }) => pick(index, (target as Element).matches('.gutter')).catch(showError)}
      >
        {(rows) => <Rows rows={rows} listed={listed} position={position} earlier={earlier} />}
      </VirtualList>
    </>
  );
}

function Rows({
  rows,
  listed,
  position,
  earlier,
}: { rows: RowProps[] } & Pick<Place, 'listed' | 'position' | 'earlier'>) {
  const { path } = useTrace();
  const pageOf = (index: number) => Math.floor(index / EVENTS_PER_PAGE);
  const pages = [...new Set(rows.map((row) => pageOf(row['data-index'])))];
  const replies = useQueries({ queries: pages.map((page) => eventPage(path, listed, page)) });
  const eventAt = (index: number) => replies[pages.indexOf(pageOf(index))]?.data?.events[index % EVENTS_PER_PAGE];
  return rows.map((row) => {
    const index = row['data-index'];
    const event = eventAt(index);
    const place = index >= position ? 'ahead' : index >= earlier ? 'now' : 'behind';
    return (
      event && (
        <EventRow
          key={index}
          event={event}
          place={place}
          last={index === position - 1}
          opensSnapshot={eventAt(index - 1)?.time !== event.time}
          row={row}
        />
      )
    );
  });
}

function selectCurrent(): void {
  const { event } = useDebugger.getState();
  if (event) selectAndReveal(event.entity);
}

async function stepAndSelect(direction: Direction): Promise<void> {
  await step('event', direction);
  // A step is no jump for Back to undo.
  continueJump();
  selectCurrent();
}
