// What each method takes. `trace` is the path of a trace, and `time` may lie between captures.
// The page imports only types from here, which keeps zod out of its bundle.
import * as z from 'zod';
import { EVENT_KINDS } from '../filter/fields.ts';
import { CREDENTIALS, PROFILE } from '../model/recording.ts';
import { clockTime } from '../text/time.ts';
import { MAX_NOTE_LENGTH } from './api.ts';

const MAX_EVENTS = 5000;
const MAX_LISTED = 1000;

function isZone(name: string): boolean {
  try {
    return !!clockTime(0, name);
  } catch {
    return false;
  }
}

const text = z.string();
const time = z.number();
/** The IANA name of the time zone for sentences; by default UTC. */
const zone = text.refine(isZone, 'There is no such time zone.').optional();
const noteText = text.trim().max(MAX_NOTE_LENGTH);
const writeUp = z.object({ title: noteText, resolution: noteText, actions: z.array(noteText).max(MAX_LISTED) });
const anonymise = z.boolean().optional();
const { attachment } = PROFILE.shape;
const credentials = CREDENTIALS.optional();

const ofPrometheus = z.object({
  server: z.object({ url: text, user: text.optional(), tenant: text.optional(), caFile: text.optional() }),
  credentials,
});
const ofHistory = ofPrometheus.extend({
  system: text,
  match: z.array(text),
  from: time,
  to: time,
  edges: z
    .object({
      path: text,
      user: text.optional(),
      password: text.optional(),
      token: text.optional(),
      caFile: text.optional(),
    })
    .optional(),
});
const ofTask = z.object({ task: text });
const ofTrace = z.object({ trace: text });
const ofMoment = ofTrace.extend({ time });
const ofEntity = ofMoment.extend({ entity: text });
/** A moment, or the period that leads up to it `from` an earlier one. A run is a period of one `group`. */
const compared = ofMoment.extend({ from: time.optional(), group: text.optional() });
const ofLogs = ofMoment.extend({ entity: text.optional(), filter: text.max(1000).optional() });
const ofBatch = ofTrace.extend({ batch: z.int() });
const ofNote = ofTrace.extend({ id: z.int() });

export const PREFERENCES = z.object({
  theme: z.enum(['system', 'light', 'dark']),
  showBlips: z.boolean(),
  zone: z.enum(['utc', 'local']),
  /** In pixels, of those that the user has resized. */
  panels: z.partialRecord(z.enum(['sidebar', 'inspector', 'dock']), z.number().nonnegative()),
});

const ofEvents = ofTrace.extend({
  query: z.object({
    /** In the filter language: see docs/filters.md. */
    filter: text.max(1000).optional(),
    /** Only what happened to this incident's root and victims while it lasted. */
    incident: z.int().optional(),
    /** Only what happened to this entity and all under it. */
    within: text.optional(),
    blips: z.boolean().optional(),
  }),
});

/** Just after event `seq` of `time`. A null `seq` is after all of them, and 0 before all of them. */
const cursor = z.object({ time, seq: z.int().nullable() });

const breakpoint = z.discriminatedUnion('on', [
  /** Any event of the entity or of one under it. */
  z.object({ on: z.literal('entity'), entity: text }),
  z.object({ on: z.literal('event'), kind: z.enum(EVENT_KINDS) }),
  /** Where the filter becomes true for some entity. One with a word or a field of events hits at each event that it matches. */
  z.object({ on: z.literal('condition'), filter: text }),
  /** After the log entries that the filter matches or, if it is empty, after unusual errors. */
  z.object({ on: z.literal('log'), filter: text }),
]);

/** `expression` is a field of the filter language, or a whole filter. */
const watch = z.object({ entity: text, expression: text });

