import { ChevronsDownUp, ChevronsUpDown, Info, Minus, Plus, Scan } from 'lucide-react';
import { memo, useMemo, useState } from 'react';
import { counted, plural } from '../../../shared/text/numbers.ts';
import type { HostedNodes } from '../../session/placement.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { Button, IconButton } from '../../ui/inputs.tsx';
import { CommandButton } from '../../widgets/buttons.tsx';
import type { Camera } from './camera.ts';
import { GRAPH_COMMANDS } from './commands.ts';
import { bounds, contains } from './geometry.ts';
import { HeatScale } from './HeatScale.tsx';
import { Legend } from './Legend.tsx';
import type { Layout } from './layout.ts';
import type { Spotlight } from './spotlight.ts';
import { involvedBoxes } from './useCamera.ts';
import { useViewport } from './useViewport.ts';
import { ViewMenu } from './ViewMenu.tsx';
import { graphView, groupBy, groupsOf, isExpanded, setAllExpanded } from './view.ts';

interface ControlsProps {
  layout: Layout;
  camera: Camera;
  spotlight: Spotlight | null;
}

export function GraphControls({ layout, camera, spotlight }: ControlsProps) {
  const [legend, setLegend] = useState(false);
  const colouring = graphView.use((view) => view.colouring);
  return (
    <>
      {legend && <Legend />}
      <div className="graph-controls row small-icons">
        {colouring.by !== 'condition' && (
          <HeatScale key={JSON.stringify(colouring)} layout={layout} colouring={colouring} />
        )}
        {layout.placement && <Regroup placement={layout.placement} />}
        {layout.placement && !spotlight && <LinksHint />}
        {spotlight && <OutOfView layout={layout} camera={camera} spotlight={spotlight} />}
        <Buttons legend={legend} onLegend={setLegend} />
      </div>
    </>
  );
}

const Buttons = memo(function Buttons({ legend, onLegend }: { legend: boolean; onLegend(shown: boolean): void }) {
  return (
    <div>
      <ViewMenu />
      <CollapseAll />
      <CommandButton command={GRAPH_COMMANDS.zoomOut} icon={Minus} />
      <CommandButton command={GRAPH_COMMANDS.zoomIn} icon={Plus} />
      <CommandButton command={GRAPH_COMMANDS.fit} icon={Scan} />
      <IconButton icon={Info} label="Legend" aria-pressed={legend} onClick={() => onLegend(!legend)} />
    </div>
  );
});

function OutOfView({ layout, camera, spotlight }: ControlsProps & { spotlight: Spotlight }) {
  const trace = useTrace();
  const visible = useViewport(camera)?.visible;
  const unseen = [...spotlight.involved.keys()].filter((entity) => {
    const box = trace.entry(entity)?.role === 'node' && layout.boxes.get(entity);
    return box && visible && !contains(visible, box);
  });
  if (unseen.length === 0) return null;
  return (
    <button type="button" className="link clip" onClick={() => camera.fit(bounds(involvedBoxes(layout, spotlight)))}>
      {counted(unseen.length, `involved ${trace.noun('node')}`)} out of view
    </button>
  );
}

/** Stepping moves no node, so this says when some run elsewhere than they are drawn. */
function Regroup({ placement }: { placement: HostedNodes[] }) {
  const trace = useTrace();
  const drawnOn = useMemo(
    () => new Map(placement.flatMap(({ host, nodes }) => nodes.map(({ entity }) => [entity, host.key]))),
    [placement],
  );
  const moved = useSession(
    ({ scene }) =>
      trace.withRole('node').filter(({ entity }) => {
        const host = scene[entity]?.attributes[trace.vocabulary.fields.host];
        return host && host !== drawnOn.get(entity);
      }).length,
  );
  if (moved === 0) return null;
  return (
    <Button
      label={`Regroup: ${counted(moved, trace.noun('node'))} elsewhere now`}
      className="link clip"
      onClick={() => groupBy('host')}
    />
  );
}

/** Among hosts, only the links in trouble and those of the selection are drawn. */
function LinksHint() {
  const trace = useTrace();
  const isNeeded = useSession(({ selection }) => selection === null);
  return (
    isNeeded && (
      <span className="muted clip">
        Select a {trace.noun('node')} to see its {plural(trace.noun('link'))}
      </span>
    )
  );
}

function CollapseAll() {
  const trace = useTrace();
  const placement = graphView.use((view) => view.placement);
  const toggled = useSession((state) => state.toggled);
  const groups = groupsOf(trace, placement);
  const expands = 2 * groups.filter((group) => isExpanded(group, toggled)).length < groups.length;
  return (
    <IconButton
      icon={expands ? ChevronsUpDown : ChevronsDownUp}
      label={`${expands ? 'Expand' : 'Collapse'} all ${plural(trace.noun(placement ? 'host' : 'group'))}`}
      onClick={() => setAllExpanded(expands)}
    />
  );
}
