import './sidebar.css';
import { ListFilter } from 'lucide-react';
import { useState } from 'react';
import { DebugPanel } from '../debugging/DebugPanel.tsx';
import { NoteList } from '../debugging/NoteList.tsx';
import { useNotes } from '../debugging/notes.ts';
import { useTools } from '../debugging/store.ts';
import { AlertList } from '../live/AlertList.tsx';
import { hasAlerts, useLive } from '../live/store.ts';
import { COMMANDS } from '../state/commands.ts';
import { useTrace } from '../state/debugger.ts';
import { type Panels, usePanels } from '../state/panels.ts';
import { IconButton } from '../ui/buttons.tsx';
import { TabbedPanel } from '../ui/TabbedPanel.tsx';
import type { PanelTab } from '../ui/TabStrip.tsx';
import { Explorer } from './Explorer.tsx';
import { type Filter, NO_FILTER } from './IncidentFilters.tsx';
import { IncidentList } from './IncidentList.tsx';

export function Trouble() {
  const { incidents } = useTrace().overview;
  const alerting = useLive(hasAlerts);
  const alerts = useLive((live) => live.alerts);
  const current = usePanels(({ trouble }) => (alerting ? trouble : 'incidents'));
  const [filter, setFilter] = useState<Filter | null>(null);
  const firing = alerts.filter(({ end }) => end === null).length;
  const tabs: PanelTab<Panels['trouble']>[] = [
    { id: 'incidents', title: 'Incidents', command: COMMANDS.incidents, count: incidents.length },
    { id: 'alerts', title: 'Alerts', command: COMMANDS.alerts, count: firing || alerts.length, alarming: firing > 0 },
  ];
  return (
    <TabbedPanel
      className="trouble"
      tabs={alerting ? tabs : tabs.slice(0, 1)}
      current={current}
      onChange={(trouble) => usePanels.setState({ trouble })}
      tools={
        current === 'incidents' &&
        incidents.length > 0 && (
          <IconButton
            icon={ListFilter}
            label="Filter incidents"
            aria-pressed={filter !== null}
            onClick={() => setFilter(filter ? null : NO_FILTER)}
          />
        )
      }
    >
      {current === 'incidents' ? <IncidentList filter={filter} onFilter={setFilter} /> : <AlertList />}
    </TabbedPanel>
  );
}

const TOOLS = { explorer: Explorer, debug: DebugPanel, notes: NoteList };

export function Tools() {
  const current = usePanels(({ tools }) => tools);
  const { breakpoints, watches } = useTools();
  const { notes } = useNotes();
  const Tool = TOOLS[current];
  return (
    <TabbedPanel
      className="tools"
      tabs={[
        { id: 'explorer', title: 'Explorer', command: COMMANDS.find },
        {
          id: 'debug',
          title: 'Debug',
          command: COMMANDS.condition,
          count: breakpoints.length + watches.length || undefined,
        },
        { id: 'notes', title: 'Notes', command: COMMANDS.notes, count: notes.length || undefined },
      ]}
      current={current}
      onChange={(tools) => usePanels.setState({ tools })}
    >
      <Tool />
    </TabbedPanel>
  );
}
