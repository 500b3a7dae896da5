import {
  Menu,
  MenuButton,
  MenuGroup,
  MenuGroupLabel,
  MenuItem,
  MenuItemCheckbox,
  MenuItemRadio,
  MenuProvider,
  MenuSeparator,
} from '@ariakit/react';
import { Check, ChevronRight, Palette } from 'lucide-react';
import type { ReactNode } from 'react';
import { own } from '../../../shared/model/vocabulary.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useCursorQuery } from '../../session/queries.ts';
import { useTrace } from '../../session/session.ts';
import { Clipped } from '../../ui/sections.tsx';
import { saveGraphSvg } from './export.tsx';
import { colourBy, graphView, groupBy, toggleMinimap } from './view.ts';

const MENU = { className: 'popover graph-menu', gutter: 6, portal: true, preserveTabOrder: false, unmountOnHide: true };

export function ViewMenu() {
  return (
    <MenuProvider placement="top-end">
      <MenuButton className="icon-button" aria-label="Colour and group the graph" title="Colour and group the graph">
        <Palette size={15} />
      </MenuButton>
      <Menu {...MENU}>
        <Choices />
      </Menu>
    </MenuProvider>
  );
}

function Choices() {
  const trace = useTrace();
  const colouring = graphView.use((view) => view.colouring);
  const grouping = graphView.use(({ placement }) => (placement ? 'host' : 'group'));
  const minimap = graphView.use((view) => view.minimap);
  const congests = trace.hasMetric('congestion');
  return (
    <>
      <MenuGroup>
        <MenuGroupLabel className="graph-menu-label">Colour by</MenuGroupLabel>
        {(['condition', 'rate', ...(congests ? (['congestion'] as const) : [])] as const).map((by) => (
          <Choice key={by} name="colour" value={by} chosen={colouring.by === by} onChoose={() => colourBy({ by })}>
            {capitalised(by)}
          </Choice>
        ))}
        <MenuProvider placement="right-start">
          <MenuButton render={<MenuItem />}>
            <Tick shown={colouring.by === 'metric'} />
            <span className="spacer">Metric</span>
            <ChevronRight size={13} />
          </MenuButton>
          <Menu {...MENU}>
            <Metrics chosen={colouring.by === 'metric' ? colouring.metric : undefined} />
          </Menu>
        </MenuProvider>
      </MenuGroup>
      <MenuGroup hidden={trace.groupings.length < 2}>
        <MenuGroupLabel className="graph-menu-label">Group by</MenuGroupLabel>
        {trace.groupings.map((role) => (
          <Choice key={role} name="group" value={role} chosen={grouping === role} onChoose={() => groupBy(role)}>
            {capitalised(trace.noun(role))}
          </Choice>
        ))}
      </MenuGroup>
      <MenuSeparator />
      <MenuItemCheckbox name="minimap" checked={minimap} hideOnClick onChange={toggleMinimap}>
        <Tick shown={minimap} />
        Minimap
      </MenuItemCheckbox>
      <MenuItem onClick={saveGraphSvg}>
        <Tick shown={false} />
        Save as SVG
      </MenuItem>
    </>
  );
}

function Metrics({ chosen }: { chosen?: string }) {
  const { vocabulary } = useTrace();
  const { data: metrics, error } = useCursorQuery('flowMetrics', {});
  if (!metrics?.length)
    return <MenuItem disabled>{error?.message ?? (metrics ? 'None was captured' : 'Working…')}</MenuItem>;
  return metrics.map((metric) => (
    <Choice
      key={metric}
      name="metric"
      value={metric}
      chosen={metric === chosen}
      onChoose={() => colourBy({ by: 'metric', metric })}
    >
      <Clipped text={metric} hint={own(vocabulary.metrics, metric)?.description} />
    </Choice>
  ));
}

interface ChoiceProps {
  name: string;
  value: string;
  chosen: boolean;
  onChoose(): void;
  children: ReactNode;
}

function Choice({ chosen, onChoose, children, ...field }: ChoiceProps) {
  return (
    <MenuItemRadio {...field} checked={chosen} hideOnClick onClick={onChoose}>
      <Tick shown={chosen} />
      {children}
    </MenuItemRadio>
  );
}

function Tick({ shown }: { shown: boolean }) {
  return <Check size={13} visibility={shown ? undefined : 'hidden'} />;
}
