import { subjectOf } from '../../../shared/analysis/signals/catalog.ts';
import type { Comparison, Difference, FieldChange } from '../../../shared/api/review.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import { healthOf } from '../../../shared/model/health.ts';
import { logicalNames } from '../../../shared/model/logical-names.ts';
import { entryAt } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { own } from '../../../shared/model/vocabulary.ts';
import type { World } from '../../../shared/model/world.ts';
import { UserError } from '../../../shared/text/errors.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { readScopes } from '../../store/contents.ts';
import { momentAt } from '../events/moment.ts';
import { paceOf } from '../overview/pace.ts';
import { flowBetween, metricsAround, movements } from './metrics.ts';
import { byImportance, tidy } from './ranking.ts';

type Side = ReturnType<typeof sideOf>;

/** What differs between two moments of one trace, or of two that are matched by name. */
export function compare(first: Trace, from: Millis, second: Trace, to: Millis): Comparison {
  if (first.vocabulary.system !== second.vocabulary.system)
    throw new UserError(`One trace is of ${first.vocabulary.title} and the other of ${second.vocabulary.title}.`);
  const worlds = [worldIn(first, from), worldIn(second, to)] as const;
  const isGivenAway = ({ until }: { until: Millis }) => until <= worlds[0].time !== until <= worlds[1].time;
  // Ids mean the same on both sides, unless they were given to other jobs in between.
  const hasSameIds = first === second && !first.catalog().some(({ earlier }) => earlier?.some(isGivenAway));
  const kinds = new Set(worlds.flatMap(({ parts }) => [...parts.keys()]));
  const notCompared = [...kinds].filter((kind) => worlds.some(({ parts }) => !parts.has(kind)));
  const [before, after] = [sideOf(first, worlds[0], notCompared), sideOf(second, worlds[1], notCompared)];
  const pairs = pair(before, after, hasSameIds);
  const earlierOf = new Map(pairs.map(([was, is]) => [is.entity, was]));
  const laterOf = new Map(pairs.map(([was, is]) => [was.entity, is]));

  const subjects = new Map<EntityState, Difference>();
  const differenceOf = (was: EntityState | undefined, is: EntityState | undefined): Difference => {
    const state = (is ?? was)!;
    if (!subjects.has(state)) subjects.set(state, toDifference(before, after, was, is));
    return subjects.get(state)!;
  };
  const holding = (side: Side, { entity }: EntityState): Difference => {
    const subject = side.world.get(side.subject(entity))!;
    return side === after
      ? differenceOf(earlierOf.get(subject.entity), subject)
      : differenceOf(subject, laterOf.get(subject.entity));
  };

  for (const [was, is] of pairs) {
    const difference = holding(after, is);
    const isExplained = difference.before?.label !== difference.after?.label;
    const isStale = isMeasuredStale(before, was.entity) || isMeasuredStale(after, is.entity);
    const moved = isStale ? [] : movements(before.measured(was), after.measured(is), { hasSameIds, isExplained });
    const changes = [...changedAttributes(after, was, is, hasSameIds), ...moved];
    difference.changes.push(...changes.map((change) => ({ ...named(after, is), ...change })));
  }
  for (const side of [before, after]) {
    const matched = side === before ? laterOf : earlierOf;
    const presence = side === before ? { before: 'present', after: 'absent' } : { before: 'absent', after: 'present' };
    for (const state of side.states) {
      const { label, link } = side.entries.get(state.entity)!;
      // What came or went with its parent, or a link with its receiver, is no news of its own.
      if (matched.has(state.entity) || !matched.has(state.parent!) || (link?.to && !matched.has(link.to))) continue;
      const { changes } = holding(side, state);
      if (side.subject(state.entity) !== state.entity)
        changes.push({ ...named(side, state), type: 'presence', field: label, ...presence });
    }
  }

  const differences = [...subjects.values()]
    .map((difference) => tidy(after.vocabulary, difference))
    .filter((each) => each.changes.length > 0 || each.cause !== null || each.before?.label !== each.after?.label)
    .sort(byImportance);
  return {
    before: { trace: first.path, time: before.world.time },
    after: { trace: second.path, time: after.world.time },
    differences,
    alike: subjects.size - differences.length,
    notCompared,
  };
}

const named = ({ entries }: Side, { entity }: EntityState) => ({ entity, name: entries.get(entity)!.name });

