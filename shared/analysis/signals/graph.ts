import type { EntityState } from '../../model/entity-state.ts';
import type { Condition } from '../../model/events.ts';
import type { Report } from '../../model/reports.ts';
import type { Attributes, EntityId } from '../../model/snapshot.ts';
import type { MetricRole, Status, StopReason } from '../../model/vocabulary.ts';
import type { Millis } from '../../text/time.ts';
import type { Habit } from '../habits/habits.ts';
import type { LongMean } from '../habits/long-mean.ts';
import { type Memory, noMemory } from './memory.ts';
import { Meter, type Reading } from './meter.ts';
import type { Probes } from './probes.ts';
import { TimeAccount } from './time-account.ts';
import type { Trail } from './trails.ts';
import type { Turn } from './turn.ts';

/** An entity followed from capture to capture. */
export class Tracked {
  readonly entity: EntityId;
  readonly key: string;
  readonly firstSeen: Millis;
  /** It was there in the first capture that could have shown it, so its past is unknown. */
  readonly preexisting: boolean;
  name: string;
  /** Read it as `state`. */
  knownState: EntityState | undefined;
  /** The last world that held it, if only as carried forward. */
  seenAt: Millis;
  /** When its state was last known before that world. */
  knownBefore: Millis | null = null;
  /** Its attributes in the capture before. */
  before: Attributes | undefined;
  /** The latest change of each attribute that has changed. */
  changes: Record<string, { before: string | null; time: Millis }> | undefined;
  /** For evidence, by the name of the metric. */
  trails: Record<string, Trail | undefined> = {};
  /** Captures without state count as up. A state that the vocabulary lacks changes nothing. */
  status: Status = 'up';
  wasUp = false;
  everUp = false;
  /** When it last came up; null while it is not. */
  upSince: Millis | null = null;

  constructor(state: EntityState, name: string, time: Millis, preexisting: boolean) {
    this.entity = state.entity;
    this.key = state.key;
    this.name = name;
    this.knownState = state;
    this.firstSeen = time;
    this.seenAt = time;
    this.preexisting = preexisting;
  }

  get state(): EntityState {
    return this.knownState!;
  }

  /** The latest capture did not look at it. */
  get isCarried(): boolean {
    return this.state.observedAt < this.seenAt;
  }
}

export class Host extends Tracked {
  services = new Map<EntityId, Tracked>();
  cpu: Reading | undefined;
  load: Reading | undefined;
  overloadedSince: Millis | null = null;
  /** How many times it has become so. */
  overloads = 0;
  /** Its readings when it was last not overloaded. */
  calm: { cpu: Reading | undefined; load: Reading | undefined } | null = null;
}

export interface Reported extends Report {
  entity: EntityId;
  kind: string;
  owner: Node | Group;
  isFatal: boolean;
}

export class Group extends Tracked {
  nodes: Node[] = [];
  submitted: Millis | null = null;
  failsTogether = false;
  takesTurns = false;
  /** Its nodes are being launched again with other numbers of workers, and not for a failure. */
  isRescaled = false;
  /** What this capture is the first to show, of the group and its nodes, oldest first. */
  reports: Reported[] = [];
  /** When each sort of report last occurred. */
  readonly reportedAt = new Map<EntityId, Millis>();
}

export class Step extends Tracked {
  node!: Node;
  readonly intake = new Meter();
  readonly output = new Meter();
  readonly time = new TimeAccount();
  /** It is one of its node's workers. Only those have a host and a collection of their own. */
  isParallel = false;
  hostKey = '';
  collectedAt: Millis | null = null;
  inputs = 0;
  outputs = 0;
  /** Nothing else in its node feeds it. */
  isHead = false;
  finished = false;
  cost: Reading | undefined;
  /** Its fullest queue. */
  queue: { queued: Reading; capacity: number } | undefined;
  /** What it shares with the same step in the other channels of a parallel region. */
  region: string | null = null;

