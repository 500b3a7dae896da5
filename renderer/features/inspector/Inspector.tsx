import './inspector.css';
import './answers.css';
import { BellRing, LayoutList, Maximize2, Minimize2 } from 'lucide-react';
import { type ComponentType, Fragment, useEffect } from 'react';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { hasRole } from '../../../shared/model/vocabulary.ts';
import { useAnswersAhead } from '../../session/answers.ts';
import { ASKING } from '../../session/commands.ts';
import { useFiringAlerts } from '../../session/live.ts';
import { isQuestion, showTab } from '../../session/questions.ts';
import { type Tab, toggle, useSession, useTrace } from '../../session/session.ts';
import { clockTime, localText } from '../../session/times.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { HealthTag, RoleIcon } from '../../ui/signs.tsx';
import { CommandButton, CopyButton } from '../../widgets/buttons.tsx';
import { EntityLink } from '../../widgets/EntityLink.tsx';
import { TabStrip } from '../../widgets/tabs.tsx';
import { chartZoom } from '../charts/view.ts';
import { graphView, isExpanded } from '../graph/view.ts';
import { useShownHealth } from '../incidents/causes.ts';
import { LagNotice } from '../lag/LagNotice.tsx';
import { ControlButtons } from '../live/ControlButtons.tsx';
import { Overview, SHOW_OVERVIEW } from '../overview/Overview.tsx';
import { RecordAnswer } from '../records/RecordAnswer.tsx';
import { useShownRecord } from '../records/store.ts';
import { RiskNotice } from '../risks/notices.tsx';
import { EntityActions } from './EntityActions.tsx';
import { ImpactPanel } from './ImpactPanel.tsx';
import { MetricsPanel } from './MetricsPanel.tsx';
import { StatePanel } from './StatePanel.tsx';
import { WhyPanel } from './WhyPanel.tsx';

const PANELS: Record<Tab, ComponentType<{ entry: CatalogEntry }>> = {
  state: StatePanel,
  metrics: MetricsPanel,
  why: WhyPanel,
  impact: ImpactPanel,
};

const TABS = Object.keys(PANELS) as Tab[];

export function Inspector() {
  const entry = useSession(({ trace, selection }) => trace.entry(selection));
  const tab = useSession((state) => state.tab);
  const Panel = PANELS[tab];
  const tabs = TABS.map((id) => ({ id, title: ASKING[id].title, command: ASKING[id] }));
  const record = useShownRecord();
  const isHome = !entry && !record;
  useEffect(chartZoom.followCursor, []);
  useAnswersAhead();
  return (
    <section className="panel" aria-label="Inspector">
      <div className="panel-bar bar">
        {isHome ? <h2>Overview</h2> : <TabStrip tabs={tabs} current={tab} onChange={showTab} />}
        <span className="spacer" />
        {entry && <CommandButton command={SHOW_OVERVIEW} icon={LayoutList} />}
      </div>
      {entry && <Heading entry={entry} />}
      {entry && <FiringAlerts entry={entry} />}
      {entry && entry.role !== 'host' && tab !== 'impact' && <LagNotice key={entry.entity} entry={entry} />}
      {entry && <RiskNotice entry={entry} />}
      <div
        key={isHome ? '' : `${tab} ${entry?.entity}`}
        className="inspector-body"
        {...(!isHome && { role: 'tabpanel', 'aria-label': ASKING[tab].title })}
      >
        {record && isQuestion(tab) ? (
          <RecordAnswer question={tab} cursor={record} />
        ) : entry ? (
          <Panel entry={entry} />
        ) : (
          <Overview />
        )}
      </div>
    </section>
  );
}

function Heading({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const health = useShownHealth(entry);
  const expanded = useSession(({ toggled }) => isExpanded(entry, toggled));
  const grouping = graphView.use(({ placement }) => (placement ? 'host' : 'group'));
  const holder = trace.enclosing(entry.parent, 'step', 'node', 'group', 'host', 'collection');
  const group = trace.enclosing(entry.parent, 'group');
  const within = entry.link ? group : holder;
  // There is no room for two whole names.
  const nameOf = (each: CatalogEntry) =>
    !group || within === group ? each.name : (each !== group && trace.keyText(each)) || each.label;
  return (
    <header className="inspector-heading small-icons">
      <RoleIcon of={entry.role} size={15} />
      <h2>{entry.name}</h2>
      <HealthTag health={health} />
      <p className="muted">
        <span className="clip">
          {trace.nounOfKind(entry.kind)}
          {[...new Set([within, group])].map(
            (each) =>
              each && (
                <Fragment key={each.entity}>
                  {' in '}
                  <EntityLink entity={each.entity}>{nameOf(each)}</EntityLink>
                </Fragment>
              ),
          )}
        </span>
        <span className="spacer" />
        <ControlButtons entity={entry.entity} />
        <EntityActions entity={entry.entity} />
        {((entry.role === 'node' && hasRole(trace.vocabulary, 'step')) || entry.role === grouping) && (
          <IconButton
            icon={expanded ? Minimize2 : Maximize2}
            label={`${expanded ? 'Collapse' : 'Expand'} in the graph`}
            onClick={() => toggle(entry.entity)}
          />
        )}
        <CopyButton text={entry.entity} label={`Copy ${entry.entity}`} />
      </p>
    </header>
  );
}

/** On the entity itself or on a part of it. */
function FiringAlerts({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const firing = useFiringAlerts().filter(({ subject }) => trace.lineage(subject?.entity ?? null).includes(entry));
  const [first] = firing;
  if (!first) return null;
  return (
    <p className="firing" data-level="error" role="status">
      <BellRing size={13} className="inked" />
      <span
        className="clip"
        title={firing.map(({ rule, message, start }) => `${rule}: ${localText(message, start)}`).join('\n')}
      >
        <strong>{first.rule}</strong>
        {firing.length > 1 && ` and ${firing.length - 1} more`}, firing since {clockTime(first.start)}:{' '}
        {localText(first.message, first.start)}
      </span>
    </p>
  );
}
