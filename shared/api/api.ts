import type { z } from 'zod';
import type { KnownNames } from '../filter/names.ts';
import type { SystemChange } from '../model/changes.ts';
import type { WithCoverage } from '../model/coverage.ts';
import type { TraceEvent } from '../model/events.ts';
import type { PackedFlows } from '../model/flows.ts';
import type { HourSummary, Mark, PastIncident } from '../model/history.ts';
import type { ImpactAnswer, Incident, WhyAnswer } from '../model/incidents.ts';
import type { Lag } from '../model/lag.ts';
import type { LogEntry } from '../model/logs.ts';
import type { CaptureFailure, Note } from '../model/recording.ts';
import type { RecordContent } from '../model/records.ts';
import type { CatalogEntry, HealthSpan, Scene } from '../model/scene.ts';
import type { Attributes, EntityId } from '../model/snapshot.ts';
import type { Vocabulary } from '../model/vocabulary.ts';
import type { Risks } from '../risks/risk.ts';
import type { Millis } from '../text/time.ts';
import type { HitSearch, SearchResult, WatchValue } from './breakpoints.ts';
import type { History, LinkOutage, NodeErrors, ParameterValues } from './diagnostics.ts';
import type { HourComparison } from './history.ts';
import type { Latency } from './latency.ts';
import type { Attached, LiveState, OtherRecording, Profile } from './live.ts';
import type { ListedLog, LogErrors, LogWindow } from './logs.ts';
import type { BatchInfo, RecordMatches, SavedBatch, Stop } from './records.ts';
import type { REQUESTS } from './requests.ts';
import type { Comparison, WriteUp } from './review.ts';
import type { GroupRun, RunSummary } from './runs.ts';
import type { RootCause, Traffic } from './status.ts';

/**
 * Each method is `POST /api/<method>` with a JSON body and the token in this header. A refusal is `{error}` with a
 * sentence for the user. The page's URL is `/#token=<token>`, followed by `&trace=<path>` to open a trace. With
 * `#code=<code>` instead, it first gets `{token}` from `POST /api/redeem`, with the code in this header.
 */
export const TOKEN_HEADER = 'x-headwater-token';

/** `PUT /api/upload?batch=<uuid>&name=<file name>` stores the body as a file, and answers with this. */
export interface Upload {
  path: string;
}

export const MAX_NOTE_LENGTH = 10_000;

export type Preferences = Required<ApiRequest<'setPreferences'>>;

export const DEFAULT_PREFERENCES: Preferences = { theme: 'system', showBlips: false, zone: 'utc', panels: {} };

export interface Home {
  version: string;
  samples: { path: string; title: string; description: string; simulated: boolean }[];
  recent: { path: string; name: string; openedAt: Millis }[];
  preferences: Preferences;
}

/** A folder on the server's machine, which is not the browser's when a tunnel joins them. */
export interface Listing {
  folder: string;
  parent: string | null;
  entries: { name: string; path: string; type: 'folder' | 'trace' | 'file'; size: number }[];
}

/** An instance of which a Prometheus holds history. */
export interface HeldHistory {
  system: string;
  title: string;
  name: string;
  /** The label matchers that pick it. */
  match: string[];
  from: Millis;
  to: Millis;
  /** What such history cannot show. */
  limits: string;
  lacksEdges: boolean;
}

export interface ImportProgress {
  phase: 'reading' | 'storing' | 'analysing';
  done: number;
  /** Null while unknown. */
  total: number | null;
}

export interface ImportReport {
  output: string;
  imported: number;
  duplicates: number;
  /** How many files of logs were stored. */
  logs?: number;
  /** Files that hold no capture and no log. */
  unrelated: number;
  skipped: { file: string; line: number | null; reason: string }[];
  /** What was assumed, such as where times came from. */
  remarks: string[];
  /** For an import through the page: earlier traces of the same captures that the user has written in. */
  annotated?: { path: string; notes: number }[];
}

export type TaskStatus =
  | { state: 'running'; progress: ImportProgress | null }
  /** `report` is null when the task only prepared an existing trace. */
  | { state: 'done'; trace: string; report: ImportReport | null }
  | { state: 'failed'; error: string }
  | { state: 'cancelled' };

export interface Overview {
  path: string;
  name: string;
  instance: string;
  simulated: boolean;
  hasLogs?: boolean;
  vocabulary: Vocabulary;
  snapshots: number;
  start: Millis;
  end: Millis;
  /** Every distinct capture time, ascending. The first has no events. */
  times: Millis[];
  /** Stretches in which captures are missing, with the reason if the recorder saw them fail. */
  gaps: { start: Millis; end: Millis; failure: CaptureFailure | null }[];
  /** Of the catalog that goes with it. */
  catalogEdition: string;
  /** By start. */
  incidents: Incident[];
  /** Those that were confirmed and then explained otherwise, by the time of that. */
  superseded: Incident[];
  /** The links that a standing limit keeps congested. */
  usuallyCongested: EntityId[];
  lanes: { entity: EntityId; spans: HealthSpan[] }[];
}

/** All that a trace ever holds. */
export interface Catalog {
  /** Differs for any two catalogs that do. */
  edition: string;
  /** Parents before their children. */
  entries: CatalogEntry[];
}

export type EventQuery = ApiRequest<'events'>['query'];

