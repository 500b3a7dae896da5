import { withLocalTimes } from '../../shared/analysis/answers/local-times.ts';
import { harmed, spanOfHarm, subjectIn } from '../../shared/analysis/answers/lookup.ts';
import { howFarBehind, whatHappened, whatItCost } from '../../shared/analysis/answers/sentences.ts';
import { type IncidentRecord, sumOfEstimates } from '../../shared/model/incident-record.ts';
import type { Incident, Losses } from '../../shared/model/incidents.ts';
import { kindWithRole, own } from '../../shared/model/vocabulary.ts';
import { counted, formatCount, maxBy } from '../../shared/text/numbers.ts';
import { capitalised, list } from '../../shared/text/strings.ts';
import { duration } from '../../shared/text/time.ts';
import { ancestryOf, entryIn } from '../queries/entities/entries.ts';
import { type Block, type Text, table, tight } from './blocks.ts';
import type { Setting } from './incident.ts';
import { endingOf } from './milestones.ts';
import { COLLECTION_FATES, lengthOf, merged, type Outage, outagesOf } from './outputs.ts';

/** Beyond these, applications go into a table, and causes are counted. */
const MOST_IN_WORDS = 3;
const MOST_ROWS = 15;
/** More of a log than this waits for the part that engineers read. */
const LONGEST_QUOTE = 80;
/** A title gives one length for all that lasted this share of the longest. */
const ALIKE = 0.9;
/** Below this confidence, a cause is given with a doubt. */
const SURE = 0.7;

const GRAVEST_FIRST: Outage['fate'][] = [
  'stopped',
  'offline',
  'unwritable',
  'slowed',
  'under-replicated',
  'unknown',
  'kept up',
];

export interface Told {
  incident: Incident;
  record: IncidentRecord;
  outages: Outage[];
}

export function told({ trace, zone }: Setting, incident: Incident): Told {
  const record = trace.records(incident.start, incident.start).find(({ id }) => id === incident.id)!;
  return { incident, record: withLocalTimes(record, zone, record.start), outages: outagesOf(trace, record) };
}

/** The gravest first. What befell an application alike in several incidents is added up. */
function outagesIn(all: Told[]): Outage[] {
  const rank = ({ fate }: Outage) => GRAVEST_FIRST.indexOf(fate);
  const byName = Map.groupBy(
    all.flatMap(({ outages }) => outages),
    ({ name }) => name,
  );
  const gravest = [...byName.values()].flatMap((ofOne) => {
    const alike = ofOne.filter((each) => each.stretches.length > 0 || rank(each) === Math.min(...ofOne.map(rank)));
    // All of its output and some of it are two claims, which do not add up.
    return [
      ...Map.groupBy(alike, ({ fate, some, share }) =>
        JSON.stringify([fate, some, fate === 'slowed' && share]),
      ).values(),
    ].map((same) => ({
      ...same[0]!,
      share: same.every(({ share }) => share === same[0]!.share) ? same[0]!.share : undefined,
      bound: same.find(({ bound }) => bound)?.bound,
      stretches: merged(same.flatMap(({ stretches }) => stretches)),
    }));
  });
  return gravest.sort(
    (a, b) => rank(a) - rank(b) || Number(!!a.some) - Number(!!b.some) || lengthOf(b.stretches) - lengthOf(a.stretches),
  );
}

const percent = (share: number) => (share < 0.01 ? 'under 1%' : `${Math.round(100 * share)}%`);

function whatBefell({ fate, share }: Outage): string {
  const phrases = {
    stopped: 'stopped',
    offline: 'was wholly or partly offline',
    unwritable: 'refused some or all writes',
    slowed: `fell to ${percent(share ?? 0)} of its usual rate`,
    'under-replicated': 'was short of a replica',
    'kept up': 'kept up',
    unknown: 'could not be measured against its usual rate',
  };
  return phrases[fate];
}

const isOfCollection = ({ fate }: Outage) => COLLECTION_FATES.some((each) => each === fate);

function subjectOf(outage: Outage): string {
  const { name, some } = outage;
  if (isOfCollection(outage)) return capitalised(name);
  return some ? `${some.count} of the ${some.of} outputs of ${name}` : `The output of ${name}`;
}

/** Empty where one capture is all that shows it. */
function howLong({ stretches, bound }: Outage): string {
  const length = lengthOf(stretches);
  return length === 0 ? '' : [stretches.length > 1 && 'a total of', bound, duration(length)].filter(Boolean).join(' ');
}

