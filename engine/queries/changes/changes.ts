import type { SystemChange } from '../../../shared/model/changes.ts';
import { topOf } from '../../../shared/model/coverage.ts';
import { conditionOf } from '../../../shared/model/replay.ts';
import { type EntityId, ROOT } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { eventsNumbered, identityOf, selectSeqs, seqRange, subjectsChanged } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { untilChanged } from '../../index/trace-cache.ts';
import { childrenIn } from '../entities/entries.ts';
import { versionsOfAll } from '../entities/history.ts';
import { deployOf, predecessors } from './deploys.ts';
import type { FoundChange } from './found.ts';
import { changesAmongPeers, movesOf, rescalesOf } from './reshaping.ts';
import { type Outline, outlinesOf, type Shape, shapesOf } from './shapes.ts';

interface Known {
  seqs: [oldest: number, newest: number];
  /** Of the newest event. */
  identity: string | undefined;
  /** Of the jobs that have been asked about. To find them takes the history of all that is in a job. */
  shapes: Map<EntityId, Shape[]>;
  /** Of all runs, in order of start. */
  outlines: Outline[];
  replaced: Map<Outline, Outline>;
  amongPeers: FoundChange[];
}

const knownOf = untilChanged((trace, outdated?: Known): Known => {
  const seqs = seqRange(trace);
  const groups = childrenIn(trace, ROOT, 'group');
  const shapes = shapesThatHold(trace, seqs, outdated);
  const parts = childrenIn(trace, ROOT, 'collection').flatMap(({ entity }) => childrenIn(trace, entity, 'part'));
  const wanted = [...groups.filter(({ entity }) => !shapes.has(entity)), ...childrenIn(trace, ROOT, 'node'), ...parts];
  const histories = versionsOfAll(
    trace,
    wanted.map(({ entity }) => entity),
  );
  const outlines = groups
    .flatMap((group) => shapes.get(group.entity) ?? outlinesOf(trace, group, histories.get(group.entity)!))
    .sort((a, b) => a.run.start - b.run.start);
  return {
    seqs,
    identity: identityOf(trace, seqs[1]),
    shapes,
    outlines,
    replaced: predecessors(trace.vocabulary, outlines),
    amongPeers: changesAmongPeers(trace, parts, histories),
  };
});

/** A recording is asked after each capture, which leaves most jobs as they were. */
function shapesThatHold(trace: Trace, [oldest, newest]: Known['seqs'], outdated: Known | undefined): Known['shapes'] {
  if (!outdated?.identity || outdated.seqs[0] !== oldest || identityOf(trace, outdated.seqs[1]) !== outdated.identity)
    return new Map();
  const shapes = new Map(outdated.shapes);
  const since = selectSeqs(trace, { seqs: [outdated.seqs[1] + 1, newest], blips: true });
  for (const { entity, kind } of eventsNumbered(trace, since)) if (!conditionOf(kind)) shapes.delete(topOf(entity));
  return shapes;
}

function shapeOf(trace: Trace, { run }: Outline): Shape {
  const { shapes } = knownOf(trace);
  if (!shapes.has(run.entity)) shapes.set(run.entity, shapesOf(trace, trace.entry(run.entity)!));
  return shapes.get(run.entity)![run.number - 1]!;
}

function changesWith(trace: Trace, outlines: Outline[]): FoundChange[] {
  const { replaced, amongPeers } = knownOf(trace);
  const ofGroups = outlines.flatMap((outline) => {
    const shape = shapeOf(trace, outline);
    const old = replaced.has(outline) ? shapeOf(trace, replaced.get(outline)!) : undefined;
    return [...deployOf(trace.vocabulary, shape, old), ...rescalesOf(trace, shape, old), ...movesOf(trace, shape)];
  });
  const { start } = trace.extent();
  // A trace that begins with its job shows nothing that this changed.
  return [...ofGroups, ...amongPeers].filter(({ time }) => time > start).sort((a, b) => a.time - b.time);
}

/** The deploys, rescales and moves from one time to another, by time. It looks only into jobs in which anything happened then. */
export function changesBetween(trace: Trace, from: Millis, to: Millis): FoundChange[] {
  const isWithin = (time: Millis) => from <= time && time <= to;
  const subjects = subjectsChanged(trace, from, to).filter((subject) => !trace.entry(subject)?.link);
  const touched = new Set(subjects.map(topOf));
  const begins = ({ start }: Outline['run']) => isWithin(start) && start > trace.extent().start;
  const outlines = knownOf(trace).outlines.filter(({ run }) => touched.has(run.entity) || begins(run));
  return changesWith(trace, outlines).filter(({ time }) => isWithin(time));
}

/** The jobs that had a run at a time. */
export function groupsAt(trace: Trace, time: Millis): EntityId[] {
  return knownOf(trace).outlines.flatMap(({ run }) =>
    run.start <= time && time <= (run.end ?? time) ? run.entity : [],
  );
}

/** Reads what `changesIn` needs for about `budget`, and says whether that is all of it. */
export function readForChanges(trace: Trace, budget: Millis): boolean {
  const deadline = performance.now() + budget;
  const { outlines, shapes } = knownOf(trace);
  for (const outline of outlines) {
    if (shapes.has(outline.run.entity)) continue;
    shapeOf(trace, outline);
    if (performance.now() >= deadline) return false;
  }
  return true;
}

export const asTold = ({ groups, nodes, hosts, ...change }: FoundChange): SystemChange => change;

/** Every deploy, rescale and move that a trace shows, by time. */
export const changesIn = (trace: Trace) => changesWith(trace, knownOf(trace).outlines).map(asTold);
