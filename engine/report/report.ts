import { basename } from 'node:path';
import { Graphviz } from '@hpcc-js/wasm-graphviz';
import { cutOffNotice } from '../../shared/api/live.ts';
import type { Export } from '../../shared/api/review.ts';
import { worstFirst } from '../../shared/model/incident-record.ts';
import type { Incident } from '../../shared/model/incidents.ts';
import { kindWithRole } from '../../shared/model/vocabulary.ts';
import { counted, formatCount, plural, sum } from '../../shared/text/numbers.ts';
import { capitalised } from '../../shared/text/strings.ts';
import { clockTime, dateAndTime, duration, type Millis } from '../../shared/text/time.ts';
import type { Trace } from '../index/trace.ts';
import { nameAt } from '../queries/entities/entries.ts';
import { gapsOf } from '../queries/overview/gaps.ts';
import { isSimulated } from '../queries/overview/overview.ts';
import { paceOf } from '../queries/overview/pace.ts';
import { readStatus, readWarnings } from '../store/annotations.ts';
import { readNotes } from '../store/notes.ts';
import { VERSION } from '../version.ts';
import { aside, type Block, figures, labelled, numeric, section, type Text, table, tight, written } from './blocks.ts';
import { overviewFigure } from './charts.ts';
import { toHtml } from './html.ts';
import { incidentBlocks, lengthOf, type Setting } from './incident.ts';
import { toMarkdown } from './markdown.ts';
import { summaryBlocks, type Told, titleOf, told } from './summary.ts';
import { incidentsReported, writeUpBlocks, writeUpOf, writeUpOfIncident } from './write-up.ts';

/** These keep the report of a large system's day to a size that people will open. */
const MOST_IN_FULL = 10;
const MOST_LISTED = 100;
const MOST_NOTES = 500;
const MOST_WARNINGS = 20;

const ANONYMISED = 'Names are replaced, and records, notes, logs and the texts of errors are left out.';

/** The post-mortem of one incident, or of all. */
export async function reportOf(
  trace: Trace,
  {
    format,
    incident,
    zone = 'UTC',
    writeUp = writeUpOf(trace, incident),
    anonymise,
  }: Extract<Export, { format: 'html' | 'markdown' }>,
): Promise<string> {
  const incidents = incidentsReported(trace.incidents(zone), incident);
  const { start, end } = trace.extent();
  const isOneDay = dateAndTime(start, zone).slice(0, 10) === dateAndTime(end, zone).slice(0, 10);
  const when = (time: Millis) => (isOneDay ? clockTime(time, zone) : dateAndTime(time, zone).slice(5));
  const setting: Setting = { trace, graphviz: await Graphviz.load(), zone, when };

  const ranked = worstFirst(incidents);
  const inFull = ranked.slice(0, MOST_IN_FULL).map((each) => told(setting, each));
  const only = incidents.length === 1 ? inFull[0] : undefined;
  const news = only ? [only] : inFull.filter(({ incident }) => !incident.routine);
  const fallback = news[0]
    ? capitalised(headlineOf(news[0].incident))
    : `No ${incidents.length > 0 ? 'new ' : ''}incidents in ${trace.instance}`;
  const title = writeUp.title.replace(/\s+/g, ' ') || (titleOf(setting, news) ?? fallback);
  const untold = ranked.slice(MOST_IN_FULL).filter(({ routine }) => !routine);
  const span = `${dateAndTime(start, zone)} to ${isOneDay ? clockTime(end, zone) : dateAndTime(end, zone)} ${zone}`;
  const simulated = 'This trace was written by a simulator. Nothing in it happened on a real system.';
  const cutOff = cutOffNotice(`${when(end)} ${zone}`);
  const notes = section('Notes', notesOf(setting), 2);
  const blocks: Block[] = [
    { type: 'heading', level: 1, text: title },
    aside(`Post-mortem · ${subjectOf(trace)} · ${span}`),
    ...(isSimulated(trace) ? [labelled('Simulated.', simulated, 'notice')] : []),
    ...(readStatus(trace.db).cutOff ? [labelled('The recording is cut off.', cutOff, 'notice')] : []),
    ...(anonymise ? [labelled('Anonymised.', ANONYMISED, 'notice')] : []),
    ...(news.length > 0 ? summaryBlocks(setting, news, untold) : nothingNew(setting, incidents)),
    ...writeUpBlocks(writeUp, 2),
    ...(only ? [...incidentBlocks(setting, only, 2), ...notes] : severalIncidents(setting, incidents, inFull, notes)),
    ...section('About this report', about(setting, incidents), 2),
  ];
  return format === 'html' ? toHtml(`Post-mortem: ${title}`, blocks) : toMarkdown(blocks);
}

/** An instance that has no name of its own goes by its system's. */
function subjectOf({ vocabulary, instance }: Trace): string {
  const { noun } = kindWithRole(vocabulary, 'root');
  if (instance.toLowerCase().endsWith(` ${noun}`)) return `${vocabulary.title} ${instance}`;
  const sort = `${vocabulary.title} ${noun}`;
  return instance === vocabulary.title ? sort : `${sort} ${instance}`;
}

const headlineOf = ({ root }: Incident) => `${root.name} ${root.headline}`;

