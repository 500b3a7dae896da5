import type { Condition } from '../model/events.ts';
import { metricNames } from '../model/metrics.ts';
import type { EntityId } from '../model/snapshot.ts';
import { launchField, type Role, roleOf, type Vocabulary } from '../model/vocabulary.ts';
import { type Part, World } from '../model/world.ts';
import type { Millis } from '../text/time.ts';
import type { Finding, Seed } from './detectors/finding.ts';
import { Habits } from './habits/habits.ts';
import { CausalModel, type Judgement } from './incidents/causal-model.ts';
import { type Distances, EventLog, type LoggedEvent, type ScopeChanges } from './incidents/event-log.ts';
import { amongGuessedLinks } from './incidents/guessed-links.ts';
import { type NamedRecord, nameRoots } from './incidents/root-names.ts';
import { toRecord } from './incidents/to-record.ts';
import { updateBaseline } from './signals/baseline.ts';
import { Catalog } from './signals/catalog.ts';
import { type Change, Differ } from './signals/changes.ts';
import { ConditionTracker } from './signals/conditions.ts';
import { downstreamOf, type FlowGraph, isUp, type Node } from './signals/graph.ts';
import { attachHabits } from './signals/habit-keeping.ts';
import { HourlySummaries, type NodeHour } from './signals/hourly.ts';
import { Observer } from './signals/observer.ts';
import { readPressure } from './signals/pressure.ts';
import { type Thresholds, withDefaults } from './signals/thresholds.ts';
import { followTrails } from './signals/trails.ts';
import { readTurns } from './signals/turn.ts';

/** Raise it when the same snapshots would give other events or incidents, or a checkpoint other fields. */
export const ANALYSIS_VERSION = 6;

export interface Advance {
  events: LoggedEvent[];
  /** Conditions that already held when their entity was first observed. They are no events. */
  initial: Change[];
  /** Earlier events that have turned out to be blips. */
  blips: number[];
  /** Incidents that are now closed or superseded. */
  closed: NamedRecord[];
  /** Of the hour that is now over, if one is. */
  hours: NodeHour[];
}

/** Turns worlds, in order of time, into events and incidents. */
export class Analyzer {
  readonly catalog: Catalog;
  readonly habits: Habits;
  readonly hourly: HourlySummaries;
  private readonly vocabulary: Vocabulary;
  private readonly thresholds: Thresholds;
  private readonly differ: Differ;
  private readonly observer: Observer;
  private readonly model: CausalModel;
  private readonly tracker: ConditionTracker;
  private readonly log: EventLog;
  private readonly captures = new Map<string, number>();
  /** The last that it took. */
  world: World;
  private distances: Distances = new Map();

  /** `habits` is what another analysis exported of the time before. */
  constructor(vocabulary: Vocabulary, changed?: Partial<Thresholds>, habits?: string) {
    this.habits = new Habits(habits);
    this.vocabulary = vocabulary;
    this.thresholds = withDefaults(changed);
    this.world = new World(vocabulary.kinds);
    this.catalog = new Catalog(vocabulary);
    this.hourly = new HourlySummaries(vocabulary, this.catalog);
    this.differ = new Differ(vocabulary, this.catalog);
    this.observer = new Observer(vocabulary, this.catalog, this.thresholds);
    this.model = new CausalModel(this.observer.graph, vocabulary, this.thresholds);
    this.tracker = new ConditionTracker(this.thresholds);
    this.log = new EventLog(vocabulary, this.catalog);
  }

  advance(world: World): Advance {
    const before = this.world;
    this.world = world;
    this.catalog.time = world.time;
    const fresh = [...world.parts.values()].filter((part) => part !== before.parts.get(part.kind));
    fresh.sort((a, b) => a.kind.localeCompare(b.kind));
    if (fresh.some(({ kind }) => !before.parts.has(kind))) this.catalog.add(world.root);
    const batches = fresh.map((part) => this.compare(before.parts.get(part.kind), part));
    if (before.parts.size > 0)
      this.differ.compareAttributes(before.root.attributes, world.root, true, batches[0]!.changes);

    const withRole = (role: Role) => fresh.find(({ kind }) => roleOf(this.vocabulary, kind) === role);
    const flow = withRole('group') ?? withRole('node');
    for (const part of fresh) if (roleOf(this.vocabulary, part.kind) === 'host') this.observer.observeHosts(part);
    const { graph } = this.observer;
    const initial: Change[] = [];
    let ended: Finding[] = [];
    if (flow) {
      const { changes } = batches[fresh.indexOf(flow)]!;
      const earlier = before.parts.get(flow.kind);
      const reshaped =
        earlier?.newest.layout !== flow.newest.layout ||
        !!(flow.newest.scope.unread ?? earlier.newest.scope.unread) ||
        batches.some(({ changes }) => changes.some(({ members }) => members));
      for (const { members, makesWay } of changes) if (makesWay) this.observer.forget(Object.keys(members!));
      this.observer.observeFlow(flow, world.root, reshaped);
      ended = this.judge(graph.time, earlier ? changes : initial);
    } else if (!Number.isFinite(graph.time)) ended = this.judge(world.time, initial);

    nameRoots([...this.model.open, ...ended], [world, before], this.vocabulary, this.catalog);
    const hours = flow ? this.hourly.take(graph, world) : [];

    const logged = this.log.append(world.time, batches, this.distances);
    for (const { kind, members } of logged.events)
      if (kind === 'departed') this.catalog.forget(Object.keys(members!).filter((entity) => !world.get(entity)));
    return { ...logged, initial, hours, closed: ended.map((finding) => this.record(finding)) };
  }

