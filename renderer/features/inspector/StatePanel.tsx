import { LEVELS } from '../../../shared/model/health.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { isSetting } from '../../../shared/model/settings.ts';
import { own } from '../../../shared/model/vocabulary.ts';
import { plural } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { SECOND } from '../../../shared/text/time.ts';
import { useCursorQuery, useTraceQuery } from '../../session/queries.ts';
import { useHealth, useRate, useSession, useShallowSession, useTrace } from '../../session/session.ts';
import { dateAndTime, localText } from '../../session/times.ts';
import type { Trace } from '../../session/trace.ts';
import { perSecond } from '../../ui/format.ts';
import { Change, Section } from '../../ui/sections.tsx';
import { HealthTag, RoleIcon } from '../../ui/signs.tsx';
import { useSettled } from '../../ui/useSettled.ts';
import { EntityLink } from '../../widgets/EntityLink.tsx';
import { ParameterValue } from '../diagnostics/parameters.tsx';
import { hasTraffic, TrafficCharts } from '../overview/TrafficCharts.tsx';
import { Settings } from '../records/Settings.tsx';
import { HistorySection } from './HistorySection.tsx';
import { Reports } from './Reports.tsx';

export function StatePanel({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const present = useSession(({ scene }) => scene[entry.entity] !== undefined);
  const hosted = useShallowSession(({ scene }) => (entry.role === 'host' ? trace.nodesOn(entry, scene) : []));
  const history = own(trace.vocabulary.kinds, entry.kind)?.states && <HistorySection entry={entry} />;
  return (
    <>
      <NotObserved entry={entry} />
      {present ? <Flow entry={entry} /> : <p className="empty">Not present at the cursor.</p>}
      {hasTraffic(trace, entry) && <TrafficCharts entry={entry} />}
      {present && entry.role === 'node' && trace.vocabulary.parameters && <Parameters entry={entry} />}
      {entry.link && history}
      <Reports entry={entry} />
      {present && entry.role !== 'report' && <Attributes entry={entry} />}
      {!entry.link && history}
      {relativesOf(trace, entry, hosted).map(
        ([title, relatives]) =>
          relatives.length > 0 && (
            <Section key={title} title={title}>
              <ul className="relatives">
                {relatives.map((relative) => (
                  <Relative key={relative.entity} entry={relative} of={entry} />
                ))}
              </ul>
            </Section>
          ),
      )}
      <Settings entity={entry.entity} />
    </>
  );
}

/** A scene carries the last values through what was not observed, and they must not pass for current. */
function NotObserved({ entry: { entity } }: { entry: CatalogEntry }) {
  const time = useSettled(useSession(({ cursor }) => cursor.time));
  const notObserved = useTraceQuery('why', { entity, time, zone: useTrace().zone }).data?.notObserved;
  if (!notObserved || notObserved.reason === 'absent') return null;
  return (
    <p className="stale-note" data-level="warning">
      {notObserved.summary}
    </p>
  );
}

function Flow({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const { items } = trace.vocabulary;
  const { rateIn, rateOut, congestion, cost } = useSession(({ flows }) => flows.of(entry.entity));
  const percent = (share: number) => `${Math.round(share)}%`;
  const [takes, sends] = sidesOf(trace, entry);
  if (!takes && !sends) return null;
  return (
    <dl className="figures">
      {takes && <FlowValue name={`${items} in`} value={rateIn} format={perSecond} />}
      {sends && <FlowValue name={`${items} out`} value={rateOut} format={perSecond} />}
      {entry.link && trace.hasMetric('congestion') && (
        <FlowValue name="congestion" value={congestion} format={percent} />
      )}
      {entry.role === 'step' && <FlowValue name="share of time" value={cost} format={percent} />}
    </dl>
  );
}

/** Whether it counts what it takes in, and what it sends. */
function sidesOf(trace: Trace, entry: CatalogEntry): boolean[] {
  if (entry.link) return [false, entry.link.carries === 'items'];
  const ports = (['input', 'output'] as const).map((role) => trace.children(entry.entity, role).length > 0);
  if (ports.includes(true)) return ports;
  const node = entry.role === 'node' ? entry.entity : entry.role === 'step' ? entry.parent : undefined;
  return (['to', 'from'] as const).map((end) =>
    trace.links.some(({ link }) => link.carries === 'items' && link[end] === node),
  );
}

/** Shown also while its value is unknown, so that the panel holds still. */
function FlowValue({ name, value, format }: { name: string; value?: number; format(value: number): string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd data-none={value === undefined}>{value === undefined ? 'unknown' : format(value)}</dd>
    </div>
  );
}

/** Every figure that the system's own console has for a node, those that were not captured included. */
function Parameters({ entry }: { entry: CatalogEntry }) {
  const { parameters = [] } = useTrace().vocabulary;
  const values = useCursorQuery('parameters', {}).data?.[entry.entity];
  return [...Map.groupBy(parameters, ({ section }) => section)].map(([section, those]) => (
    <Section key={section} title={section}>
      <dl className="attributes parameters">
        {those.map((parameter) => (
          <div key={parameter.title}>
            <dt>{parameter.title}</dt>
            <dd className="number">
              <ParameterValue node={entry} parameter={parameter} values={values} />
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  ));
}

function Attributes({ entry }: { entry: CatalogEntry }) {
  const { entity } = entry;
  const { sign } = useHealth(entry);
  const trace = useTrace();
  const { fields } = trace.vocabulary;
  const { now, settled, event } = useShallowSession(({ scene, settled, event }) => ({
    now: scene[entity],
    settled: settled[entity],
    event: event?.entity === entity ? event : null,
  }));
  const captured = useCursorQuery('inspect', { entity });
  // A scene leaves out the attributes that merely advance with time.
  const timestamps = Object.entries(captured.data?.[0]?.attributes ?? {}).filter(
    ([name]) =>
      name === fields.collected ||
      (!captured.isPlaceholderData && settled && own(settled.attributes, name) === undefined),
  );
  const attributes = Object.entries({ ...now?.attributes, ...Object.fromEntries(timestamps) }).filter(
    ([name]) => !isSetting(name),
  );

  const shown = (name: string, value: string) => {
    if (event?.field === name) return <Change before={event.before} after={value} />;
    const host = name === fields.host && trace.withRole('host').find(({ key }) => key === value);
    if (host) return <EntityLink entity={host.entity}>{value}</EntityLink>;
    if (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value)) return <span title={value}>{localText(value, 0)}</span>;
    const isTime = (name === fields.collected || name === fields.submitted) && /^\d{1,11}(\.\d+)?$/.test(value);
    return isTime ? <span title={value}>{dateAndTime(Number(value) * SECOND)}</span> : value;
  };

  return (
    <Section
      title="Attributes"
      aside={now?.conditions
        .filter((condition) => condition !== sign)
        .map((condition) => (
          <HealthTag key={condition} health={{ level: LEVELS[condition], sign: condition, label: condition }} />
        ))}
    >
      <dl className="attributes">
        {attributes.map(([name, value]) => (
          <div key={name} data-changed={event?.field === name}>
            <dt>{name}</dt>
            <dd>{shown(name, value)}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function relativesOf(trace: Trace, entry: CatalogEntry, hosted: CatalogEntry[]): [string, CatalogEntry[]][] {
  const { entity, link } = entry;
  const caveat = entry.isWired ? '' : ', inferred from port names';
  const ends = (node: string | null | undefined) => [trace.entry(node ?? null) ?? []].flat();
  const children = [
    ...Map.groupBy(
      trace.children(entity).filter(({ role }) => role !== 'report' && (role !== 'link' || entry.role !== 'node')),
      ({ kind }) => kind,
    ),
  ];
  return [
    ['Sender', ends(link?.from)],
    ['Receiver', ends(link?.to)],
    ['Receives from', trace.links.filter((each) => each.link.to === entity)],
    ['Sends to', trace.links.filter((each) => each.link.from === entity)],
    [`Fed by${caveat}`, trace.children(entry.parent ?? '').filter(({ feeds }) => feeds?.includes(entity))],
    [`Feeds${caveat}`, (entry.feeds ?? []).flatMap(ends)],
    ...children.map(([kind, members]): [string, CatalogEntry[]] => [
      plural(capitalised(trace.nounOfKind(kind))),
      members,
    ]),
    [`${plural(capitalised(trace.noun('node')))} placed here`, hosted],
  ];
}

function Relative({ entry, of }: { entry: CatalogEntry; of: CatalogEntry }) {
  const trace = useTrace();
  const health = useHealth(entry);
  const rate = useRate(entry.entity);
  const { link } = entry;
  const otherEnd = link && trace.entry(link.to === of.entity ? link.from : link.to);
  const name = otherEnd?.name ?? (entry.role === 'node' || entry.role === 'group' ? entry.name : entry.label);
  return (
    <li className="row">
      <RoleIcon of={entry.role} />
      <EntityLink entity={entry.entity}>{name}</EntityLink>
      {link?.optional && <span className="muted">optional</span>}
      <span className="spacer" />
      {health.sign !== 'up' && <HealthTag health={health} />}
      {rate !== undefined && <span className="muted number">{perSecond(rate)}</span>}
    </li>
  );
}