function nothingNew({ trace }: Setting, incidents: Incident[]): Block[] {
  if (incidents.length > 0) return [labelled('Nothing new.', 'Every incident in this trace is routine.', 'lead')];
  const { start, end, snapshots } = trace.extent();
  const seen = `${counted(snapshots, 'snapshot')}${end > start ? ` over ${duration(end - start)}` : ''}`;
  const gaps = sum(gapsOf(trace), (gap) => gap.end - gap.start);
  const unseen = gaps > 0 ? ` Captures are missing for ${duration(gaps)}, of which nothing can be said.` : '';
  return [
    {
      type: 'paragraph',
      style: 'lead',
      text: `The analysis found no incident in this trace, which has ${seen}.${unseen}`,
    },
  ];
}

function severalIncidents(setting: Setting, incidents: Incident[], worst: Told[], notes: Block[]): Block[] {
  const { trace, zone, when } = setting;
  if (incidents.length === 0) return notes;
  const inFull = new Map(worst.map((each) => [each.incident, each]));
  const listed = new Set(worstFirst(incidents).slice(0, MOST_LISTED));
  const numbered = incidents
    .filter((incident) => listed.has(incident))
    .map((incident) => ({
      incident,
      label: `${incident.id}. ${headlineOf(incident)}`,
      id: `incident-${incident.id}`,
    }));
  const detailed = numbered.filter(({ incident }) => inFull.has(incident));
  const isOfNodes = incidents.every(({ affects }) => affects === 'items');
  const reached = ({ victims, victimRole }: Incident) =>
    victims === 0 ? '–' : counted(victims, kindWithRole(trace.vocabulary, victimRole ?? 'node').noun);
  const rows = numbered.map(({ incident, label, id }): Text[] => [
    inFull.has(incident) ? { link: label, to: id } : label,
    incident.severity,
    when(incident.start),
    lengthOf(incident, trace),
    isOfNodes ? formatCount(incident.victims) : reached(incident),
  ]);
  const nodes = !isOfNodes ? 'Reached' : `${plural(capitalised(kindWithRole(trace.vocabulary, 'node').noun))} reached`;
  const lists = incidents.length > MOST_LISTED ? `are among the worst ${MOST_LISTED}, listed above, and ` : '';
  const inBrief = `The worst ${MOST_IN_FULL} ${lists}are told in full below. Any other can be had as a report of its own.`;
  const gaps = gapsOf(trace);
  const overview = overviewFigure(detailed, trace.extent(), gaps, zone);
  return [
    { type: 'heading', level: 2, text: `The ${counted(incidents.length, 'incident')}` },
    ...figures([overview], gaps.length > 0 ? 'Captures are missing where it is grey.' : undefined),
    ...table(['Incident', tight('Severity'), tight('First seen'), tight('Lasted'), numeric(nodes)], rows, MOST_LISTED),
    ...(incidents.length > MOST_IN_FULL ? [aside(inBrief)] : []),
    ...notes,
    ...detailed.flatMap(({ incident, label, id }): Block[] => {
      const [each, writeUp] = [inFull.get(incident)!, writeUpOfIncident(trace, incident)];
      return [
        { type: 'heading', level: 2, text: writeUp.title ? `${incident.id}. ${writeUp.title}` : label, id },
        ...summaryBlocks(setting, [each]),
        ...writeUpBlocks(writeUp, 3),
        ...incidentBlocks(setting, each, 3),
      ];
    }),
  ];
}

/** All of them, also for one incident: what someone found may hang on any time. */
function notesOf({ trace, when }: Setting): Block[] {
  const notes = readNotes(trace.db);
  const blocks = notes.slice(0, MOST_NOTES).flatMap(({ time, entity, kind, text }): Block[] => {
    const about = [entity === null ? '' : nameAt(trace, entity, time), kind === 'control' ? 'recorded action' : ''];
    const head = `${[when(time), ...about.filter(Boolean)].join(', ')}:`;
    if (/[\r\n]/.test(text)) return [labelled(head, ''), ...written(text)];
    return [labelled(head, text.replaceAll('\t', ' ') || 'Bookmark')];
  });
  const more = notes.length - MOST_NOTES;
  return more > 0 ? [...blocks, aside(`And ${counted(more, 'more note')}, which the trace holds.`)] : blocks;
}

function about({ trace, zone }: Setting, incidents: Incident[]): Block[] {
  const { interval } = paceOf(trace);
  const gaps = gapsOf(trace);
  const pace = interval === null ? '' : `, about every ${duration(interval)}`;
  const missing = `${counted(gaps.length, 'gap')} in the captures, ${duration(sum(gaps, ({ start, end }) => end - start))} in all.`;
  const warnings = readWarnings(trace.db).slice(-MOST_WARNINGS);
  const items = [
    `Written by Headwater ${VERSION} from ${basename(trace.path)}: ${counted(trace.extent().snapshots, 'snapshot')}${pace}. Times are in ${zone}.`,
    ...(gaps.length > 0 ? [missing] : []),
    ...warnings.map(({ message }) => `Warning: ${message}`),
    'A time is that of the first snapshot to show a change, which happened at some point since the one before.',
    'Causes are worked out from the snapshots. Observed evidence is read straight from one, and inferred evidence from several values. Confidence scores the evidence from 0 to 1, and is not a probability.',
  ];
  if (incidents.some(({ affects }) => affects === 'items'))
    items.push(
      'An output is the end of a flow, where nothing is passed on. It has stopped while its count stands still or it is down, which is known to about the time between two snapshots.',
      `Dropped ${trace.vocabulary.items} are only those that the system counts. The others are estimated against the usual rate: late ones were made up afterwards, and those that never came are lost, unless their source produced less while it was held up.`,
    );
  return [{ type: 'list', items }];
}
