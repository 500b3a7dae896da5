import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { withLocalTimes } from '../../shared/analysis/answers/local-times.ts';
import type { Api } from '../../shared/api/api.ts';
import { REQUESTS } from '../../shared/api/requests.ts';
import { namesOfAny } from '../../shared/filter/names.ts';
import { UserError } from '../../shared/text/errors.ts';
import type { Millis } from '../../shared/text/time.ts';
import { keptKeyFile } from '../export/anonymous-copy.ts';
import { listHistory } from '../import/history-listing.ts';
import { markAsExpected, marksOf, pastIncidents } from '../index/remembered.ts';
import type { Trace } from '../index/trace.ts';
import { changesIn, readForChanges } from '../queries/changes/changes.ts';
import { historyOf, nearestTrouble } from '../queries/entities/history.ts';
import { knownNames, readForNames } from '../queries/entities/known-names.ts';
import { cannotHit, findHit } from '../queries/events/breakpoints.ts';
import { countEvents, findEvents, searchEvents } from '../queries/events/events.ts';
import { momentsOf } from '../queries/events/filter-moments.ts';
import { inspect, momentAt } from '../queries/events/moment.ts';
import { evaluateWatch, searchEntities } from '../queries/events/watches.ts';
import { compareHour } from '../queries/history/hours.ts';
import { lagsAt } from '../queries/lag/lags.ts';
import { latencyAt } from '../queries/lag/latency.ts';
import { logsAmongEvents } from '../queries/logs/among-events.ts';
import { logErrorsOf } from '../queries/logs/novelty.ts';
import { logWindow, nextLogStop } from '../queries/logs/window.ts';
import { flowMetricsAt, parametersAt, readingsAt } from '../queries/metrics/readings.ts';
import { seriesOf } from '../queries/metrics/series.ts';
import { askImpact, askWhy } from '../queries/overview/answers.ts';
import { catalogAround, type Json } from '../queries/overview/catalog.ts';
import { withoutOldRates } from '../queries/overview/not-observed.ts';
import { overviewOf } from '../queries/overview/overview.ts';
import { searchRecords } from '../queries/records/matching.ts';
import { batchesOf, recordOf, stopsOf } from '../queries/records/records.ts';
import { savedBatch } from '../queries/records/saving.ts';
import { risksInSlices } from '../queries/risks/risks.ts';
import { errorsOf } from '../queries/runs/errors.ts';
import { linkOutages } from '../queries/runs/link-outages.ts';
import { runsOf } from '../queries/runs/runs.ts';
import { runSummaries } from '../queries/runs/totals.ts';
import { rootCausesOf } from '../queries/status/root-causes.ts';
import { trafficOf } from '../queries/status/traffic.ts';
import { createFeed } from '../record/feeds/feeds.ts';
import { testFeed } from '../record/feeds/test-feed.ts';
import { sendTestAlert } from '../record/receivers/receivers.ts';
import { ATTACHMENT } from '../record/settings.ts';
import { subjectOfWriteUp, writeUpOf } from '../report/write-up.ts';
import { listSamples } from '../samples.ts';
import { SOURCES } from '../sources/registry/sources.ts';
import { readHoursOf } from '../store/history-hours.ts';
import { logEdition } from '../store/logs.ts';
import { deleteMark } from '../store/marks.ts';
import { addNote, deleteNote, editNote, kindOfNote, readNotes, refusalOfNotes } from '../store/notes.ts';
import { saveWriteUp } from '../store/write-ups.ts';
import { VERSION } from '../version.ts';
import { startAdding } from './adding.ts';
import { browse } from './browse.ts';
import { listOtherRecordings } from './other-recordings.ts';
import { deleteProfile, listProfiles, revealedAlerts, saveProfile } from './profiles.ts';
import { readSettings, setPreferences } from './settings.ts';
import type { ServerState } from './state.ts';
import { withHome } from './typed-paths.ts';

/** About how long other requests may wait for a search. */
const SEARCH_BUDGET: Millis = 40;
/** And for what the user has not asked for. */
const BACKGROUND_BUDGET: Millis = 5;

/** What only the engine can check: that URLs are safe to keep, and that rules name what some source has. */
const RECORDING_CHECKS = z.object({ attachment: ATTACHMENT, origin: ATTACHMENT.shape.origin }).partial();

type Parsed<Method extends keyof Api> = z.output<(typeof REQUESTS)[Method]>;
/** `signal` aborts when the caller gives up. */
type Handler<Request, Reply> = (request: Request, state: ServerState, signal: AbortSignal) => Reply | Promise<Reply>;

