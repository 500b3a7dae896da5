import { basename } from 'node:path';
import type { Overview } from '../../../shared/api/api.ts';
import type { CaptureFailure } from '../../../shared/model/recording.ts';
import type { CatalogEntry, HealthSpan } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { groupRole, kindWithRole } from '../../../shared/model/vocabulary.ts';
import { median } from '../../../shared/text/numbers.ts';
import { indexAtOrBefore, MINUTE, type Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { untilChanged } from '../../index/trace-cache.ts';
import { readFailedCaptures } from '../../store/annotations.ts';
import { AMONG } from '../events/event-rows.ts';

/** One missed capture is a gap; jitter is not. */
const GAP_FACTOR = 1.75;

export function overviewOf(trace: Trace, zone?: string): Overview {
  const { path, instance, vocabulary } = trace;
  const catalog = trace.catalog();
  const extent = trace.extent();
  return {
    path,
    name: basename(path).replace(/\.hwtrace$/, ''),
    instance,
    simulated: isSimulated(trace),
    vocabulary,
    ...extent,
    times: trace.db.prepare<[], Millis>('SELECT DISTINCT time FROM snapshots ORDER BY time').pluck().all(),
    gaps: gapsOf(trace),
    catalogEdition: trace.catalogEdition(),
    incidents: trace.incidents(zone),
    lanes: lanesOf(trace, catalog, extent.start),
  };
}

/** The simulator names its instances so, which labels its captures wherever they go. */
export function isSimulated({ instance }: Trace): boolean {
  return instance.startsWith('simulated');
}

/** A scope of hosts alone matches this. Such captures say nothing of the flow. */
const ofHosts = ({ vocabulary }: Trace) => `${kindWithRole(vocabulary, 'host').kind}=%`;

/** The times of the commonest sort of capture of the flow, which set the pace of the trace. */
export const paceOf = untilChanged((trace): { times: Millis[]; interval: Millis | null } => {
  const times = trace.db
    .prepare<[string], Millis>(
      `SELECT DISTINCT time FROM snapshots WHERE scope = (
         SELECT scope FROM snapshots GROUP BY scope ORDER BY scope LIKE ?, count(*) DESC, scope DESC LIMIT 1
       ) ORDER BY time`,
    )
    .pluck()
    .all(ofHosts(trace));
  return { times, interval: median(times.slice(1).map((time, index) => time - times[index]!)) };
});

export function gapsOf(trace: Trace): Overview['gaps'] {
  // A run history has a snapshot for each change of state, and so misses nothing in between.
  if (kindWithRole(trace.vocabulary, 'group').runsRepeatedly && !wasPolled(trace)) return [];
  const { times, interval } = paceOf(trace);
  const failures = new Map(
    readFailedCaptures(trace.db).map(({ after, message, remedy }) => [
      indexAtOrBefore(times, after),
      { message, remedy },
    ]),
  );
  const isLong = (start: Millis, end: Millis) => end - start > GAP_FACTOR * (interval ?? MINUTE);
  const between = times.slice(1).flatMap((end, index) => {
    const [start, failure] = [times[index]!, failures.get(index) ?? null];
    return failure || isLong(start, end) ? [{ start, end, failure }] : [];
  });
  // Captures of hosts may begin before those of the flow, and go on after them.
  const all = trace.extent();
  const flow = trace.db
    .prepare<[string], { start: Millis | null; end: Millis }>(
      'SELECT min(time) AS start, max(time) AS end FROM snapshots WHERE scope NOT LIKE ?',
    )
    .get(ofHosts(trace))!;
  if (flow.start === null) return between;
  const edge = (start: Millis, end: Millis, failure: CaptureFailure | null = null) =>
    isLong(start, end) ? [{ start, end, failure }] : [];
  return [...edge(all.start, flow.start), ...between, ...edge(flow.end, all.end, failures.get(times.length - 1))];
}

/** A poll looks at all groups. A file is of one, and its scope then has a filter after a space. */
function wasPolled({ db }: Trace): boolean {
  return db.prepare("SELECT 1 FROM snapshots WHERE scope NOT LIKE '% %'").get() !== undefined;
}

interface Edge {
  time: Millis;
  level: HealthSpan['level'];
  step: number;
}

/** A job is in error while it holds a cause or a node that was brought down, and warned while it holds victims. */
function lanesOf(trace: Trace, catalog: CatalogEntry[], start: Millis): Overview['lanes'] {
  const edges = new Map<EntityId, Edge[]>(
    catalog.filter(({ role }) => role === groupRole(trace.vocabulary)).map(({ entity }) => [entity, []]),
  );
  const laneOf = (entity: EntityId | null | undefined): Edge[] | undefined =>
    entity ? (edges.get(entity) ?? laneOf(trace.entry(entity)?.parent)) : undefined;

  const moves = trace.db
    .prepare<[string], { entity: EntityId; time: Millis; kind: string }>(
      `SELECT entity, time, kind FROM events WHERE subject ${AMONG} AND entity = subject AND kind IN ('arrived', 'departed') ORDER BY seq`,
    )
    .all(JSON.stringify([...edges.keys()]));
  for (const { entity, time, kind } of moves)
    edges.get(entity)!.push({ time, level: 'ok', step: kind === 'arrived' ? 1 : -1 });
  for (const lane of edges.values()) if (lane[0]?.step !== 1) lane.unshift({ time: start, level: 'ok', step: 1 });

  const spells = trace.db
    .prepare<[], { entity: EntityId; effect: string; start: Millis; end: Millis | null }>(
      'SELECT entity, effect, involvements.start, involvements.end FROM involvements JOIN incidents ON id = incident WHERE confirmed',
    )
    .all();
  for (const spell of spells) {
    const level = ['cause', 'down', 'failed', 'offline'].includes(spell.effect) ? 'error' : 'warning';
    const lane = laneOf(spell.entity);
    lane?.push({ time: spell.start, level, step: 1 });
    if (spell.end !== null) lane?.push({ time: spell.end, level, step: -1 });
  }
  return [...edges].map(([entity, lane]) => ({ entity, spans: spansOf(lane) }));
}

function spansOf(edges: Edge[]): HealthSpan[] {
  const open = { ok: 0, warning: 0, error: 0 };
  const spans: HealthSpan[] = [];
  for (const [time, together] of Map.groupBy(
    edges.toSorted((a, b) => a.time - b.time),
    (edge) => edge.time,
  )) {
    for (const { level, step } of together) open[level] += step;
    const level = open.ok === 0 ? null : open.error > 0 ? 'error' : open.warning > 0 ? 'warning' : 'ok';
    const last = spans.at(-1);
    if (last?.end === null && last.level === level) continue;
    if (last?.end === null) last.end = time;
    if (level) spans.push({ start: time, end: null, level });
  }
  return spans;
}
