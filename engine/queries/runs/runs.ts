import type { Launch, Run, RunSummary } from '../../../shared/api/review.ts';
import type { Incident } from '../../../shared/model/incidents.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { type EntityId, ROOT } from '../../../shared/model/snapshot.ts';
import { kindWithRole, statusOf, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import { UserError } from '../../../shared/text/errors.ts';
import { sum } from '../../../shared/text/numbers.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { childrenIn } from '../entities/entries.ts';
import { historiesOf, type Standing } from './histories.ts';
import { errorOf, isOver, type Life, lastCounted, livesOf, summaryOf } from './repeated-runs.ts';
import { type NodeHistory, totalsOf } from './totals.ts';

/** Each job's lifecycle, without reading its counters. */
export function runsOf(trace: Trace): Run[] {
  return historyOfRuns(trace).map(({ run }) => run);
}

/** Of one job, or of all; and of one of its runs, or of all. */
export function runSummaries(trace: Trace, only?: EntityId, number?: number): RunSummary[] {
  const runs = historyOfRuns(trace, only).filter(({ run }) => run.number === (number ?? run.number));
  if (only !== undefined && runs.length === 0) {
    const { kind, noun } = kindWithRole(trace.vocabulary, 'group');
    const problem = trace.entry(only)?.kind === kind ? 'has no such run in' : `is not a ${noun} of`;
    throw new UserError(`${only} ${problem} this trace.`);
  }
  return runs.map(({ run, nodes, histories, repeated }) => {
    if (repeated) return summaryOf(trace, run, childrenIn(trace, run.entity, 'node'), repeated.counted);
    const { totals, byLaunch } = totalsOf(trace, nodes, (entity) => histories.get(entity)?.[0]?.attributes);
    const launches = nodes.flatMap(({ entry: { entity, name }, launches }) =>
      launches.map((launch, index) => ({ entity, name, number: index + 1, ...launch, totals: byLaunch.get(launch)! })),
    );
    return { ...run, totals, launches };
  });
}

interface RunHistory {
  run: Run;
  nodes: NodeHistory[];
  histories: Map<EntityId, Standing[]>;
  /** For one of several runs of a group: the snapshot that has its totals. */
  repeated?: { counted: Millis | undefined };
}

function historyOfRuns(trace: Trace, only?: EntityId): RunHistory[] {
  const histories = historiesOf(trace, only);
  const incidents = trace.incidents();
  const withHistory = (entries: CatalogEntry[]) => entries.filter(({ entity }) => histories.has(entity));
  return withHistory(childrenIn(trace, ROOT, 'group'))
    .flatMap((group): RunHistory[] => {
      if (trace.vocabulary.kinds[group.kind]!.runsRepeatedly) return repeatedRuns(trace, group, histories, incidents);
      const nodes = withHistory(childrenIn(trace, group.entity, 'node')).map((entry): NodeHistory => {
        const standings = histories.get(entry.entity)!;
        return { entry, standings, launches: launchesOf(trace.vocabulary, entry.kind, standings) };
      });
      return [
        { run: toRun(trace.vocabulary, group, histories.get(group.entity)!, nodes, incidents), nodes, histories },
      ];
    })
    .sort((a, b) => a.run.start - b.run.start);
}

function repeatedRuns(trace: Trace, group: CatalogEntry, histories: RunHistory['histories'], incidents: Incident[]) {
  const { vocabulary } = trace;
  const statusIn = ({ attributes }: Standing) => statusOf(vocabulary, group.kind, attributes ?? {});
  const lives = livesOf(vocabulary, group.kind, histories.get(group.entity)!);
  const counted = lastCounted(trace, group.entity, lives);
  const nodes = childrenIn(trace, group.entity, 'node').length;
  const hasRun = ({ standings }: Life) => standings.some((each) => (statusIn(each) ?? 'stopped') !== 'stopped');
  return lives
    .flatMap((life, index) => (hasRun(life) || counted[index] !== undefined ? [{ life, counted: counted[index] }] : []))
    .map(({ life: { standings, until }, counted }, index): RunHistory => {
      const [first, failure] = [standings[0]!, standings.find((each) => statusIn(each) === 'failed')];
      const during = incidents.filter(({ start, end }) => start <= until && (end ?? until) > first.time);
      const run = toRun(vocabulary, group, standings, [], during);
      // What becomes of it while it rests, such as an edit, is no part of the run.
      const ending = standings.find(({ time }) => time === counted && time >= (run.end ?? Infinity));
      const last = ending?.time ?? standings.find(({ time }) => time > (run.end ?? Infinity))?.time ?? until;
      Object.assign(run, {
        number: index + 1,
        error: failure ? errorOf(trace, group.entity, failure) : null,
        beganEarlier: statusIn(first) !== 'new',
        // Without a state, nothing says that it ran on.
        end: statusIn(standings.at(-1)!) ? run.end : (counted ?? run.end),
        lifecycle: run.lifecycle.filter(({ time }) => time <= last),
        nodes,
      });
      return { run, nodes: [], histories, repeated: { counted } };
    });
}

function toRun(
  vocabulary: Vocabulary,
  { entity, name, kind }: CatalogEntry,
  standings: Standing[],
  nodes: NodeHistory[],
  incidents: Incident[],
): Run {
  const { fields } = vocabulary;
  const first = standings[0]!;
  const relaunches = nodes.map(({ launches }) => launches.length - 1);
  const lastAlive = standings.findLastIndex((standing) => !isOver(vocabulary, kind, standing));
  return {
    entity,
    name,
    number: 1,
    error: null,
    application: first.attributes?.[fields.application] ?? null,
    submitted: Number(first.attributes?.[fields.submitted]) * SECOND || null,
    start: first.time,
    end: standings[lastAlive + 1]?.time ?? null,
    beganEarlier: first.initial && statusOf(vocabulary, kind, first.attributes ?? {}) !== 'new',
    lifecycle: standings
      .map(({ time, attributes }) => ({ time, state: attributes && (attributes[fields.state] ?? 'present') }))
      .filter(({ state }, index, all) => state !== all[index - 1]?.state),
    nodes: nodes.length,
    restarts: vocabulary.kinds[kind]!.failsTogether ? Math.max(0, ...relaunches) : sum(relaunches, Number),
    incidents: incidents.filter(({ groups }) => groups.some((group) => group.entity === entity)).length,
  };
}

/** A launch begins with a new process id, or when a node that was down runs again: containers reuse ids. */
function launchesOf(vocabulary: Vocabulary, kind: string, standings: Standing[]): Launch[] {
  const { fields, noReason } = vocabulary;
  const launches: Launch[] = [];
  let wasUp = false;
  for (const standing of standings) {
    const { time, attributes, restarted, initial } = standing;
    const status = attributes ? (statusOf(vocabulary, kind, attributes) ?? 'up') : null;
    const [state, reason] = [attributes?.[fields.state], attributes?.[fields.reason]];
    const isDown = isOver(vocabulary, kind, standing) || (wasUp && status === 'starting');
    const because = reason && reason !== noReason ? ` (${reason})` : '';
    const ending = !attributes ? 'disappeared' : `${isDown ? state : 'restarted'}${because}`;

    let last = launches.at(-1);
    const wasOnlyHidden = last?.ending === 'disappeared' && !restarted && last.id === attributes?.[fields.launch];
    if (last && wasOnlyHidden) Object.assign(last, { end: null, ending: null });
    if (last?.end === null && restarted) Object.assign(last, { end: time, ending });
    if (!last || restarted || (last.end !== null && status === 'up')) {
      last = {
        start: time,
        end: null,
        beganEarlier: initial && status !== 'new',
        id: null,
        host: null,
        state: null,
        ending: null,
      };
      launches.push(last);
      wasUp = false;
    }
    if (last.end !== null) continue;
    last.state = state ?? last.state;
    if (status === 'up' || !Number(last.id)) last.id = attributes?.[fields.launch] || last.id;
    if (status === 'up' || !last.host) last.host = attributes?.[fields.host] || last.host;
    if (restarted ? isOver(vocabulary, kind, standing) : isDown) Object.assign(last, { end: time, ending });
    wasUp ||= status === 'up';
  }
  return launches;
}
