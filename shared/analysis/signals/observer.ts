import type { EntityState } from '../../model/entity-state.ts';
import { reportIn } from '../../model/reports.ts';
import type { Attributes, EntityId } from '../../model/snapshot.ts';
import {
  type Cargo,
  hasRole,
  launchField,
  own,
  type Role,
  roleOf,
  statusOf,
  type Vocabulary,
} from '../../model/vocabulary.ts';
import type { Part } from '../../model/world.ts';
import { median } from '../../text/numbers.ts';
import { HOUR, MINUTE, type Millis, SECOND } from '../../text/time.ts';
import { type Catalog, childrenWithRole, headSteps } from './catalog.ts';
import { knownUntil } from './changes.ts';
import { FlowGraph, Group, Host, isSource, Link, Node, ReplicatedPart, Step, Tracked } from './graph.ts';
import { MetricReader } from './metric-reader.ts';
import type { Thresholds } from './thresholds.ts';

const INTERVALS_KEPT = 9;
const HOLE_FACTOR = 10;

type Constructor<Type> = new (state: EntityState, name: string, time: Millis, preexisting: boolean) => Type;

/** Keeps the flow graph in step with the captures. The vocabulary's words end here. */
export class Observer {
  readonly graph = new FlowGraph();
  private readonly vocabulary: Vocabulary;
  private readonly catalog: Catalog;
  private readonly thresholds: Thresholds;
  private readonly steps = new Map<EntityId, Step>();
  private readonly hasReports: boolean;
  private intervals: Millis[] = [];
  private reshaped = true;

  constructor(vocabulary: Vocabulary, catalog: Catalog, thresholds: Thresholds) {
    this.vocabulary = vocabulary;
    this.catalog = catalog;
    this.hasReports = hasRole(vocabulary, 'report');
    this.thresholds = thresholds;
  }

  observeHosts({ tops, newest: { time } }: Part): void {
    const { graph } = this;
    const metrics = new MetricReader(this.vocabulary, this.thresholds);
    const first = graph.hostsTime === null;
    [graph.hostsPrevious, graph.hostsTime] = [graph.hostsTime, time];
    for (const state of tops) {
      if (roleOf(this.vocabulary, state.kind) !== 'host') continue;
      const host = this.track(graph.hosts, Host, state, time, first, state.key);
      for (const service of this.children(state, 'service')) this.track(host.services, Tracked, service, time, first);
      forgetAbsent(host.services, time);
      metrics.readHost(host, time);
    }
    for (const [key, left] of graph.hostsLeft) if (time - left > HOUR) graph.hostsLeft.delete(key);
    for (const [key, { seenAt }] of graph.hosts) if (seenAt !== time) graph.hostsLeft.set(key, time);
    forgetAbsent(graph.hosts, time);
  }

