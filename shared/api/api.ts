import type { TraceEvent } from '../model/events.ts';
import type { ImpactAnswer, Incident, WhyAnswer } from '../model/incidents.ts';
import type { CaptureFailure } from '../model/recording.ts';
import type { CatalogEntry, Flow, HealthSpan, Scene } from '../model/scene.ts';
import type { Attributes, EntityId } from '../model/snapshot.ts';
import type { Vocabulary } from '../model/vocabulary.ts';
import type { Millis } from '../text/time.ts';
import type { DebuggingApi } from './debugging.ts';
import type { DiagnosticsApi } from './diagnostics.ts';
import type { LiveApi } from './live.ts';
import type { RecordsApi } from './records.ts';
import type { ReviewApi } from './review.ts';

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

export interface Preferences {
  theme: 'system' | 'light' | 'dark';
  showBlips: boolean;
  zone: 'utc' | 'local';
  /** In pixels, of those that the user has resized. */
  panels: { sidebar?: number; inspector?: number; dock?: number };
}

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
  /** Files that hold no capture. */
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
  lanes: { entity: EntityId; spans: HealthSpan[] }[];
}

/** All that a trace ever holds. */
export interface Catalog {
  /** Differs for any two catalogs that do. */
  edition: string;
  /** Parents before their children. */
  entries: CatalogEntry[];
}

export interface EventQuery {
  /** In the filter language: see docs/filters.md. */
  filter?: string;
  /** Only what happened to this incident's root and victims while it lasted. */
  incident?: number;
  /** Only what happened to this entity and all under it. */
  within?: EntityId;
  blips?: boolean;
}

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

/** The server's methods. `trace` is the path of a trace; `time` may lie between captures. */
export type Api = ReplayApi & LiveApi & DebuggingApi & DiagnosticsApi & ReviewApi & RecordsApi;

export interface ReplayApi {
  home(request: object): Home;
  setPreferences(request: Partial<Preferences>): Preferences;
  /** The working folder when none is given. */
  browse(request: { folder?: string }): Listing;

  /**
   * Makes paths ready to view, off the server's thread: checks a single trace and rebuilds its index if need be, or
   * imports captures into a new trace in the user's data folder.
   */
  startOpen(request: { paths: string[] }): { task: string };
  taskStatus(request: { task: string }): TaskStatus;
  cancelTask(request: { task: string }): TaskStatus;

  /** `zone`, here and below, is the IANA name of the time zone for sentences; by default UTC. */
  overview(request: { trace: string; zone?: string }): Overview & {
    /** As `live` gives it. */
    revision: string;
  };
  /** Apart from the overview, since it is far larger and seldom changes. */
  catalog(request: { trace: string }): Catalog;
  /** The scene after all events of the capture at or before `time`, and those events, blips included. */
  moment(request: { trace: string; time: Millis; base?: string }): {
    time: Millis;
    scene: Scene;
    /** Names this scene, as the `base` of a later request. */
    sceneId: string;
    /** Unless null, `scene` holds only what differs from the `base`, and these have left that. */
    gone: EntityId[] | null;
    events: TraceEvent[];
    /** Of nodes, steps and links. */
    flows: Record<EntityId, Flow>;
  };
  /**
   * Works on a query for a moment, and says what share of that is done. Until that is 1, `events` and `countEvents`
   * would hold up the server while they do the rest.
   */
  searchEvents(request: { trace: string; query: EventQuery }): number;
  /** A page of the matching events. */
  events(request: { trace: string; query: EventQuery; offset: number; limit: number }): {
    total: number;
    events: TraceEvent[];
  };
  /** How many matching events lie at or before a point: event `seq`, or with a null `seq` all events of `time`. */
  countEvents(request: { trace: string; query: EventQuery; time: Millis; seq: number | null }): number;
  /** The entity and everything under it, parents first; only the entity itself for the root and for jobs. */
  inspect(request: { trace: string; entity: EntityId; time: Millis }): EntityDetail[];
  /** One metric over time. Null marks a gap. `rates` is null for gauges. */
  series(request: { trace: string; entity: EntityId; metric: string; from?: Millis; to?: Millis }): {
    times: Millis[];
    values: (number | null)[];
    rates: (number | null)[] | null;
  };
  why(request: { trace: string; entity: EntityId; time: Millis; zone?: string }): WhyAnswer;
  impact(request: { trace: string; entity: EntityId; time: Millis; zone?: string }): ImpactAnswer;
}

export type ApiRequest<Method extends keyof Api> = Parameters<Api[Method]>[0];
export type ApiReply<Method extends keyof Api> = ReturnType<Api[Method]>;
