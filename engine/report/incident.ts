import type { Graphviz } from '@hpcc-js/wasm-graphviz';
import { factorsOf, remarksOn } from '../../shared/analysis/answers/incidents.ts';
import { harmed, mainSymptom, spanOfHarm, subjectIn } from '../../shared/analysis/answers/lookup.ts';
import { howFarBehind, howMany, outcomeOf } from '../../shared/analysis/answers/sentences.ts';
import type { IncidentRecord, Victim } from '../../shared/model/incident-record.ts';
import type { Evidence, Incident } from '../../shared/model/incidents.ts';
import { kindWithRole } from '../../shared/model/vocabulary.ts';
import { counted, formatCount, sum } from '../../shared/text/numbers.ts';
import { capitalised, list } from '../../shared/text/strings.ts';
import { duration, type Millis } from '../../shared/text/time.ts';
import type { Trace } from '../index/trace.ts';
import { changesBefore } from '../queries/changes/bearing.ts';
import { restartsIn, runTreesOf } from '../queries/runs/runs.ts';
import { aside, type Block, figures, labelled, numeric, section, type Text, table, tight } from './blocks.ts';
import { chartFigure } from './charts.ts';
import { graphFigure } from './graph.ts';
import { logBlocks } from './log.ts';
import { measuresOf, windowOf } from './measures.ts';
import { milestonesOf } from './milestones.ts';
import { replicaSpreadOf, spreadOf } from './spread.ts';
import type { Told } from './summary.ts';

const MOST_ROWS = 15;
const MOST_FRAMES = 20;
const MOST_LAGS = 3;
const MOST_GROUPS = 6;

export interface Setting {
  trace: Trace;
  graphviz: Graphviz;
  zone: string;
  /** With the date where the trace has more than one. */
  when(time: Millis): string;
}

export function lengthOf({ start, end }: Incident, trace: Trace): string {
  return end === null ? `${duration(trace.extent().end - start)}, ongoing` : duration(end - start);
}

/** All that the report says of one incident, under headings of the given level. */
export function incidentBlocks(setting: Setting, { incident, record }: Told, level: 2 | 3): Block[] {
  const { trace, graphviz, zone, when } = setting;
  const { items } = trace.vocabulary;
  const { boxes, arrows } =
    record.affects === 'replicas' ? replicaSpreadOf(trace.vocabulary, record) : spreadOf(trace, record);
  const window = windowOf(trace, record);
  const during = { start: record.start, end: record.end ?? window.end };
  const charts = measuresOf(trace, record).map((series) => chartFigure(series, window, during, zone));
  const graph = graphFigure(graphviz, boxes, arrows, `How it spread from ${record.root.name}`);
  const legend = [`Arrows show the way that ${items} flow.`];
  if (arrows.some(({ look }) => look === 'cause')) legend.push('The thick dashed one is the cause.');
  if (arrows.some(({ look }) => look === 'placed')) legend.push('Dotted ones lead to what the cause hit directly.');
  const caption = 'The shade marks the incident. A line breaks where there was no fresh value.';
  const timeline = milestonesOf(trace, record, zone).map(({ time, text }) => [when(time), text]);
  const changes = changesBefore(trace, record).map(({ time, kind, summary }) => [when(time), kind, summary]);
  return [
    ...section('What happened', [{ type: 'paragraph', text: incident.root.summary }], level),
    ...remarksOn(incident).map((text): Block => ({ type: 'paragraph', text })),
    { type: 'facts', facts: factsOf(setting, incident, record) },
    ...record.lags
      .slice(0, MOST_LAGS)
      .map((lag) => labelled(`${lag.name}, at ${when(lag.time)}:`, `${howFarBehind(lag, zone)}.`)),
    ...figures(boxes.length > 1 ? [graph] : [], legend.join(' ')),
    ...section('Log', logBlocks(record.log ?? [], when), level),
    ...section('What changed', table([tight('Time'), tight('Kind'), 'Change'], changes, MOST_ROWS), level),
    ...section('Evidence', evidenceBlocks(setting, record, incident), level),
    ...section('Charts', figures(charts, caption), level),
    ...section('Timeline', table([tight('Time'), 'What happened'], timeline), level),
    ...section('What it reached', victimBlocks(setting, record), level),
    ...section('Next steps', record.nextSteps.length > 0 ? [{ type: 'steps', steps: record.nextSteps }] : [], level),
  ];
}

const estimate = (count: number | null) =>
  count === null ? 'unknown' : count === 0 ? '0' : `≈ ${formatCount(Number(count.toPrecision(2)))}`;