  /** `reshaped` says that entities have come, gone or changed places since the capture before. */
  observeFlow(part: Part, root: EntityState, reshaped: boolean): void {
    const { graph } = this;
    const metrics = new MetricReader(this.vocabulary, this.thresholds);
    this.reshaped = reshaped;
    const { time } = part.newest;
    graph.previous = Number.isFinite(graph.time) ? graph.time : null;
    graph.time = time;
    if (graph.opening.length < 2) graph.opening.push(time);
    graph.hasMetrics = part.metrics !== undefined;
    graph.hasState = part.state !== undefined;
    if (graph.previous !== null) this.intervals = [...this.intervals.slice(1 - INTERVALS_KEPT), time - graph.previous];
    const usualInterval = graph.interval || Number.POSITIVE_INFINITY;
    // The longer of each two in a row, since state and metrics may come in pairs a second apart.
    graph.interval = median(this.intervals.map((gap, i) => Math.max(gap, this.intervals[i - 1] ?? 0))) ?? 0;
    const [{ onChange, reconstructed }, elapsed] = [part.newest.scope, time - (graph.previous ?? time)];
    graph.hole = !onChange && !reconstructed && elapsed > Math.max(MINUTE, HOLE_FACTOR * usualInterval) ? elapsed : 0;

    // The root stands in as the group of the nodes that have none.
    const hasOwnNodes = graph.groups.has(root.entity) || this.children(root, 'node').length > 0;
    for (const state of [...this.children(root, 'group'), ...(hasOwnNodes ? [root] : [])]) {
      const group = this.trackInFlow(graph.groups, Group, state);
      group.submitted = Number(state.attributes[this.vocabulary.fields.submitted]) * SECOND || null;
      group.nodes = this.children(state, 'node').map((node) => this.observeNode(group, node, metrics));
      const { failsTogether = false, takesTurns = false } = own(this.vocabulary.kinds, state.kind)!;
      Object.assign(group, { failsTogether, takesTurns });
      if (this.hasReports) this.readReports(group);
    }
    for (const state of this.children(root, 'service'))
      if (own(this.vocabulary.kinds, state.kind)!.isManager) this.trackInFlow(graph.managers, Tracked, state);
    this.observeParts(root);
    if (!reshaped) return;
    for (const tracked of this.inFlow) forgetAbsent(tracked, time);
    this.joinLinks();
    const nodes = [...graph.nodes.values()];
    const isLinked = ({ inbound, outbound }: Node['replicaLinks']) => inbound.length + outbound.length > 0;
    graph.flowNodes = nodes.filter((node) => this.cargoOf(node.state) === 'items' || isLinked(node));
    graph.peers = nodes.filter((node) => this.cargoOf(node.state) === 'replicas' || isLinked(node.replicaLinks));
  }

  /** Their ids have been given to others, which owe them nothing. */
  forget(entities: EntityId[]): void {
    for (const tracked of this.inFlow) for (const entity of entities) tracked.delete(entity);
  }

  private get inFlow(): Map<EntityId, Tracked>[] {
    const { managers, groups, nodes, links, replicaLinks, collections, parts } = this.graph;
    return [managers, groups, nodes, links, replicaLinks, collections, parts, this.steps];
  }

  private observeParts(holder: EntityState): void {
    for (const state of this.children(holder, 'collection')) {
      const collection = this.trackInFlow(this.graph.collections, Tracked, state);
      for (const part of this.children(state, 'part'))
        this.trackInFlow(this.graph.parts, ReplicatedPart, part).collection = collection;
    }
  }

  private readReports(group: Group): void {
    const all = [group, ...group.nodes].flatMap((owner) =>
      this.children(owner.state, 'report').map(({ entity, kind, attributes }) => {
        const isFatal = !!own(this.vocabulary.kinds, kind)!.isFatal;
        return { ...reportIn(attributes), entity, kind, owner, isFatal };
      }),
    );
    group.reports = all.filter(({ entity, time }) => time > (group.reportedAt.get(entity) ?? 0));
    group.reports.sort((a, b) => a.time - b.time);
    for (const { entity, time } of group.reports) group.reportedAt.set(entity, time);
  }

  private observeNode(group: Group, state: EntityState, metrics: MetricReader): Node {
    const { nodes, time, interval } = this.graph;
    const known = nodes.get(state.entity);
    const hasSameContents = !!known && state.hasSameUnder(known.state);
    // What its steps and links last were can only be found while it still has its last state.
    if (!hasSameContents) known?.findContents();
    // Its metrics lie where they did, whatever has become of the rest of the layout.
    else if (known.probes && known.probes.layout === known.state.measured?.layout)
      known.probes.layout = state.measured?.layout;
    const node = known ? this.update(known, state, time) : this.trackInFlow(nodes, Node, state);
    node.group = group;
    if (node.wasUp) node.homeKey = node.hostKey;
    node.replaced = null;
    if (node.before !== state.attributes) this.readAttributes(node, state.attributes);

    if (hasSameContents) carryContents(node);
    else if (this.reshaped) this.wire(node);
    else this.follow(node, state);
    for (const step of node.steps) {
      if (step.isParallel) step.hostKey = step.state.attributes[this.vocabulary.fields.host] ?? '';
    }
    metrics.readNode(node, interval);
    return node;
  }

