import { basename, dirname } from 'node:path';
import type { Batch } from '../../../shared/model/records.ts';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { sum } from '../../../shared/text/numbers.ts';
import { MINUTE, type Millis } from '../../../shared/text/time.ts';
import type { ClockWatch, Witness } from '../../clock/clock-watch.ts';
import { CALENDAR_TIME, timesIn } from '../file-time.ts';
import type { Recorded } from '../source.ts';
import { snapshotOf } from '../tree.ts';
import { restoreReports, restoreState, scopeOf, takeBranch } from './branches.ts';
import { type Bundle, isUnnamed, UNNAMED } from './joining.ts';
import type { Piece } from './pieces.ts';
import { Pipeline, type Standing, statusOfState, summaryAfter } from './pipeline.ts';
import { mergedStages, type Stage } from './stages.ts';
import { FAILED, vocabulary } from './vocabulary.ts';

/** Files do not name their Data Collector, so those of any number of pipelines can go into one trace. */
const COLLECTOR = 'Data Collector';

const REMARKS = {
  name: 'A StreamSets file with no time of its own took it from its name.',
  modified: 'A StreamSets file with no time of its own, or in its name, took its modification time.',
  late: 'A StreamSets export that is added later applies from the end of the trace. Import all together to apply it throughout.',
  now: 'StreamSets input from a pipe has no time of its own, and took the time at which it was read.',
};

type Dated = Piece & { time: Millis; remark?: string };

/** A snapshot for each state, set of metrics and captured batch of one pipeline, in order of time. */
export function* timelineOf(
  bundle: Bundle,
  clock: ClockWatch,
  recorded: Recorded | undefined,
): Generator<{ snapshot: Snapshot; file: string; remark: string[] }> {
  const { id, known } = bundle;
  const pieces = distinctOf(bundle.pieces).map(dated);
  const jumps = clock.correct(
    pieces.filter(({ type }) => type !== 'export'),
    witnessOf,
  );
  pieces.sort((a, b) => a.time - b.time || a.order - b.order);
  const exports = pieces.filter((piece) => piece.type === 'export');
  const states = pieces.flatMap((piece) => (piece.type === 'state' ? [piece.state] : []));
  const failures = failureSnapshots(pieces, states);
  // An export is dated by its last edit, which may be years before anything happened.
  const moments = pieces.length > exports.length ? pieces.filter(({ type }) => type !== 'export') : pieces;
  const pipeline = new Pipeline(id);
  const last = recorded?.worldAt(Number.MAX_SAFE_INTEGER).get(pipeline.entity);
  // Put before snapshots that were stored without it, its labels and lanes would seem to vanish.
  if (last && known?.stages.every(({ stageName }) => !stageName))
    for (const piece of moments.filter(({ type, time }) => type === 'export' && time <= last.observedAt))
      Object.assign(piece, { time: last.observedAt + 1, remark: REMARKS.late });

  const seen = mergedStages([...(known?.stages ?? []), ...moments.flatMap(({ stages }) => stages)]);
  const exported = new Set(exports.flatMap(({ stages }) => stages.map(({ key }) => key)));
  const stagesWith = (own: Stage[] = []) => [...own, ...seen.filter(({ key }) => !exported.has(key))];
  pipeline.learnSecrets(exports.flatMap(({ secrets }) => secrets));
  pipeline.title = exports.at(-1)?.title ?? known?.title ?? (isUnnamed(id) ? titleOf(id, pieces[0]!) : undefined);

  // The trace's own history of a failure says more than its failure snapshot.
  const hasFailedNear = (time: Millis) =>
    !!last &&
    !!recorded!
      .worldAt(time + MINUTE)
      .get(pipeline.entity)
      ?.subtree()
      .some(({ kind, key }) => kind === 'error' && key !== FAILED);

  let previous: Snapshot | undefined;
  const latest: Partial<Record<Piece['type'], Millis>> = {};
  for (const piece of moments) {
    const time = Math.max(piece.time, (latest[piece.type] ?? 0) + 1);
    const shown =
      last &&
      piece.type !== 'metrics' &&
      (time > last.observedAt ? last : recorded!.worldAt(time - 1).get(pipeline.entity));
    if (shown) restoreReports(pipeline, shown);
    if (shown && (shown.stated?.time ?? 0) > (latest.state ?? 0)) restoreState(pipeline, shown);
    latest[piece.type] = time;
    const isFailure =
      piece.type === 'records' && piece.holds === 'failure' && !states.some(hasFailed) && !hasFailedNear(time);
    pipeline.stages = stagesWith((exports.findLast((each) => each.time <= piece.time) ?? exports[0])?.stages);
    let batches: Batch[] | undefined;
    if (piece.type === 'metrics') pipeline.measure(piece.measures, time);
    if (piece.type === 'state') {
      const measures = summaryAfter(states, states.indexOf(piece.state));
      pipeline.enter(piece.state, { measures, waiting: failures.get(piece.state)?.batches[0] });
    }
    if (piece.type === 'records') {
      if (isFailure) failBy(pipeline, piece);
      batches = captured(pipeline, piece);
    }
    const scope = scopeOf(pipeline, isFailure ? 'state' : piece.type);
    const root = { kind: 'collector', key: COLLECTOR, children: [takeBranch(pipeline, scope)] };
    previous = snapshotOf(vocabulary, root, time, scope, previous);
    yield {
      snapshot: { ...previous, batches },
      file: piece.file,
      remark: [piece.remark ?? [], bundle.remark ?? [], jumps.splice(0)].flat(),
    };
  }
}