  /** What may still change: incidents that could go on or come back, and candidates that are not confirmed yet. */
  openRecords(): NamedRecord[] {
    const { time } = this.observer.graph;
    const worthTelling = ({ confirmed, expected, activeAt, seeds }: Finding) =>
      confirmed || (!expected && activeAt >= time && !seeds.some(mayBeHeldUp));
    return this.model.open.filter(worthTelling).map((finding) => this.record(finding));
  }

  /** The events that the next captures may yet show to be blips. */
  undecidedEvents(): number[] {
    return this.log.undecided();
  }

  conditions(): { entity: EntityId; condition: Condition }[] {
    const { nodes, links } = this.observer.graph;
    const congested = [...links.values()].filter(({ congested }) => congested);
    return [
      ...[...nodes.values()].flatMap(({ entity, conditions }) =>
        conditions.map((condition) => ({ entity, condition })),
      ),
      ...congested.map(({ entity }) => ({ entity, condition: 'congested' as const })),
    ];
  }

  private compare(before: Part | undefined, after: Part): ScopeChanges {
    const changes: Change[] = [];
    const seen = this.captures.get(after.kind) ?? 0;
    this.captures.set(after.kind, seen + 1);
    if (before) this.differ.compare(before.tops, after.tops, changes);
    return { changes, previous: before?.newest.time ?? after.newest.time, scope: after.kind, isSecond: seen === 1 };
  }

  /** Returns the incidents that are now final. */
  private judge(time: Millis, changes: Change[]): Finding[] {
    const { graph } = this.observer;
    attachHabits(graph, this.habits, this.catalog, this.vocabulary);
    readPressure(graph, this.thresholds);
    for (const group of graph.groups.values())
      if (group.takesTurns && isUp(group)) readTurns(group, metricNames(this.vocabulary));
    followTrails(graph);
    const judgement = this.model.advance(time);
    this.distances = distancesIn(judgement);

    // Peers take what clients send them, so a lull is no trouble of theirs.
    const resting = new Set(graph.peers).difference(new Set(graph.flowNodes));
    markReached(graph, judgement, resting);
    for (const change of changes) {
      const node = graph.nodes.get(change.entity);
      if (!node?.replaced || change.field !== launchField(this.vocabulary, node.state.attributes)) continue;
      if (node.group.isRescaled) change.summary = `rescaled: ${change.summary}`;
      else Object.assign(change, { kind: 'restarted', summary: `restarted: ${change.summary}`, tone: 'error' });
    }
    this.tracker.update(graph, resting, changes);
    for (const node of graph.nodes.values()) updateBaseline(node, graph.interval, this.thresholds);
    return judgement.ended;
  }

  private record(finding: Finding): NamedRecord {
    const { logicalName } = finding.logicalRoot!;
    const plain = toRecord(finding, this.observer.graph, this.vocabulary, this.world.time);
    const record = amongGuessedLinks(plain, finding.diagnosis.place.group);
    return { ...record, evidence: [...record.evidence, ...(finding.logicalRoot?.source ?? [])], logicalName };
  }
}

/** A node stands still for a few seconds before its congestion shows that it waits, as those after it do. */
function mayBeHeldUp(seed: Seed): boolean {
  if (seed.type !== 'slow' && seed.type !== 'silent') return false;
  const after = downstreamOf(seed.node, ({ required }) => required)
    .values()
    .drop(1);
  return after.some(({ blocked, involved }) => blocked && involved);
}

/** Says of each node whether trouble or only habit reaches it, and so whether a lull is news. */
function markReached(graph: FlowGraph, { spreads }: Judgement, resting: Set<Node>): void {
  for (const node of graph.flowNodes) if (node.work.isIntermittent) resting.add(node);
  for (const node of graph.nodes.values()) {
    node.involved = node.inIncident = node.isBesideIdle = false;
    node.habitual = undefined;
  }
  for (const { finding, reached } of spreads) {
    for (const node of reached.keys()) {
      node.habitual ??= finding.habitual;
      node.isBesideIdle ||= finding.mayBeIdle;
      if (finding.habitual || (finding.mayBeIdle && node.intake.rate)) continue;
      if (!finding.expected) resting.delete(node);
      else if (!node.involved) resting.add(node);
      node.involved = true;
      node.inIncident ||= finding.confirmed;
    }
  }
}

function distancesIn({ spreads, harms }: Judgement): Distances {
  const distances = new Map<EntityId, { depth: number; confirmed: boolean }>();
  for (const { finding, reached, losing } of spreads) {
    const note = (entity: EntityId, depth: number) => {
      const known = distances.get(entity);
      const confirmed = finding.confirmed || !!known?.confirmed;
      distances.set(entity, { depth: Math.min(depth, known?.depth ?? depth), confirmed });
    };
    for (const { entity } of finding.diagnosis.origins ?? [finding.diagnosis.root]) note(entity, 0);
    for (const { victim, link, depth } of harms.get(finding) ?? []) {
      note(victim.entity, depth);
      if (link) note(link, depth - 0.5);
    }
    for (const { node, link, depth } of [...reached.values(), ...losing.values()]) {
      note(node.entity, depth);
      if (link) note(link.entity, depth - 0.5);
      for (const { entity } of node.outbound) note(entity, depth + 0.5);
    }
  }
  return distances;
}