  private readAttributes(node: Node, attributes: Attributes): void {
    const { fields, reasons } = this.vocabulary;
    const field = launchField(this.vocabulary, attributes);
    // An id cannot be held against a count, as where history meets a recording.
    if (node.before && field !== launchField(this.vocabulary, node.before)) node.launch = null;
    node.hasLaunchId = field === fields.launch;
    const given = attributes[field];
    const launch = given && given !== '0' ? given : node.launch;
    node.replaced = node.launch && launch !== node.launch ? node.launch : null;
    if (node.replaced) node.launchedAt = this.graph.time;
    node.launch = launch;
    node.hostKey = attributes[fields.host] ?? '';
    if (!node.before) node.homeKey = node.hostKey;
    node.reason = own(reasons, attributes[fields.reason]);
    node.saysStale = attributes[fields.stale] === 'true';
  }

  /** Finds its steps and links. */
  private wire(node: Node): void {
    const { fields } = this.vocabulary;
    node.steps = this.children(node.state, 'step').map((step) => this.trackInFlow(this.steps, Step, step));
    if (node.steps.some(({ before }) => !before)) this.describeSteps(node);
    node.hasSource = node.steps.some(isSource);
    node.hasInputs = node.steps.some(({ inputs }) => inputs > 0) || this.children(node.state, 'input').length > 0;
    node.links = this.holdersOfLinks(node).flatMap((output) =>
      this.children(output, 'link').map((state) => {
        const link = this.trackInFlow(
          this.cargoOf(state) === 'items' ? this.graph.links : this.graph.replicaLinks,
          Link,
          state,
        );
        link.from = node;
        link.knownOutput = output;
        link.required = state.attributes[fields.required] !== 'false';
        link.targetKey = state.attributes[fields.targetNode] ?? '';
        return link;
      }),
    );
    const { items = [], replicas = [] } = Object.groupBy(node.links, ({ state }) => this.cargoOf(state));
    [node.outbound, node.replicaLinks.outbound] = [items, replicas];
    node.probes = undefined;
    node.meters = [
      ...[node.intake, node.dropped, node.work, node.cpu, ...node.otherMeters.values()],
      ...node.steps.flatMap(({ intake, output }) => [intake, output]),
      ...node.outbound.flatMap(({ flow, offered, breaks }) => [flow, offered, breaks]),
    ];
  }

  /** The same for a capture of the same shape, in which they come in the same order. */
  private follow(node: Node, parent: EntityState, next = { step: 0, link: 0 }): void {
    for (const state of parent.children) {
      const link = node.links[next.link];
      if (state.entity === link?.entity) {
        this.update(link, state, this.graph.time);
        link.knownOutput = parent;
        next.link++;
      } else if (state.entity === node.steps[next.step]?.entity)
        this.update(node.steps[next.step++]!, state, this.graph.time);
      if (state.children.length > 0) this.follow(node, state, next);
    }
  }

  private describeSteps(node: Node): void {
    const heads = headSteps(this.vocabulary, node.state);
    for (const step of node.steps) {
      step.node = node;
      step.isParallel = !!own(this.vocabulary.kinds, step.state.kind)!.isParallel;
      step.isHead = heads.includes(step.state);
      step.inputs = this.children(step.state, 'input').length;
      step.outputs = this.children(step.state, 'output').length;
      const logicalName = step.state.attributes[this.vocabulary.fields.logicalName];
      step.region = logicalName && this.children(step.state, 'channel').length > 0 ? logicalName : null;
    }
  }

  /** Links hang under the node, its outputs, or its steps' outputs. A capture with both lists each link twice. */
  private holdersOfLinks(node: Node): EntityState[] {
    const outputsOf = (state: EntityState) => this.children(state, 'output').filter((o) => o.children.length > 0);
    const ofNode = outputsOf(node.state);
    return [node.state, ...(ofNode.length > 0 ? ofNode : node.steps.flatMap((step) => outputsOf(step.state)))];
  }