function factsOf({ trace, when }: Setting, incident: Incident, record: IncidentRecord): [string, string][] {
  const { start, severity, toll } = incident;
  const { vocabulary } = trace;
  const reached: [string, string] = ['Reached', howMany(vocabulary, harmed(record))];
  const losses: [string, string][] = [
    [`${capitalised(vocabulary.items)} dropped`, toll.dropped === null ? 'unknown' : formatCount(toll.dropped)],
    ['Never came', estimate(toll.lost)],
    ['Arrived late', estimate(toll.delayed)],
    ...(toll.owed ? [['Still owed', estimate(toll.owed)] as [string, string]] : []),
  ];
  const trees = runTreesOf(trace).filter(({ run }) => incident.groups.some(({ entity }) => entity === run.entity));
  const restarts = sum(trees, (tree) => restartsIn(trace, tree, start, incident.end ?? undefined));
  return [
    ['Severity', capitalised(severity)],
    ['First seen', when(start)],
    ['Lasted', lengthOf(incident, trace)],
    ...(restarts > 0 ? [['Restarts', formatCount(restarts)] as [string, string]] : []),
    ...(incident.affects === 'items' || incident.victims > 0 ? [reached] : []),
    ...(incident.affects === 'items' ? losses : []),
  ];
}

function changeIn({ field, before, after }: Evidence): Text {
  return [`${field} ${before === null ? '' : `${before} → `}`, { strong: after }];
}

const notedChangeIn = (evidence: Evidence): Text =>
  [changeIn(evidence), evidence.note ? { aside: evidence.note } : []].flat();

function evidenceBlocks({ when }: Setting, record: IncidentRecord, { confidence }: Incident): Block[] {
  const rows = record.evidence
    .toSorted((a, b) => a.time - b.time)
    .map((evidence): Text[] => [when(evidence.time), evidence.name, notedChangeIn(evidence), evidence.basis]);
  const sentences = (label: string, all: string[]) => (all.length > 0 ? [labelled(label, all.join(' '))] : []);
  const stackTraces = record.evidence.flatMap(({ stackTrace }) => stackTrace?.replaceAll('\t', '  ') || []);
  const reasons = factorsOf(record).map(({ reason }) => reason);
  return [
    ...table([tight('Time'), 'Where', 'What', tight('Basis')], rows, MOST_ROWS),
    ...stackTraces.map((text): Block => ({ type: 'code', lines: text.split(/\r?\n/).slice(0, MOST_FRAMES) })),
    ...sentences(`Confidence ${confidence.toFixed(2)}.`, reasons),
    ...record.alternatives.map(({ name, headline, reason }) =>
      labelled('Another reading:', `${name} ${headline}. ${reason}`),
    ),
    ...sentences('Not captured:', record.notCaptured),
  ];
}

/** Those that lost items or went down come first, and then the nearest. Parts would crowd out the rest. */
function victimBlocks({ trace, when }: Setting, record: IncidentRecord): Block[] {
  const isGrave = (victim: Victim) =>
    Number(!!victim.toll.dropped || ['down', 'failed', 'offline'].includes(mainSymptom(victim).effect));
  const rows = harmed(record)
    .sort(
      (a, b) =>
        Number(a.role === 'part') - Number(b.role === 'part') ||
        isGrave(b) - isGrave(a) ||
        mainSymptom(a).depth - mainSymptom(b).depth,
    )
    .map((victim): Text[] => {
      const { effect, summary, depth, evidence } = mainSymptom(victim);
      const own = evidence.filter(({ entity }) => subjectIn(trace, entity) === victim.entity);
      const shown = (effect === 'dropping' ? own[0] : own.at(-1)) ?? evidence[0];
      const { start, end, isCutOff } = spanOfHarm(victim);
      return [
        victim.name,
        victim.role === 'collection' ? summary : outcomeOf(effect),
        !shown ? '' : effect === 'dropping' ? notedChangeIn(shown) : changeIn(shown),
        String(depth),
        when(start),
        end === null ? 'not yet' : isCutOff ? `no, ended ${when(end)}` : when(end),
      ];
    });
  if (rows.length === 0) return [];
  const heads = [tight('Effect'), 'Evidence', numeric('Hops'), tight('Since'), tight('Recovered')];
  const tableOf = (victim: string) => table([victim, ...heads], rows, MOST_ROWS);
  if (record.affects === 'replicas') return tableOf('Victim');
  const [node, group] = [kindWithRole(trace.vocabulary, 'node').noun, kindWithRole(trace.vocabulary, 'group').noun];
  const names = record.groups.slice(0, MOST_GROUPS).map(({ name }) => name);
  if (record.groups.length > MOST_GROUPS) names.push(counted(record.groups.length - MOST_GROUPS, `more ${group}`));
  return [aside(`In ${list(names)}.`), ...tableOf(capitalised(node))];
}