/** The same state is in the history and in the file of the current state, and files get copied. */
function distinctOf(pieces: Piece[]): Piece[] {
  const distinct = Map.groupBy(pieces, (piece) =>
    piece.type === 'state' ? `${piece.time} ${piece.state.status}` : piece,
  );
  return [...distinct.values()].map(([piece]) => piece!);
}

function witnessOf(piece: Piece): Witness {
  const { type, file, order } = piece;
  const batches = type === 'metrics' ? piece.measures.pipeline.batchCount : undefined;
  const counters: Witness['counters'] = batches !== undefined && batches >= 0 ? { batches } : {};
  return { scope: type, file, order, counters, mayReset: true };
}

/** Metrics show the time only to within a few seconds, so one in the name of their file comes first. */
function dated(piece: Piece): Dated {
  const path = piece.file.replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, '');
  const { ofFile, ofFolder } = timesIn(path);
  const own = piece.type === 'metrics' ? (ofFile ?? piece.time) : piece.time;
  const time = own ?? ofFile ?? ofFolder;
  if (time !== undefined) return { ...piece, time, remark: own === undefined ? REMARKS.name : undefined };
  return { ...piece, time: piece.modified ?? Date.now(), remark: piece.modified ? REMARKS.modified : REMARKS.now };
}

const hasFailed = ({ status }: Standing) => statusOfState(status) === 'failed';

/** A pipeline keeps only one at a time, so among several failures it takes the snapshot's own time to tell whose it is. */
function failureSnapshots(pieces: Dated[], states: Standing[]): Map<Standing, Piece<'records'>> {
  const failures = states.filter((state, index) => hasFailed(state) && !(index > 0 && hasFailed(states[index - 1]!)));
  const found = new Map<Standing, Piece<'records'>>();
  for (const piece of pieces) {
    if (piece.type !== 'records' || piece.holds !== 'failure') continue;
    const distance = ({ timeStamp }: Standing) => Math.abs(timeStamp - piece.time);
    const [nearest] = failures.toSorted((a, b) => distance(a) - distance(b));
    if (nearest && (distance(nearest) <= MINUTE || (failures.length === 1 && piece.remark))) found.set(nearest, piece);
  }
  return found;
}

function failBy(pipeline: Pipeline, { time, batches }: Dated & { type: 'records' }): void {
  const message = 'it left a failure snapshot; the error itself is in its run history';
  pipeline.enter({ id: pipeline.id, status: FAILED, timeStamp: time, message }, { waiting: batches[0] });
}

function captured(pipeline: Pipeline, { file, batches, holds, label, time }: Dated & { type: 'records' }): Batch[] {
  const stem = stemOf(file).replace(`${pipeline.id}_`, '');
  const key = pipeline.scrub(stem === 'snapshot' && label ? basename(dirname(file)) : stem);
  const all = pipeline.capture(batches, label ?? key, holds, time);
  const attributes = { state: 'captured', failure: holds === 'failure', records: sum(all, (b) => b.records.length) };
  pipeline.attach('', { kind: 'snapshot', key, attributes });
  return all;
}

const stemOf = (file: string) => basename(file).replace(/\.json(?:\.\w+)?$/i, '');

/** Metrics come as a series, of which any file may be read first. So its number or time gives way to the id's hash. */
function titleOf(id: string, { type, file }: Piece): string {
  if (type !== 'metrics') return stemOf(file);
  const words = stemOf(file)
    .replace(CALENDAR_TIME, '')
    .replace(/^\P{L}+|\P{L}+$/gu, '');
  return words ? id.replace(UNNAMED, () => `${words}-`) : id;
}