  /** A link names no job. Some editions number nodes per job, so the sender's own job is searched first. */
  private joinLinks(): void {
    for (const node of this.graph.nodes.values()) [node.inbound, node.replicaLinks.inbound] = [[], []];
    const byKey = Map.groupBy(this.graph.nodes.values(), ({ key }) => key);
    for (const link of [...this.graph.links.values(), ...this.graph.replicaLinks.values()]) {
      const carries: Cargo = this.graph.links.has(link.entity) ? 'items' : 'replicas';
      const all = byKey.get(link.targetKey) ?? [];
      const candidates = all.length > 1 ? all.filter(({ state }) => state.kind === link.from.state.kind) : all;
      const to = candidates.length === 1 ? candidates[0] : candidates.find(({ group }) => group === link.from.group);
      link.to = to ?? null;
      if (to && carries === 'replicas') to.replicaLinks.inbound.push(link);
      else if (to) {
        to.inbound.push(link);
        to.everFed = true;
      }
      if (link.before && (link.everResolved || !to)) continue;
      link.everResolved = to !== undefined;
      const ends = {
        from: link.from.entity,
        to: to?.entity ?? null,
        optional: !link.required,
        carries,
      };
      this.catalog.join(link.entity, ends, link.targetKey);
      link.name = this.catalog.nameOf(link.entity);
    }
  }

  private trackInFlow<Type extends Tracked>(all: Map<string, Type>, type: Constructor<Type>, state: EntityState): Type {
    return this.track(all, type, state, this.graph.time, this.graph.previous === null);
  }

  private track<Type extends Tracked>(
    all: Map<string, Type>,
    type: Constructor<Type>,
    state: EntityState,
    time: Millis,
    first: boolean,
    key = state.entity,
  ): Type {
    const known = all.get(key);
    const tracked = known ?? new type(state, this.catalog.nameOf(state.entity), time, first);
    if (!known) all.set(key, tracked);
    return this.update(tracked, state, time, !known);
  }

  private update<Type extends Tracked>(tracked: Type, state: EntityState, time: Millis, isNew = false): Type {
    if (!isNew) {
      tracked.before = tracked.state.attributes;
      tracked.knownBefore = knownUntil(tracked.state);
      tracked.wasUp = tracked.status === 'up';
    }
    tracked.knownState = state;
    tracked.seenAt = time;
    if (tracked.before !== state.attributes) this.noteChanges(tracked, state, time);
    return tracked;
  }

  private noteChanges(tracked: Tracked, state: EntityState, time: Millis): void {
    tracked.status = statusOf(this.vocabulary, state.kind, state.attributes) ?? tracked.status;
    tracked.upSince = tracked.status === 'up' ? (tracked.upSince ?? time) : null;
    tracked.everUp ||= tracked.status === 'up';
    if (!tracked.before) return;
    for (const field in state.attributes) {
      const before = tracked.before[field] ?? null;
      if (before !== state.attributes[field]) tracked.changes = { ...tracked.changes, [field]: { before, time } };
    }
  }

  private cargoOf({ kind }: EntityState): Cargo {
    return this.vocabulary.kinds[kind]!.carries ?? 'items';
  }

  private children(state: EntityState, role: Role): EntityState[] {
    return childrenWithRole(this.vocabulary, state, role);
  }
}

/** The steps and links of a node under which nothing has changed. */
function carryContents({ steps, links, knownBefore, seenAt }: Node): void {
  const carry = (tracked: Tracked) => {
    tracked.before = tracked.knownState?.attributes ?? tracked.before;
    tracked.knownBefore = knownBefore;
    tracked.wasUp = tracked.status === 'up';
    tracked.seenAt = seenAt;
    tracked.knownState = undefined;
  };
  for (const step of steps) carry(step);
  for (const link of links) {
    carry(link);
    link.knownOutput = undefined;
  }
}

function forgetAbsent(all: Map<string, Tracked>, time: Millis): void {
  for (const [key, tracked] of all) if (tracked.seenAt !== time) all.delete(key);
}