  override get state(): EntityState {
    if (!this.knownState) this.node.findSteps();
    return this.knownState!;
  }
}

export class Node extends Tracked {
  group!: Group;
  habit!: Habit;
  steps: Step[] = [];
  /** All that it holds, in the order of the capture. */
  links: Link[] = [];
  /** Those that carry items. */
  inbound: Link[] = [];
  outbound: Link[] = [];
  replicaLinks: { inbound: Link[]; outbound: Link[] } = { inbound: [], outbound: [] };
  /** It or its steps have ports for input, whether or not anything in sight feeds them. */
  hasInputs = false;
  /** Among its steps. */
  hasSource = false;
  everFed = false;
  reason: StopReason | undefined;
  hostKey = '';
  /** Where it last ran before this capture. A node that is being moved already names its next host. */
  homeKey = '';
  /** The last real launch id; a process that is not running has none. */
  launch: string | null = null;
  /** False where launches are only counted. */
  hasLaunchId = true;
  /** The launch that this capture shows to have been replaced. */
  replaced: string | null = null;
  launchedAt: Millis | null = null;

  /** Its attributes call its metrics stale. It is `stale` if it also has any. */
  saysStale = false;
  stale = false;
  /** This capture holds a new collection of its metrics. */
  measured = false;
  collectedAt: Millis | null = null;
  /** The last collection that was seen, and the time of the capture that first showed it. */
  clock: { collected: Millis; captured: Millis } | null = null;
  /** The collection before that one. */
  collectedBefore: Millis | null = null;
  /** From its inputs and its own sources. */
  readonly intake = new Meter();
  readonly dropped = new Meter();
  /** What it took in and did not drop. */
  readonly work = new Meter();
  readonly cpu = new Meter();
  /** Its own, its steps' and its links'. */
  meters: Meter[] = [];
  /** Of metrics that only some detectors read. */
  readonly otherMeters = new Map<MetricRole, Meter>();
  probes: Probes | undefined;
  turn: Turn | undefined;
  finished = false;
  /** Of the present launch, and of the one before. */
  memories: [Memory, Memory] = [noMemory(), noMemory()];

  /** The share of time that each of its pools of threads has to spare, the least first. */
  idle: Reading[] = [];

  conditions: readonly Condition[] = [];
  /** Something waits on it: a congested input, a full queue, or drops. */
  pressured = false;
  /** It waits on something else. */
  blocked = false;
  blockedSince: Millis | null = null;
  /** Some finding reaches it, and one that is confirmed. */
  involved = false;
  inIncident = false;
  /** Some of its flows have stood still since it was first seen, and may or may not be meant to. */
  isBesideIdle = false;
  /** Instead, it waits or is waited on as it does by habit: always, or in bursts. */
  habitual: 'always' | 'in bursts' | undefined;
  /** Items that it has fallen behind by, and may now work off at full speed. */
  owed = 0;
  /** In a row, and in all since an incident last reached it. */
  calmReadings = 0;
  calmSinceIncident = 0;
  /** Items that it has been sent since it last took any in. */
  unread = 0;
  inFlightWhenFull: LongMean | undefined;
  rateBefore: number | null = null;
  /** The share of its last ten or so readings in which it stopped or started, in trouble or not. */
  choppiness = 0;
  /** The least that it has managed of late. */
  held: { rate: number; since: Millis } | undefined;
  /** Its first rates, or null where nothing waited on it, while it may yet turn out to be a standing limit. */
  opening: (number | null)[] | undefined = [];
  /** The last collection up to which it worked at about its usual rate. */
  lastAtUsualRate: Millis | null = null;
  /** Its rate during trouble, kept when there is no usual rate to compare with. */
  troubledRate: number | null = null;

  /** It is restarted with the node's other meters, so that their counts are always of the same window. */
  meterOf(role: MetricRole): Meter {
    if (!this.otherMeters.has(role)) this.meters.push(this.otherMeters.set(role, new Meter()).get(role)!);
    return this.otherMeters.get(role)!;
  }