function worldIn(trace: Trace, time: Millis): World {
  // The first captures of each scope come a moment apart, and together are the start.
  const firsts = readScopes(trace.db).map((first) => first.time);
  const second = paceOf(trace).times[1] ?? Number.POSITIVE_INFINITY;
  return trace.reader.worldAt(Math.max(time, ...firsts.filter((first) => first < second)));
}

function sideOf(trace: Trace, world: World, notCompared: string[]) {
  const entries = new Map(trace.catalog().map((entry) => [entry.entity, entryAt(entry, world.time)]));
  const subject = (entity: EntityId) => subjectOf(entity, (id) => entries.get(id));
  const tops = world.root.children.filter(({ kind }) => !notCompared.includes(kind));
  const underWay = trace
    .incidents()
    .filter(({ start, end }) => start <= world.time && (end === null || world.time < end));
  return {
    vocabulary: trace.vocabulary,
    /** Parents first. */
    states: [world.root, ...tops.flatMap((top) => top.subtree())],
    entries,
    world,
    scene: momentAt(trace, world.time).scene,
    measured: metricsAround(trace, world),
    /** The headlines of the incidents under way, by the subject at their root. */
    causes: new Map(underWay.map(({ root }) => [subject(root.entity), root.headline])),
    subject,
  };
}

function pair(before: Side, after: Side, hasSameIds: boolean): [EntityState, EntityState][] {
  const [earlierKeys, laterKeys] = hasSameIds ? [] : [keysByName(before, after), keysByName(after, before)];
  const earlier = new Map(before.states.map((state) => [earlierKeys?.get(state.entity) ?? state.entity, state]));
  return after.states.flatMap((state): [EntityState, EntityState][] => {
    const match = earlier.get(laterKeys?.get(state.entity) ?? state.entity);
    return match ? [[match, state]] : [];
  });
}

/** Jobs of one application pair up by name where they can, and else in order. */
function keysByName(side: Side, other: Side): Map<EntityId, string> {
  const { name, application } = side.vocabulary.fields;
  const alike = ({ world }: Side, field: string, { attributes }: EntityState) =>
    world.root.children.filter((top) => top.attributes[field] === attributes[field]).length;
  const isTwin = (group: EntityState) => [side, other].some((each) => alike(each, application, group) > 1);
  const qualifier = (group: EntityState) =>
    isTwin(group) && alike(other, name, group) > 0 ? group.attributes[name] : '';
  return logicalNames(side.vocabulary, side.states, (entity) => side.entries.get(entity)!, qualifier);
}

function toDifference(before: Side, after: Side, was?: EntityState, is?: EntityState): Difference {
  const namedHealth = (side: Side, state: EntityState) => ({
    ...named(side, state),
    ...healthOf(side.vocabulary, state.kind, side.scene[state.entity]),
  });
  const { entity, name, kind, role } = is ? after.entries.get(is.entity)! : before.entries.get(was!.entity)!;
  const [formerCause, cause] = [was && before.causes.get(was.entity), is && after.causes.get(is.entity)];
  return {
    entity,
    name,
    kind,
    role,
    before: was ? namedHealth(before, was) : null,
    after: is ? namedHealth(after, is) : null,
    cause: cause === formerCause ? null : (cause ?? formerCause)!,
    flow: was && is && role === 'node' ? flowBetween(before.measured(was), after.measured(is)) : null,
    changes: [],
  };
}

/** Stale metrics only repeat what was so at some earlier time. */
function isMeasuredStale(side: Side, entity: EntityId | null): boolean {
  const state = entity === null ? undefined : side.world.get(entity);
  if (!state) return false;
  return state.attributes[side.vocabulary.fields.stale] === 'true' || isMeasuredStale(side, state.parent);
}

function changedAttributes({ vocabulary, entries }: Side, was: EntityState, is: EntityState, hasSameIds: boolean) {
  const { launch, submitted, targetNode, targetInput, name } = vocabulary.fields;
  const ofOneRun = [launch, submitted, targetNode, targetInput];
  if (entries.get(is.entity)!.role === 'group') ofOneRun.push(name);
  return [...new Set([...Object.keys(was.attributes), ...Object.keys(is.attributes)])].flatMap((field) => {
    const [before, after] = [own(was.attributes, field) ?? null, own(is.attributes, field) ?? null];
    const isId = ofOneRun.includes(field) || (before === was.key && after === is.key);
    const isNews = before !== after && !vocabulary.summaries.includes(field) && (hasSameIds || !isId);
    return isNews ? [{ type: 'attribute', field, before, after } satisfies Partial<FieldChange>] : [];
  });
}