/** The gravest thing that the users of the applications met with. Undefined if they met with nothing. */
export function titleOf(setting: Setting, all: Told[]): string | undefined {
  const outages = outagesIn(all);
  const [worst] = outages;
  if (!worst || worst.stretches.length === 0) return undefined;
  const alike = outages.filter(({ fate }) => fate === worst.fate);
  const names = [...new Set(alike.map(({ name }) => name))];
  const { noun } = kindWithRole(setting.trace.vocabulary, isOfCollection(worst) ? 'collection' : 'group');
  const whose = names.length > 2 ? counted(names.length, noun) : list(names);
  const isPart =
    alike.some(({ some }) => some) && !names.every((name) => alike.some((each) => each.name === name && !each.some));
  const subject = isOfCollection(worst) ? capitalised(whose) : `${isPart ? 'Some output' : 'Output'} of ${whose}`;
  const verb =
    { offline: 'went offline', unwritable: 'refused writes', 'under-replicated': 'lacked a replica' }[
      worst.fate as string
    ] ?? worst.fate;
  const longest = maxBy(alike, ({ stretches }) => lengthOf(stretches))!;
  const differ = alike.some(({ stretches }) => lengthOf(stretches) < ALIKE * lengthOf(longest.stretches));
  const length = howLong({ ...longest, bound: longest.bound ?? (differ ? 'up to' : undefined) });
  const lead = differ && longest.bound === 'at least' ? ', the longest for' : ' for';
  return `${subject} ${verb}${length && `${lead} ${length}`}`;
}

/** What a manager asks first. `all` are the worst first, and `untold` are those beyond them. */
export function summaryBlocks(setting: Setting, all: Told[], untold: Incident[] = []): Block[] {
  const { trace, when } = setting;
  const outages = outagesIn(all);
  const hit = outages.filter(({ stretches }) => stretches.length > 0);
  const sentenceOf = (outage: Outage) => {
    const [[first], length] = [outage.stretches, howLong(outage)];
    const { fate, share, stretches } = outage;
    const times = stretches.length > 1 ? ` ${formatCount(stretches.length)} times,` : '';
    const lead = length ? `${times} for ${length}, from` : ' at';
    const time = first ? `${lead} ${when(first.start)}` : '';
    const overall =
      fate === 'stopped' && share !== undefined
        ? ` Over the ${duration(stretches.at(-1)!.end - first!.start)} from its first stop to its last, it averaged ${percent(share)} of its usual rate.`
        : '';
    return `${subjectOf(outage)} ${whatBefell(outage)}${time}.${overall}`;
  };
  const inWords = hit.length > MOST_IN_WORDS ? hit.slice(0, MOST_IN_WORDS) : outages.slice(0, MOST_IN_WORDS + 1);
  const impact = [
    ...inWords.map(sentenceOf),
    ...(outages.length > inWords.length ? ['The table below has the rest.'] : []),
    ...(hit.length > 0 ? [] : lagsIn(setting, all)),
    ...(untold.length > 0 ? [`This leaves out ${counted(untold.length, 'lesser incident')}.`] : []),
  ];
  const incidents = [...all.map(({ incident }) => incident), ...untold];
  const causes = all.slice(0, MOST_IN_WORDS).map((each) => causeOf(setting, each));
  const more = incidents.length - causes.length;
  const rows = outages.map((outage): Text[] => [
    outage.name,
    `${outage.some ? `${outage.some.count} of ${outage.some.of} ` : ''}${whatBefell(outage)}`,
    outage.stretches[0] ? when(outage.stretches[0].start) : '',
    howLong(outage),
  ]);
  const { noun } = kindWithRole(trace.vocabulary, outages.some(isOfCollection) ? 'collection' : 'group');
  const heads = [capitalised(noun), outages.some(isOfCollection) ? 'State' : 'Output', tight('From'), tight('For')];
  return [
    {
      type: 'answers',
      answers: [
        ['What was hit', impact.length > 0 ? impact : [nothingKnown(setting, incidents)]],
        ['What was lost', [lossesIn(setting, incidents)]],
        ['Why', [...causes, ...(more > 0 ? [`And ${counted(more, 'more cause')}, listed below.`] : [])]],
        ['Is it over', [statusOf(setting, all, incidents)]],
      ],
    },
    ...(outages.length > inWords.length ? table(heads, rows, MOST_ROWS) : []),
  ];
}

function nothingKnown({ trace }: Setting, incidents: Incident[]): string {
  return incidents.every(({ affects }) => affects === 'replicas')
    ? `The captures name no ${kindWithRole(trace.vocabulary, 'collection').noun} that suffered.`
    : 'No output is known to have stopped or slowed.';
}