export const REQUESTS = {
  home: z.object({}),
  setPreferences: PREFERENCES.partial(),
  /** The working folder when none is given. */
  browse: z.object({ folder: text.optional() }),
  /**
   * Makes paths ready to view, off the server's thread: checks a single trace and rebuilds its index if need be, or
   * imports captures into a new trace in the user's data folder.
   */
  startOpen: z.object({ paths: z.array(text).min(1) }),
  listHistory: ofPrometheus,
  /** Imports into a new trace in the user's data folder, which is called after `name`. */
  startHistory: ofHistory.extend({ name: text }),
  /** Adds files, or history, to a trace. */
  startAdding: ofTrace.extend({ paths: z.array(text), logZone: text.optional(), history: ofHistory.optional() }),
  /** Once the task is done, `GET /api/download?task=<task>` hands over the file, once. */
  startExport: ofTrace.extend({
    what: z.discriminatedUnion('format', [
      z.object({
        format: z.enum(['html', 'markdown']),
        incident: z.int().optional(),
        zone,
        writeUp: writeUp.optional(),
        anonymise,
      }),
      z.object({ format: z.literal('csv'), from: time, to: time, entity: text.optional(), anonymise }),
      z.object({ format: z.literal('trace'), from: time, to: time, recordFields: z.boolean().optional(), anonymise }),
      z.object({ format: z.literal('zip'), from: time, to: time, anonymise }),
    ]),
  }),
  /** Where the key of the trace's anonymised exports is kept. */
  keyFile: ofTrace,
  /** Of an incident, or else of the whole trace. */
  writeUp: ofTrace.extend({ incident: z.int().optional() }),
  saveWriteUp: ofTrace.extend({ incident: z.int().optional(), writeUp }),
  taskStatus: ofTask,
  cancelTask: ofTask,

  overview: ofTrace.extend({ zone }),
  catalog: ofTrace.extend({ around: time.optional() }),
  /** With `flowsIn`, a large system has flows only in those groups, since the others' are most of the work. */
  moment: ofMoment.extend({ base: text.optional(), flowsIn: z.array(text).optional() }),
  searchEvents: ofEvents,
  events: ofEvents.extend({ offset: z.int().min(0), limit: z.int().min(0).max(MAX_EVENTS) }),
  countEvents: ofEvents.extend(cursor.shape),
  inspect: ofEntity,
  series: ofTrace.extend({ entity: text, metric: text, from: time.optional(), to: time.optional() }),
  why: ofEntity.extend({ zone }),
  impact: ofEntity.extend({ zone }),
  lags: ofEntity,
  traffic: ofTrace.extend({ entity: text, from: time.optional(), to: time.optional() }),
  rootCauses: ofTrace,
  latency: ofMoment.extend({ entity: text.optional() }),

  parameters: ofMoment,
  risks: ofMoment,
  history: ofTrace.extend({ entity: text }),
  linkOutages: ofMoment.extend({ links: z.array(text) }),
  errors: ofTrace,
  logs: ofLogs.extend({ folds: z.boolean() }),
  listedLogs: ofEvents,
  logErrors: ofTrace,
  nextLogStop: ofLogs.extend({ isBack: z.boolean() }),
  flowMetrics: ofMoment,
  readings: ofMoment.extend({ metrics: z.array(text) }),
  changes: ofTrace,
  /** What has other ids on the two sides is matched by application and step names. */
  compare: z.object({ before: compared, after: compared }),
  runs: ofTrace,
  runSummary: ofTrace.extend({ entity: text, number: z.int().default(1) }),
  batches: ofTrace,
  stops: ofBatch,
  searchRecords: ofTrace.extend({ filter: text }),
  savedBatch: ofBatch,
  record: ofBatch.extend({ number: z.int() }),

  /** Without a trace, the names that a recording is sure to have. */
  filterNames: ofTrace.partial(),
  search: ofMoment.extend({ filter: text, limit: z.int().min(1).max(MAX_LISTED) }),
  findHit: ofTrace.extend({
    breakpoints: z.array(breakpoint).max(MAX_LISTED),
    /** A hit at this very place is passed over. */
    from: cursor,
    direction: z.enum(['forward', 'backward']),
    /** Only hits of this entity and of all under it. */
    within: text.optional(),
    /** Whether events that are blips count. */
    blips: z.boolean().optional(),
  }),
  cannotHit: ofTrace.extend({ filter: text }),
  watchValues: ofTrace.extend({ watches: z.array(watch).max(MAX_LISTED), cursor }),
  nearestTrouble: ofEntity,
  notes: ofTrace,
  /** Without text, it is a bookmark. */
  addNote: ofTrace.extend({ time: z.int(), entity: text.nullable(), text: noteText }),
  editNote: ofNote.extend({ text: noteText }),
  deleteNote: ofNote,
  marks: ofTrace,
  /** The incident with this root and start. */
  markExpected: ofTrace.extend({ entity: text, start: time }),
  unmark: ofTrace.extend({ id: z.int() }),
  pastIncidents: ofTrace,
  compareHour: ofMoment.extend({ ago: z.int().positive().optional() }),
  hoursOf: ofTrace.extend({ logicalName: text }),

  attachments: z.object({}),
  otherRecordings: z.object({}),
  /** `from` names the profile that was loaded, or `trace` the recording, whose addresses hidden ones stand for. Any other profile stays, unless `replace`. */
  saveProfile: PROFILE.extend({ from: text.optional(), trace: text.optional(), replace: z.boolean().optional() }),
  deleteProfile: z.object({ name: text }),
  testConnection: z.object({ origin: attachment.shape.origin, credentials }),
  testAlert: z.object({ alerts: attachment.shape.alerts, profile: text.optional(), trace: text.optional() }),
  /** Records into a new trace in the user's data folder, or goes on with `trace`. */
  attach: z.object({ attachment, credentials, profile: text.optional(), trace: text.optional() }),
  detach: ofTrace,
  live: ofTrace,
  /** A request that repeats a `confirmation` gets the first one's answer. */
  control: ofTrace.extend({ action: text, entity: text, confirmation: text.optional() }),
  injectFault: ofTrace.extend({ fault: text }),
};
