import type { Condition } from '../model/events.ts';
import type { IncidentRecord } from '../model/incident-record.ts';
import type { EntityId } from '../model/snapshot.ts';
import { hasRole, roleOf, type Vocabulary } from '../model/vocabulary.ts';
import { type EntityState, type Part, World } from '../model/world.ts';
import type { Finding } from './detectors/finding.ts';
import { CausalModel } from './incidents/causal-model.ts';
import { type Batch, type Distances, EventLog, type LoggedEvent } from './incidents/event-log.ts';
import { toRecord } from './incidents/to-record.ts';
import { updateBaseline } from './signals/baseline.ts';
import { Catalog } from './signals/catalog.ts';
import { type Change, Differ } from './signals/changes.ts';
import { ConditionTracker } from './signals/conditions.ts';
import type { Node } from './signals/graph.ts';
import { Observer } from './signals/observer.ts';
import { readPressure } from './signals/pressure.ts';
import { type Thresholds, withDefaults } from './signals/thresholds.ts';

/** Raise it whenever the same snapshots would give other events or incidents, so that stored indexes are rebuilt. */
export const ANALYSIS_VERSION = 3;

export interface Advance {
  events: LoggedEvent[];
  /** Conditions that already held when their entity was first observed. They are no events. */
  initial: Change[];
  /** Earlier events that have turned out to be blips. */
  blips: number[];
  /** Nodes of which a counter has fallen. */
  resets: EntityId[];
  /** Incidents that are now final. */
  closed: IncidentRecord[];
}

/** Turns worlds, in order of time, into events and incidents. */
export class Analyzer {
  readonly catalog: Catalog;
  readonly #vocabulary: Vocabulary;
  readonly #thresholds: Thresholds;
  readonly #differ: Differ;
  readonly #observer: Observer;
  readonly #model: CausalModel;
  readonly #conditions: ConditionTracker;
  readonly #log: EventLog;
  readonly #captures = new Map<string, number>();
  #world = new World();

  constructor(vocabulary: Vocabulary, changed?: Partial<Thresholds>) {
    this.#vocabulary = vocabulary;
    this.#thresholds = withDefaults(changed);
    this.catalog = new Catalog(vocabulary);
    this.#differ = new Differ(vocabulary, (state) => this.catalog.add(state));
    this.#observer = new Observer(vocabulary, this.catalog, this.#thresholds);
    this.#model = new CausalModel(this.#observer.graph, vocabulary, this.#thresholds);
    this.#conditions = new ConditionTracker(this.#thresholds);
    this.#log = new EventLog(vocabulary, this.catalog);
  }