  /** Gives its steps and links their states, which they go without while nothing changes and nobody asks. */
  findContents(): void {
    this.findSteps();
    if (this.links.every(({ knownState }) => knownState)) return;
    const states = byEntity(this.state.subtree());
    for (const link of this.links) link.knownState = states.get(link.entity);
    for (const link of this.links) link.knownOutput = states.get(link.state.parent!);
  }

  findSteps(): void {
    if (this.steps.every(({ knownState }) => knownState)) return;
    const states = byEntity(this.state.children);
    for (const step of this.steps) step.knownState = states.get(step.entity);
  }
}

export class Link extends Tracked {
  from!: Node;
  /** Null when the receiver is not in the capture. */
  to: Node | null = null;
  /** The receiver was there once. */
  everResolved = false;
  targetKey = '';
  required = true;
  /** Read it as `output`. */
  knownOutput: EntityState | undefined;
  readonly flow = new Meter();
  readonly offered = new Meter();
  readonly breaks = new Meter();
  congestion: Reading | undefined;
  congested = false;
  /** Congested, or one of several that together hold their sender up. */
  pressing = false;
  /** It is thought to have broken since the capture before, whatever its state now. */
  interrupted = false;

  override get state(): EntityState {
    if (!this.knownState) this.from.findContents();
    return this.knownState!;
  }

  /** The output or node that holds it, and that counts its breaks together with those of its other links. */
  get output(): EntityState {
    if (!this.knownState) this.from.findContents();
    return this.knownOutput!;
  }
}

export class ReplicatedPart extends Tracked {
  collection!: Tracked;
}

/** The flow graph as of one capture. */
export class FlowGraph {
  time: Millis = Number.NEGATIVE_INFINITY;
  /** The first and second captures of the graph. */
  opening: Millis[] = [];
  /** The capture of the graph before this one. */
  previous: Millis | null = null;
  /** The typical time between captures of the graph. */
  interval: Millis = 0;
  /** The time since the capture before, if that is so long that captures must be missing. Otherwise 0. */
  hole: Millis = 0;
  hostsTime: Millis | null = null;
  hostsPrevious: Millis | null = null;
  hasMetrics = false;
  hasState = false;
  /** By key, which is how nodes refer to them. */
  readonly hosts = new Map<string, Host>();
  /** When those that left lately were first missed. */
  readonly hostsLeft = new Map<string, Millis>();
  /** The services that run all groups. */
  readonly managers = new Map<EntityId, Tracked>();
  readonly groups = new Map<EntityId, Group>();
  readonly nodes = new Map<EntityId, Node>();
  /** The nodes that pass items on, and those that hold replicas. A node may do both. */
  flowNodes: Node[] = [];
  peers: Node[] = [];
  /** Those that carry items. */
  readonly links = new Map<EntityId, Link>();
  readonly replicaLinks = new Map<EntityId, Link>();
  readonly collections = new Map<EntityId, Tracked>();
  readonly parts = new Map<EntityId, ReplicatedPart>();
}

const byEntity = (states: readonly EntityState[]) => new Map(states.map((state) => [state.entity, state]));

export const isUp = (tracked: Tracked) => tracked.status === 'up';
export const isSource = (step: Step) => step.inputs === 0 && step.outputs > 0;

/** They hold channels of the same parallel operator. */
export function shareRegion(one: Node, other: Node): boolean {
  return (
    one.group === other.group &&
    one.steps.some(({ region }) => region && other.steps.some((step) => step.region === region))
  );
}

/** The node, and all that it feeds over the links that are `followed`. */
export function downstreamOf(node: Node, followed: (link: Link) => boolean = () => true): Set<Node> {
  const reached = new Set([node]);
  for (const each of reached) for (const link of each.outbound) if (link.to && followed(link)) reached.add(link.to);
  return reached;
}
