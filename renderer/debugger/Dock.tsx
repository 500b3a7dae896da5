import { PanelBottomClose, PanelBottomOpen } from 'lucide-react';
import type { ComponentType } from 'react';
import { hasRole, kindWithRole, type Role } from '../../shared/model/vocabulary.ts';
import { plural } from '../../shared/text/numbers.ts';
import { capitalised } from '../../shared/text/strings.ts';
import { ConnectionsPanel } from '../diagnostics/ConnectionsPanel.tsx';
import { ErrorsPanel } from '../diagnostics/ErrorsPanel.tsx';
import { HostsPanel } from '../diagnostics/HostsPanel.tsx';
import { NodesPanel } from '../diagnostics/NodesPanel.tsx';
import { PartsPanel } from '../diagnostics/PartsPanel.tsx';
import { EventList } from '../events/EventList.tsx';
import { RecordsPanel } from '../records/RecordsPanel.tsx';
import { ComparePanel } from '../review/ComparePanel.tsx';
import { RepeatedRunsPanel } from '../review/RepeatedRunsPanel.tsx';
import { RunsPanel } from '../review/RunsPanel.tsx';
import { COMMANDS } from '../state/commands.ts';
import { useDebugger, useTrace } from '../state/debugger.ts';
import { type Panels, usePanels } from '../state/panels.ts';
import type { Trace } from '../state/trace.ts';
import { CommandButton } from '../ui/buttons.tsx';
import { TabbedPanel } from '../ui/TabbedPanel.tsx';

interface Panel {
  View: ComponentType;
  /** By default it has something to show of every system. */
  suits?(trace: Trace): boolean;
  title?(trace: Trace): string;
}

const allOf = (role: Role) => (trace: Trace) => plural(capitalised(trace.noun(role)));

const PANELS: Record<Panels['dock'], Panel> = {
  events: { View: EventList },
  connections: {
    View: ConnectionsPanel,
    suits: (trace) => !!trace.linkKind('items')?.states,
  },
  nodes: { View: NodesPanel, suits: ({ vocabulary }) => !!vocabulary.parameters, title: allOf('node') },
  errors: { View: ErrorsPanel },
  hosts: {
    View: HostsPanel,
    suits: ({ vocabulary }) => hasRole(vocabulary, 'host'),
    title: allOf('host'),
  },
  parts: { View: PartsPanel, suits: ({ vocabulary }) => hasRole(vocabulary, 'part'), title: allOf('part') },
  runs: { View: Runs, suits: ({ vocabulary }) => hasRole(vocabulary, 'group') },
  records: { View: RecordsPanel, suits: ({ vocabulary }) => hasRole(vocabulary, 'sample') },
  compare: { View: ComparePanel },
};

function Runs() {
  return kindWithRole(useTrace().vocabulary, 'group').runsRepeatedly ? <RepeatedRunsPanel /> : <RunsPanel />;
}

/** Only the panel that shows is mounted, so that the others cost nothing on a step. */
export function Dock() {
  const trace = useTrace();
  const { dock: wanted, enlarged } = usePanels();
  const events = useDebugger((state) => state.total);
  const offered = (Object.keys(PANELS) as Panels['dock'][]).filter((id) => PANELS[id].suits?.(trace) ?? true);
  const dock = offered.includes(wanted) ? wanted : 'events';
  const { View } = PANELS[dock];
  const tabs = offered.map((id) => ({
    id,
    title: PANELS[id].title?.(trace) ?? COMMANDS[id].title,
    command: COMMANDS[id],
    count: id === 'events' ? events : undefined,
  }));
  return (
    <TabbedPanel
      className="dock"
      tabs={tabs}
      current={dock}
      onChange={(id) => usePanels.setState({ dock: id })}
      tools={<CommandButton command={COMMANDS.enlarge} icon={enlarged ? PanelBottomClose : PanelBottomOpen} />}
    >
      <View />
    </TabbedPanel>
  );
}