  advance(world: World): Advance {
    const before = this.#world;
    this.#world = world;
    const fresh = [...world.parts.values()].filter((part) => part !== before.parts.get(part.kind));
    fresh.sort((a, b) => a.kind.localeCompare(b.kind));
    if (fresh.some(({ kind }) => !before.parts.has(kind))) this.catalog.add(world.root);
    const batches = fresh.map((part) => this.#compare(before.parts.get(part.kind), part));
    if (before.parts.size > 0)
      this.#differ.compareAttributes(before.root.attributes, world.root, true, batches[0]!.changes);

    const flowRole = hasRole(this.#vocabulary, 'group') ? 'group' : 'node';
    const flow = fresh.find(({ kind }) => roleOf(this.#vocabulary, kind) === flowRole);
    for (const part of fresh) if (roleOf(this.#vocabulary, part.kind) === 'host') this.#observer.observeHosts(part);
    const { graph } = this.#observer;
    const initial: Change[] = [];
    const judged = flow !== undefined || !Number.isFinite(graph.time);
    if (flow) {
      const { changes } = batches[fresh.indexOf(flow)]!;
      const earlier = before.parts.get(flow.kind);
      const reshaped = earlier?.newest.layout !== flow.newest.layout || changes.some(({ members }) => members);
      this.#advanceFlow(flow, flowRole === 'group' ? flow.tops : [world.root], reshaped, earlier ? changes : initial);
    } else if (judged) this.#model.advance(world.time);

    const closed = judged ? this.#model.ended.filter(({ state }) => state === 'closed') : [];
    const logged = this.#log.append(world.time, batches, this.#distances());
    for (const { kind, members } of logged.events)
      if (kind === 'departed') this.catalog.forget(Object.keys(members!), world.time);
    const resets = (flow ? [...graph.nodes.values()] : [])
      .filter(({ measured, meters }) => measured && meters.some(({ hasFallen }) => hasFallen))
      .map(({ entity }) => entity);
    return { ...logged, initial, resets, closed: closed.map((finding) => this.#record(finding)) };
  }

  /** What may still change: incidents that could go on or come back, and candidates that are not confirmed yet. */
  openRecords(): IncidentRecord[] {
    const { time } = this.#observer.graph;
    const worthTelling = ({ confirmed, expected, activeAt }: Finding) => confirmed || (!expected && activeAt >= time);
    return this.#model.open.filter(worthTelling).map((finding) => this.#record(finding));
  }

  conditions(): { entity: EntityId; condition: Condition }[] {
    const { nodes, links } = this.#observer.graph;
    return [
      ...nodes
        .values()
        .flatMap(({ entity, conditions }) => [...conditions].map((condition) => ({ entity, condition }))),
      ...links
        .values()
        .filter(({ congested }) => congested)
        .map(({ entity }) => ({ entity, condition: 'congested' as const })),
    ];
  }

  #compare(before: Part | undefined, after: Part): Batch {
    const changes: Change[] = [];
    const seen = this.#captures.get(after.kind) ?? 0;
    this.#captures.set(after.kind, seen + 1);
    if (before) {
      const widened = (!before.state && !!after.state) || (!before.metrics && !!after.metrics);
      this.#differ.compare(before.tops, after.tops, widened, changes);
    }
    return { changes, previous: before?.newest.time ?? after.newest.time, scope: after.kind, isSecond: seen === 1 };
  }

  #advanceFlow(part: Part, groups: EntityState[], reshaped: boolean, changes: Change[]): void {
    const { graph } = this.#observer;
    this.#observer.observeFlow(part, groups, reshaped);
    readPressure(graph, this.#thresholds);
    this.#model.advance(graph.time);

    // Peers take what clients send them, so a lull is no trouble of theirs.
    const resting = new Set<Node>(this.#vocabulary.replication ? graph.nodes.values() : []);
    for (const node of graph.nodes.values()) node.involved = false;
    for (const { finding, reached } of this.#model.spreads) {
      for (const node of reached.keys()) {
        if (!finding.expected) resting.delete(node);
        else if (!node.involved) resting.add(node);
        node.involved = true;
      }
    }
    for (const change of changes) {
      if (change.field !== this.#vocabulary.fields.launch || !graph.nodes.get(change.entity)?.replaced) continue;
      Object.assign(change, { kind: 'restarted', summary: `restarted: ${change.summary}`, tone: 'error' });
    }
    this.#conditions.update(graph, resting, changes);
    for (const node of graph.nodes.values()) updateBaseline(node, graph.interval, this.#thresholds);
  }

  #distances(): Distances {
    const distances = new Map<EntityId, { depth: number; confirmed: boolean }>();
    const note = (entity: EntityId, depth: number, { confirmed }: Finding) => {
      const known = distances.get(entity);
      distances.set(entity, {
        depth: Math.min(depth, known?.depth ?? depth),
        confirmed: confirmed || !!known?.confirmed,
      });
    };
    for (const { finding, reached, losing } of this.#model.spreads) {
      for (const { entity } of finding.diagnosis.origins ?? [finding.diagnosis.root]) note(entity, 0, finding);
      for (const { victim, link, depth } of finding.activeAt === this.#world.time ? finding.harms : []) {
        note(victim.entity, depth, finding);
        if (link) note(link, depth - 0.5, finding);
      }
      for (const { node, link, depth } of [...reached.values(), ...losing.values()]) {
        note(node.entity, depth, finding);
        if (link) note(link.entity, depth - 0.5, finding);
        for (const { entity } of node.outbound) note(entity, depth + 0.5, finding);
      }
    }
    return distances;
  }

  #record(finding: Finding): IncidentRecord {
    return toRecord(finding, this.#observer.graph, this.#vocabulary, this.#world.time);
  }
}
