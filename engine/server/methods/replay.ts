import { z } from 'zod';
import { impact } from '../../../shared/analysis/answers/impact.ts';
import { inZone } from '../../../shared/analysis/answers/incident-source.ts';
import { why } from '../../../shared/analysis/answers/why.ts';
import type { ReplayApi } from '../../../shared/api/api.ts';
import { searchEvents } from '../../queries/events/event-matches.ts';
import { countEvents, findEvents } from '../../queries/events/events.ts';
import { inspect, momentAt } from '../../queries/events/moment.ts';
import { seriesOf } from '../../queries/metrics/series.ts';
import { overviewOf } from '../../queries/overview/overview.ts';
import { listSamples } from '../../samples.ts';
import { VERSION } from '../../version.ts';
import { browse } from '../browse.ts';
import { PREFERENCES, readSettings, setPreferences } from '../settings.ts';
import { type Methods, method, ofEntity, ofTrace, reading, text, time, zone } from './define.ts';

const MAX_PAGE = 5000;
/** In milliseconds: about how long other requests may wait for a search. */
const SEARCH_BUDGET = 40;

const ofTask = z.object({ task: text });
const EVENT_QUERY = z.object({
  filter: text.max(1000).optional(),
  incident: z.int().optional(),
  within: text.optional(),
  blips: z.boolean().optional(),
});

export const replayMethods: Methods<ReplayApi> = {
  home: method(z.object({}), () => ({ version: VERSION, samples: listSamples(), ...readSettings() })),
  setPreferences: method(PREFERENCES.partial(), setPreferences),
  browse: method(z.object({ folder: text.optional() }), ({ folder }) => browse(folder)),
  startOpen: method(z.object({ paths: z.array(text).min(1) }), ({ paths }, session) => ({
    task: session.startOpen(paths),
  })),
  taskStatus: method(ofTask, ({ task }, { tasks }) => tasks.status(task)),
  cancelTask: method(ofTask, ({ task }, { tasks }) => tasks.cancel(task)),
  overview: method(ofTrace.extend({ zone }), ({ trace: path, zone }, { traces }) =>
    traces.read(path, (trace) => ({ ...overviewOf(trace, zone), revision: traces.revisionOf(path) })),
  ),
  catalog: reading(ofTrace, (trace) => ({ entries: trace.catalog(), edition: trace.catalogEdition() })),
  moment: reading(ofTrace.extend({ time, base: text.optional() }), (trace, request) =>
    momentAt(trace, request.time, request.base),
  ),
  searchEvents: reading(
    ofTrace.extend({ query: EVENT_QUERY }),
    (trace, { query }) => searchEvents(trace, query, SEARCH_BUDGET).done,
  ),
  events: reading(
    ofTrace.extend({ query: EVENT_QUERY, offset: z.int().min(0), limit: z.int().min(0).max(MAX_PAGE) }),
    (trace, { query, offset, limit }) => ({
      total: countEvents(trace, query),
      events: [...findEvents(trace, query, offset, limit)],
    }),
  ),
  countEvents: reading(ofTrace.extend({ query: EVENT_QUERY, time, seq: z.int().nullable() }), (trace, request) =>
    countEvents(trace, request.query, request),
  ),
  inspect: reading(ofEntity, (trace, request) => inspect(trace, request.entity, request.time)),
  series: reading(ofTrace.extend({ entity: text, metric: text, from: time.optional(), to: time.optional() }), seriesOf),
  why: reading(ofEntity.extend({ zone }), (trace, request) =>
    why(inZone(trace, request.zone), request.entity, request.time),
  ),
  impact: reading(ofEntity.extend({ zone }), (trace, request) =>
    impact(inZone(trace, request.zone), request.entity, request.time),
  ),
};
