import { harmed, spanOfHarm, subjectIn } from '../../shared/analysis/answers/lookup.ts';
import { howFarBehind, howMany, whatFollowed, whatHappened } from '../../shared/analysis/answers/sentences.ts';
import type { IncidentRecord, Victim } from '../../shared/model/incident-record.ts';
import { counted } from '../../shared/text/numbers.ts';
import type { Millis } from '../../shared/text/time.ts';
import { eventsNumbered, selectSeqs } from '../index/readers/events.ts';
import type { Trace } from '../index/trace.ts';
import { changesBetween } from '../queries/changes/changes.ts';
import type { Text } from './blocks.ts';

/** Of each sort, so that a crash loop cannot crowd out the recovery. */
const FIRST = 4;
const LAST = 2;

export interface Milestone {
  time: Millis;
  text: Text;
}

/** The story in a few lines: what the root did, how the trouble spread, and how it receded. */
export function milestonesOf(trace: Trace, record: IncidentRecord, zone: string): Milestone[] {
  const { vocabulary } = trace;
  const victims = harmed(record);
  const stages = victims.flatMap((victim) => {
    const milder = victim.symptoms.filter(({ start }) => start < spanOfHarm(victim).start);
    const worst = { ...victim, symptoms: victim.symptoms.slice(milder.length) };
    return milder.length > 0 ? [{ ...victim, symptoms: milder }, worst] : [worst];
  });
  const onsets = [...Map.groupBy(stages, ({ symptoms }) => symptoms[0]!.start)].map(([time, those]) => ({
    time,
    text: `${whatFollowed(vocabulary, those)}.`,
  }));
  const endings = (all: Victim[], what: (isOne: boolean) => string) =>
    [...Map.groupBy(all, ({ symptoms }) => symptoms.at(-1)!.end)].flatMap(([time, those]) => {
      const who = those.length === 1 ? those[0]!.name : howMany(vocabulary, those);
      return time === null ? [] : { time, text: `${who} ${what(those.length === 1)}.` };
    });
  const { cutOff = [], others = [] } = Object.groupBy(victims, ({ symptoms }) =>
    symptoms.at(-1)!.isCutOff ? 'cutOff' : 'others',
  );
  const recoveries = endings(others, () => 'recovered');
  const endsOfRuns = endings(cutOff, (isOne) => `ended with ${isOne ? 'its run' : 'their runs'}, without recovering`);
  const opening = whatHappened({ vocabulary, zone }, { ...record, detail: null });
  return [
    { time: Math.min(record.latest, record.start), text: { strong: `${opening}.` } },
    ...ends(eventsOfRoot(trace, record), 'change', 'of the cause'),
    ...ends(movesOfVictims(trace, record), 'move', 'of victims'),
    ...ends(onsets, 'snapshot', 'in which it spread'),
    ...ends(recoveries, 'snapshot', 'with recoveries'),
    ...ends(endsOfRuns, 'snapshot', 'in which runs ended'),
    ...endOf(trace, record, zone),
  ].sort((a, b) => a.time - b.time);
}

/** That the flow resumed and that it caught up are two moments. It may also have ended with the runs that it hit. */
export function endingOf({ end, lags, victims, toll }: IncidentRecord) {
  return {
    isCutOff: victims.length > 0 && victims.every(({ symptoms }) => symptoms.at(-1)!.isCutOff),
    isBehind: lags.some(({ caughtUp }) => caughtUp === null) || !!toll.owed,
    caughtUp: Math.max(end ?? 0, ...lags.map((lag) => lag.caughtUp ?? 0)),
  };
}

function endOf(trace: Trace, record: IncidentRecord, zone: string): Milestone[] {
  const strong = (time: Millis, text: string) => ({ time, text: { strong: text } });
  const [{ end }, furthest, last] = [record, record.lags[0], trace.extent().end];
  const peak = furthest ? [{ time: furthest.time, text: `${furthest.name} was ${howFarBehind(furthest, zone)}.` }] : [];
  if (end === null) return [...peak, strong(last, 'The trace ends, with the incident still under way.')];
  const { isCutOff, isBehind, caughtUp } = endingOf(record);
  if (isCutOff) return [...peak, strong(end, 'It ended with the run, and not in a recovery.')];
  if (isBehind) return [...peak, strong(end, 'The flow resumed.'), strong(last, 'It was not seen to catch up.')];
  if (caughtUp === end)
    return [...peak, strong(end, furthest ? 'The flow resumed, and had caught up.' : 'It was over.')];
  return [...peak, strong(end, 'The flow resumed.'), strong(caughtUp, 'It had caught up.')];
}

function ends(milestones: Milestone[], noun: string, which: string): Milestone[] {
  const sorted = milestones.toSorted((a, b) => a.time - b.time);
  const between = sorted.length - FIRST - LAST;
  if (between < 2) return sorted;
  const aside = `From here on, ${counted(between, `more ${noun}`)} ${which}.`;
  return [...sorted.slice(0, FIRST), { time: sorted[FIRST]!.time, text: { aside } }, ...sorted.slice(-LAST)];
}

function eventsOfRoot(trace: Trace, { root, start, end, interval }: IncidentRecord): Milestone[] {
  const { state, reason } = trace.vocabulary.fields;
  const times: [Millis, Millis] = [start - interval, end ?? Number.MAX_SAFE_INTEGER];
  const seqs = selectSeqs(trace, { times, entities: [subjectIn(trace, root.entity)] });
  const events = eventsNumbered(trace, seqs).filter(
    ({ kind, field }) => kind !== 'changed' || field === state || field === reason,
  );
  return [...Map.groupBy(events, ({ time }) => time)].map(([time, together]) => ({
    time,
    text: `${together[0]!.name}: ${together.map(({ summary }) => summary).join('; ')}`,
  }));
}

/** They may be why the victims recovered while the cause remained. */
function movesOfVictims(trace: Trace, { start, end, victims }: IncidentRecord): Milestone[] {
  const hit = new Set(victims.map(({ entity }) => entity));
  return changesBetween(trace, start, end ?? trace.extent().end)
    .filter(({ kind, nodes }) => kind === 'move' && nodes.some((node) => hit.has(node)))
    .map(({ time, summary }) => ({ time, text: `${summary}.` }));
}