/** Answers from one view of the trace that the request names. */
function reading<Request extends { trace: string }, Reply>(read: (trace: Trace, request: Request) => Reply) {
  return (request: Request, { traces }: ServerState) => traces.read(request.trace, (trace) => read(trace, request));
}

/** For what takes longer the longer a trace is. Other requests are answered until `prepare` says that it is done. */
function readingInSlices<Reply>(prepare: (trace: Trace, budget: Millis) => boolean, read: (trace: Trace) => Reply) {
  return async ({ trace: path }: { trace: string }, { traces }: ServerState) => {
    while (!traces.read(path, (trace) => prepare(trace, BACKGROUND_BUDGET))) await setImmediate();
    return traces.read(path, read);
  };
}

function writing<Request extends { trace: string }, Reply>(write: (db: Trace['db'], request: Request) => Reply) {
  return (request: Request, { traces }: ServerState) => {
    const refusal = refusalOfNotes(request.trace);
    if (refusal) throw new UserError(refusal);
    return traces.write(request.trace, (db) => write(db, request));
  };
}

function checked<Request>(request: Request): Request {
  RECORDING_CHECKS.parse(request);
  return request;
}

const HANDLERS: { [Method in keyof Api]: Handler<Parsed<Method>, Api[Method] | Json<Api[Method]>> } = {
  home: () => ({ version: VERSION, samples: listSamples(), ...readSettings() }),
  setPreferences,
  browse: ({ folder }) => browse(folder),
  startOpen: ({ paths }, state) => ({ task: state.startOpen(paths) }),
  listHistory: ({ server, credentials }, state) => listHistory(server, credentials, state.closing),
  startHistory: (request, state) => ({ task: state.startHistory(request) }),
  startAdding: (request, state) => ({ task: startAdding(request, state) }),
  keyFile: ({ trace }) => ({ path: keptKeyFile(trace) }),
  writeUp: reading((trace, { incident }) => ({
    writeUp: writeUpOf(trace, incident),
    refusal: refusalOfNotes(trace.path),
  })),
  saveWriteUp(request, state) {
    const subject = state.traces.read(request.trace, (trace) => subjectOfWriteUp(trace, request.incident));
    writing((db) => saveWriteUp(db, subject, request.writeUp))(request, state);
    return null;
  },
  startExport: ({ trace, what }, state) => ({ task: state.startExport(trace, what) }),
  taskStatus: ({ task }, { tasks }) => tasks.status(task),
  cancelTask: ({ task }, { tasks }) => tasks.cancel(task),

  overview: ({ trace: path, zone }, { traces }) =>
    traces.read(path, (trace) => ({
      ...overviewOf(trace, zone),
      hasLogs: !!logEdition(trace.db),
      revision: traces.revisionOf(path),
    })),
  catalog: reading((trace, { around }) => catalogAround(trace, around)),
  moment: reading((trace, { time, base, flowsIn }) => momentAt(trace, time, base, flowsIn)),
  searchEvents: reading((trace, { query }) => searchEvents(trace, query, SEARCH_BUDGET).done),
  events: reading((trace, { query, offset, limit }) => ({
    total: countEvents(trace, query),
    events: [...findEvents(trace, query, offset, limit)],
  })),
  countEvents: reading((trace, { query, time, seq }) => countEvents(trace, query, { time, seq })),
  inspect: reading((trace, { entity, time }) => withoutOldRates(trace, inspect(trace, entity, time), time)),
  series: reading((trace, request) => seriesOf(trace, request)),
  why: reading((trace, { entity, time, zone }) => withLocalTimes(askWhy(trace, entity, time, zone), zone, time)),
  impact: reading((trace, { entity, time, zone }) => withLocalTimes(askImpact(trace, entity, time, zone), zone, time)),

  lags: reading((trace, { time, entity }) => lagsAt(trace, time, entity)),
  latency: reading((trace, { time, entity }) => latencyAt(trace, time, entity)),
  traffic: reading((trace, { entity, from, to }) => trafficOf(trace, entity, from, to)),
  rootCauses: reading((trace) => rootCausesOf(trace)),
  parameters: reading((trace, { time }) => parametersAt(trace, time)),
  history: reading((trace, { entity }) => historyOf(trace, entity)),
  linkOutages: reading((trace, { links, time }) => linkOutages(trace, links, time)),
  errors: reading((trace) => errorsOf(trace)),
  logs: reading((trace, request) => logWindow(trace, request)),
  listedLogs: reading((trace, { query }) =>
    logsAmongEvents(trace, query).map((row) => ({
      ...row,
      eventsBefore: countEvents(trace, query, { time: row.time - 1, seq: null }),
    })),
  ),
  logErrors: reading((trace) => logErrorsOf(trace)),
  nextLogStop: reading((trace, request) => nextLogStop(trace, request)),
  flowMetrics: reading((trace, { time }) => flowMetricsAt(trace, time)),
  readings: reading((trace, { metrics, time }) => readingsAt(trace, metrics, time)),
  changes: readingInSlices(readForChanges, changesIn),
  compare: (request, { comparer }) => comparer.compare(request),
  risks: ({ trace, time }, { traces }, signal) =>
    risksInSlices((read) => traces.read(trace, read), time, BACKGROUND_BUDGET, signal),
  runs: reading((trace) => runsOf(trace)),
  runSummary: reading((trace, { entity, number }) => runSummaries(trace, entity, number)[0]!),
  batches: reading((trace) => batchesOf(trace)),
  stops: reading((trace, { batch }) => stopsOf(trace, batch)),
  searchRecords: reading((trace, { filter }) => searchRecords(trace, momentsOf(trace), filter)),
  savedBatch: reading((trace, { batch }) => savedBatch(trace, batch)),
  record: reading((trace, { batch, number }) => recordOf(trace, batch, number)),

  filterNames: ({ trace }, state) =>
    trace === undefined
      ? namesOfAny(SOURCES.map(({ vocabulary }) => vocabulary))
      : readingInSlices(readForNames, knownNames)({ trace }, state),
  search: reading((trace, { filter, time, limit }) => searchEntities(trace, filter, time, limit)),
  findHit: reading((trace, request) => findHit(trace, request)),
  cannotHit: reading((trace, { filter }) => cannotHit(trace, filter)),
  watchValues: reading((trace, { watches, cursor }) =>
    watches.map(({ expression, entity }) => evaluateWatch(trace, expression, entity, cursor)),
  ),
  nearestTrouble: reading((trace, { entity, time }) => nearestTrouble(trace, entity, time)),
  notes: reading(({ db, path }) => ({ notes: readNotes(db), refusal: refusalOfNotes(path) })),
  addNote: writing((db, note) => addNote(db, { ...note, kind: kindOfNote(note.text) })),
  editNote: writing((db, { id, text }) => editNote(db, id, text)),
  deleteNote: writing((db, { id }) => deleteNote(db, id)),
  marks: reading(({ db }) => marksOf(db)),
  markExpected: writing((db, { entity, start }) => markAsExpected(db, entity, start)),
  unmark: writing((db, { id }) => deleteMark(db, id)),
  pastIncidents: reading(({ db }) => pastIncidents(db)),
  compareHour: reading((trace, { time, ago }) => compareHour(trace, time, ago)),
  hoursOf: reading(({ db }, { logicalName }) => readHoursOf(db, logicalName)),

  attachments: (_, { recordings }) => ({ profiles: listProfiles(), attached: recordings.list() }),
  otherRecordings: (_, { recordings }) => listOtherRecordings(recordings),
  saveProfile: (request) => saveProfile(checked(request)),
  deleteProfile,
  testConnection: (request, { closing }, signal) =>
    testFeed(createFeed(checked(request).origin, undefined, request.credentials), AbortSignal.any([closing, signal])),
  testAlert: async ({ alerts, profile, trace }, { closing }, signal) => ({
    summary: await sendTestAlert(revealedAlerts(alerts, profile, trace), AbortSignal.any([closing, signal])),
  }),
  attach: (request, state) => state.attach(checked(request)),
  async detach({ trace }, { recordings, traces }) {
    const attached = await recordings.stop(trace);
    traces.releaseIfJournalled(trace);
    return attached;
  },
  live: ({ trace }, state) => state.live(trace),
  control: ({ trace, action, entity, confirmation }, { recordings }) =>
    recordings.control(trace, action, entity, confirmation),
  injectFault: ({ trace, fault }, { recordings }) => recordings.injectFault(trace, fault),
};

/** Throws a `ZodError` if the body is no request of that method. */
export function answer<Method extends keyof Api>(
  method: Method,
  body: unknown,
  state: ServerState,
  signal = state.closing,
) {
  return HANDLERS[method](withHome(REQUESTS[method].parse(body)) as Parsed<Method>, state, signal);
}