function lagsIn({ zone }: Setting, all: Told[]): string[] {
  const lags = all.flatMap(({ record }) => record.lags.slice(0, 1)).slice(0, MOST_IN_WORDS);
  return lags.map((lag) => `${capitalised(lag.name)} was ${howFarBehind(lag, zone)}.`);
}

function lossesIn({ trace: { vocabulary } }: Setting, incidents: Incident[]): string {
  const tolls = incidents.filter(({ affects }) => affects === 'items').map(({ toll }) => toll);
  if (tolls.length === 0) return `Not known: the captures do not show what clients failed to send.`;
  const total = (field: keyof Losses) => sumOfEstimates(tolls.map((toll) => toll[field]));
  const toll = { dropped: total('dropped'), lost: total('lost'), delayed: total('delayed'), owed: total('owed') };
  const cost = whatItCost(vocabulary, toll);
  const verdict = tolls.some(({ lost }) => lost === null)
    ? `The captures cannot tell whether any ${cost ? 'others' : vocabulary.items} were lost.`
    : toll.lost || toll.dropped
      ? ''
      : toll.owed
        ? 'Nothing so far.'
        : 'Nothing, as far as the counts show.';
  const sentences = [cost && `${capitalised(cost)}.`, verdict].filter(Boolean);
  return (verdict.startsWith('Nothing') ? sentences.reverse() : sentences).join(' ');
}

function causeOf({ trace, zone }: Setting, { incident, record }: Told): string {
  const holder = ancestryOf(trace, subjectIn(trace, record.root.entity))
    .slice(1)
    .map((id) => entryIn(trace, id, record.start))
    .find((entry) => entry?.role === 'group');
  const { role, kind } = trace.entry(record.root.entity) ?? {};
  const { noun = '', hasOpaqueKey } = own(trace.vocabulary.kinds, kind) ?? {};
  const given = role === 'host' && !hasOpaqueKey ? `${noun} ${record.root.name}` : record.root.name;
  // A name keeps its case, and a noun before it begins the sentence.
  const name = given.startsWith(`${noun} `) ? capitalised(given) : given;
  const quote = (record.quote ?? '').length > LONGEST_QUOTE ? '' : record.quote;
  const happened = whatHappened({ vocabulary: trace.vocabulary, zone }, { ...record, quote }, name);
  const doubt = incident.confidence < SURE ? ' The evidence leaves room for doubt.' : '';
  return `${holder && !happened.includes(holder.label) ? `In ${holder.label}: ` : ''}${happened}.${doubt}`;
}

function haveVictimsRecovered(record: IncidentRecord): boolean {
  const spans = harmed(record).map(spanOfHarm);
  return spans.length > 0 && spans.every(({ end, isCutOff }) => end !== null && !isCutOff);
}

function statusOf({ trace, when }: Setting, all: Told[], incidents: Incident[]): Text {
  const last = when(trace.extent().end);
  const open = incidents.filter(({ end }) => end === null).length;
  if (open > 0) {
    const which =
      incidents.length === 1
        ? 'It was'
        : open === incidents.length
          ? `All ${open} incidents were`
          : `${open} of the ${incidents.length} incidents ${open === 1 ? 'was' : 'were'}`;
    const hit = all.flatMap(({ outages }) => outages).filter(({ stretches }) => stretches.length > 0);
    const isBack =
      hit.length > 0 &&
      all.length === incidents.length &&
      hit.every(({ fate, bound }) => fate === 'stopped' && bound !== 'at least');
    const resumed = isBack
      ? ` Output had resumed by ${when(Math.max(...hit.map(({ stretches }) => stretches.at(-1)!.end)))}.`
      : '';
    const remains = all.length === incidents.length && all.every(({ record }) => haveVictimsRecovered(record));
    const rest = remains ? ' The victims had recovered, and only the cause remained.' : '';
    return [{ strong: 'No.' }, ` ${which} still under way when the trace ends, at ${last}.${resumed}${rest}`];
  }
  const end = Math.max(...incidents.map((each) => each.end!));
  const endings = all.map(({ record }) => endingOf(record));
  const ended = `${incidents.length === 1 ? 'It' : 'The last incident'} ended at ${when(end)}`;
  if (endings.some(({ isCutOff }) => isCutOff))
    return [{ strong: 'Yes, but without a recovery.' }, ` ${ended}, and what had suffered was no longer running.`];
  if (endings.some(({ isBehind }) => isBehind))
    return [{ strong: 'Not quite.' }, ` ${ended}, but the backlog was not seen to clear by ${last}.`];
  const caughtUp = Math.max(...endings.map((each) => each.caughtUp));
  return [
    { strong: 'Yes.' },
    ` ${ended}${caughtUp > end ? `, and the backlog had cleared by ${when(caughtUp)}` : ''}.`,
  ];
}