export interface MetricReading {
  name: string;
  /** A string beyond 2^53. */
  value: number | string;
  /** Per second, for counters, where known. */
  rate: number | null;
  changedAt: Millis | null;
  custom: boolean;
}

export interface EntityDetail {
  entity: EntityId;
  name: string;
  kind: string;
  attributes: Attributes;
  metrics: MetricReading[];
}

/** What each method answers. */
export interface Api {
  home: Home;
  setPreferences: Preferences;
  browse: Listing;
  startOpen: { task: string };
  listHistory: HeldHistory[];
  startHistory: { task: string };
  startAdding: { task: string };
  startExport: { task: string };
  keyFile: { path: string };
  writeUp: { writeUp: WriteUp; refusal: string | null };
  saveWriteUp: null;
  taskStatus: TaskStatus;
  cancelTask: TaskStatus;

  /** `revision` is as `live` gives it. */
  overview: Overview & { revision: string };
  /** Apart from the overview, since it is far larger and seldom changes. */
  catalog: Catalog;
  /** The scene after all events of the capture at or before `time`, and those events, blips included. */
  moment: {
    time: Millis;
    scene: Scene;
    /** Names this scene, as the `base` of a later request. */
    sceneId: string;
    /** Unless null, `scene` holds only what differs from the `base`, and these have left that. */
    gone: EntityId[] | null;
    events: TraceEvent[];
    flows: PackedFlows;
    hasAllFlows: boolean;
  };
  /**
   * Works on a query for a moment, and says what share of that is done. Until that is 1, `events` and `countEvents`
   * would hold up the server while they do the rest.
   */
  searchEvents: number;
  /** A page of the matching events. */
  events: { total: number; events: TraceEvent[] };
  /** How many matching events lie at or before the cursor. */
  countEvents: number;
  /** The entity and everything under it, parents first; only the entity itself for the root and for jobs. */
  inspect: EntityDetail[];
  /** One metric over time. Null marks a gap. `rates` is null for gauges. */
  series: { times: Millis[]; values: (number | null)[]; rates: (number | null)[] | null };
  why: WithCoverage<WhyAnswer>;
  impact: WithCoverage<ImpactAnswer>;
  /** Of the entity and of all in it, the furthest behind first. */
  lags: Lag[];
  latency: Latency;
  traffic: Traffic;
  /** By start. */
  rootCauses: RootCause[];

  /** The vocabulary's parameters, for each node. */
  parameters: Record<EntityId, ParameterValues>;
  history: History;
  /** Of links that are not up at `time`. */
  linkOutages: Record<EntityId, LinkOutage>;
  /** Over the whole trace, for each node that had any. The node with most restarts and outages comes first. */
  errors: NodeErrors[];
  logs: LogWindow;
  listedLogs: ListedLog[];
  logErrors: LogErrors[];
  nextLogStop: LogEntry | null;
  /** The names of the metrics that nodes and links, or their parts, report at `time`. */
  flowMetrics: string[];
  /**
   * One figure for each node, link and host that has a fresh one: the sum of a counter's rates, or the highest value of
   * a gauge, over its outermost parts that report one of `metrics`.
   */
  readings: Record<EntityId, number>;
  /** Deploys, rescales and moves, by time. */
  changes: SystemChange[];
  compare: Comparison;
  risks: Risks;
  /** By start. */
  runs: GroupRun[];
  runSummary: RunSummary;
  /** By time. */
  batches: BatchInfo[];
  searchRecords: RecordMatches[];
  savedBatch: SavedBatch;
  stops: Stop[];
  record: RecordContent;

  filterNames: KnownNames;
  search: SearchResult;
  findHit: HitSearch;
  /** For a condition that asks for what no entity has together. */
  cannotHit: boolean;
  watchValues: WatchValue[];
  /** When the entity's part in the incident nearest to `time` began. `entity` is then the one that it names. */
  nearestTrouble: { entity: EntityId; time: Millis } | null;
  /** By time. `refusal` says why the trace can take none. */
  notes: { notes: Note[]; refusal: string | null };
  addNote: Note;
  editNote: Note;
  /** What it was. Nothing of it stays in the file. */
  deleteNote: Note;
  marks: Mark[];
  markExpected: Mark;
  /** What it was. */
  unmark: Mark;
  /** Those whose snapshots are gone, oldest first. */
  pastIncidents: PastIncident[];
  compareHour: HourComparison;
  /** Oldest first. */
  hoursOf: HourSummary[];

  /** Saved profiles, and this server's recordings. They go on when the page leaves them, until stopped. */
  attachments: { profiles: Profile[]; attached: Attached[] };
  otherRecordings: OtherRecording[];
  saveProfile: Profile[];
  deleteProfile: Profile[];
  /** One tick, of which nothing is stored. `summary` says what it saw. */
  testConnection: { summary: string | null; failure: CaptureFailure | null };
  testAlert: { summary: string };
  attach: Attached;
  /** Once the trace is closed. */
  detach: Attached;
  /** Cheap enough to ask every second. */
  live: LiveState;
  /** Acts at once or refuses, and returns when the system has answered. It is noted in the trace either way. */
  control: null;
  injectFault: null;
}

export type ApiRequest<Method extends keyof Api> = z.input<(typeof REQUESTS)[Method]>;
export type ApiReply<Method extends keyof Api> = Api[Method];
