import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { INFERRED } from '../../../shared/model/vocabulary.ts';
import { sum } from '../../../shared/text/numbers.ts';
import { inNaturalOrder } from '../../../shared/text/strings.ts';
import type { Round } from '../../transport/prometheus-scrapes.ts';
import type { History, HistoryContext } from '../series.ts';
import { topsOf } from '../source.ts';
import { type Branch, snapshotOf } from '../tree.ts';
import { fedIn, inferPlan, type Plan, planIn } from './history-edges.ts';
import { attemptOf, type Reported, type ReportedJob, sortSeries } from './history-series.ts';
import { asWatermark } from './operators.ts';
import { vocabulary } from './vocabulary.ts';

/** The JobManager gives the time that a job has been in each state, which is 0 for all but the present one. */
const STATES = ['running', 'restarting', 'failing', 'cancelling', 'created'];
const CHECKPOINTS = 'numberOf(Completed|Failed|InProgress)Checkpoints|lastCheckpoint(Duration|Size)';
const TIMES = ['accumulateBusyTimeMs', 'accumulateBackPressuredTimeMs', 'accumulateIdleTimeMs'];
/** Not the collectors that work beside the program, nor the sum that includes them. */
const PAUSES = /^Status_JVM_GarbageCollector_(?!All_|.*(Cycles|Concurrent)).+_Time$/;
const EDGES_INFERRED =
  'The edges of a Flink job were inferred from its counts of records, and may be wrong or missing. Name the cluster or an archive of the job with --edges to get the true ones.';

export const flinkHistory: History = {
  vocabulary,
  names: `flink_(${[
    'jobmanager_numRegisteredTaskManagers',
    `jobmanager_job_((${STATES.join('|')})Time|uptime|numRestarts|${CHECKPOINTS})`,
    'taskmanager_Status_JVM_(Memory_Heap_(Used|Max)|GarbageCollector_.+_Time)',
    `taskmanager_job_task_(num(Records|Bytes)(In|Out)|${TIMES.join('|')})`,
    'taskmanager_job_task_operator_(numRecordsOut|pendingRecords|currentOutputWatermark)',
  ].join('|')})`,
  prefix: 'flink_(job|task)manager_',
  markers: 'flink_jobmanager_(numRegisteredTaskManagers|job_numRestarts)',
  // Through a Pushgateway, each process is a job of its own.
  instanceLabels: ({ instance, exported_job }) => [
    ...['cluster', 'namespace', 'app'],
    ...(instance && !exported_job ? ['job'] : []),
  ],
  lacksEdges: true,
  targetLabel: 'tm_id',
  limits:
    'Flink’s metrics hold no exceptions, so they show that a job restarted, and not which vertex threw or why. Names have _ for other characters than letters and digits.',
  createReader(context) {
    const reader = new ReporterReader(context);
    return (round) => reader.read(round);
  },
};

/** What is remembered of a job, for when its tasks do not report. */
interface Known {
  plan?: Plan;
  isInferred?: boolean;
  state?: string;
  restarts?: number;
  /** It has restarted, and not all of its tasks have reported since. It is called running while they wait for slots. */
  isRecovering?: boolean;
  vertices: Map<string, KnownVertex>;
}

interface KnownVertex {
  name?: string;
  subtasks: Map<string, Reported>;
  /** Some of them have not reported since a restart. They may only be late, for so many more rounds. */
  roundsLeft?: number;
}

/** TaskManagers start their tasks, and are scraped, at different times. */
const ROUNDS_FOR_LATECOMERS = 3;

function withReported(earlier: KnownVertex | undefined, reported: Map<string, Reported>): KnownVertex {
  const newest = Math.max(...reported.values().map(attemptOf));
  // After a restart it may have fewer. Until then, one that is missing was only not scraped.
  const all = new Map([...(earlier?.subtasks ?? []), ...reported]);
  const current = new Map([...all].filter(([index, each]) => reported.has(index) || attemptOf(each) >= newest));
  const rounds = earlier?.roundsLeft ?? ROUNDS_FOR_LATECOMERS;
  const name = reported.values().next().value!.labels.task_name;
  return current.size < all.size && rounds > 0
    ? { name, subtasks: all, roundsLeft: rounds - 1 }
    : { name, subtasks: current };
}

class ReporterReader {
  readonly #context: HistoryContext;
  readonly #jobs = new Map<string, Known>();
  #previous: Snapshot | undefined;

  constructor(context: HistoryContext) {
    this.#context = context;
  }

  read({ time, scrapes }: Round): Snapshot {
    const { jobs, taskManagers, hasJobManager } = sortSeries(scrapes);
    // Only the JobManager can tell that a job is over.
    if (hasJobManager) for (const id of this.#jobs.keys()) if (!jobs.get(id)?.own) this.#jobs.delete(id);
    const listed = [...jobs].filter(([, { own }]) => own || !hasJobManager);
    const tops = [...listed.map(([id, job]) => this.#jobBranch(id, job)), ...[...taskManagers].map(taskManagerBranch)];
    const root = {
      kind: 'cluster',
      key: this.#context.instance,
      children: tops.sort((a, b) => inNaturalOrder(a.key, b.key)),
      unread: hasJobManager ? [] : ['job'],
    };
    const scope = { kinds: ['job', 'taskmanager'], state: true, metrics: true };
    this.#previous = snapshotOf(vocabulary, root, time, scope, this.#previous);
    return this.#previous;
  }

  #jobBranch(id: string, { name, own, subtasks }: ReportedJob): Branch {
    const known: Known = this.#jobs.get(id) ?? { vertices: new Map() };
    this.#jobs.set(id, known);
    const { metrics = {} } = own ?? {};
    const stated = STATES.find((state) => metrics[`${state}Time`]! > 0) ?? (metrics.uptime! > 0 ? 'running' : '');
    known.state = stated.toUpperCase() || (metrics.uptime === 0 ? 'RESTARTING' : (known.state ?? 'RUNNING'));
    for (const [vertex, reported] of subtasks)
      known.vertices.set(vertex, withReported(known.vertices.get(vertex), reported));
    const isWhole = known.vertices.entries().every(([id, each]) => subtasks.get(id)?.size === each.subtasks.size);
    const hasRestarted = known.state === 'RESTARTING' || metrics.numRestarts! > known.restarts!;
    known.isRecovering = hasRestarted || (known.isRecovering && !isWhole);
    known.restarts = metrics.numRestarts ?? known.restarts;
    if (subtasks.size > 0) this.#plan(known, subtasks);
    const recorded = topsOf(this.#context.recorded, 'job').find(({ key }) => key === id)?.attributes;
    const order = [...(known.plan ?? known.vertices).keys()].filter((vertex) => known.vertices.has(vertex));
    // The trace that is added to may have inferred its edges too. Two vertices can be joined in only one way.
    const edges = [...(known.plan?.values() ?? [])].flatMap((vertex) => vertex.edges);
    const isGuessed = known.isInferred || edges.some(({ attributes }) => attributes?.[INFERRED]);
    const guess = isGuessed && order.length > 2 ? 'its edges, from counts of records' : undefined;
    return {
      kind: 'job',
      key: id,
      attributes: { name, ...recorded, state: known.state, reason: undefined, [INFERRED]: guess },
      metrics: Object.fromEntries(Object.entries(metrics).filter(([metric]) => metric.match(CHECKPOINTS))),
      children: order.map((vertex) => vertexBranch(vertex, known, subtasks.get(vertex))),
    };
  }

  /** An inferred plan gives way only to one that explains more, so that edges do not come and go. */
  #plan(known: Known, subtasks: ReportedJob['subtasks']): void {
    const isOfThese = subtasks.keys().every((vertex) => known.plan?.has(vertex));
    if (isOfThese && !known.isInferred) return;
    const { plans, recorded, remark } = this.#context;
    const given = () => [...plans, ...topsOf(recorded, 'job').flatMap(({ observed }) => observed ?? [])];
    const found = !isOfThese && planIn(given(), [...subtasks.keys()]);
    known.isInferred = !found;
    if (found) known.plan = found;
    if (found) return;
    const counts = [...subtasks].map(([id, each]) => {
      const total = (name: string) => sum([...each.values()], ({ metrics }) => metrics[name] ?? 0);
      const [bytesTaken, bytesSent] = [total('numBytesIn'), total('numBytesOut')];
      return { id, taken: total('numRecordsIn'), sent: total('numRecordsOut'), bytesTaken, bytesSent };
    });
    if (counts.length > 1) remark(EDGES_INFERRED);
    const fed = fedIn(known.plan);
    if (isOfThese && counts.every(({ id, taken }) => taken === 0 || fed.has(id))) return;
    const plan = inferPlan(counts);
    if (!isOfThese || fedIn(plan).size > fed.size) known.plan = plan;
  }
}

function vertexBranch(
  id: string,
  { plan, state: ofJob, vertices, isRecovering }: Known,
  now?: Map<string, Reported>,
): Branch {
  const [{ name, subtasks, roundsLeft }, edges] = [vertices.get(id)!, plan?.get(id)?.edges ?? []];
  const all = [...subtasks].sort(([a], [b]) => Number(a) - Number(b));
  const isRunning = ofJob === 'RUNNING' && roundsLeft === undefined && !(isRecovering && now?.size !== all.length);
  const state = isRunning ? 'RUNNING' : ofJob === 'FAILING' || ofJob === 'CANCELLING' ? 'CANCELING' : 'CREATED';
  const reported = isRunning ? all.filter(([index]) => now?.has(index)) : [];
  const isWhole = reported.length === all.length;
  const valuesOf = (metric: string) => all.map(([, { metrics }]) => (isWhole ? Number(metrics[metric]) : Number.NaN));
  const total = (metric: string) => sum(valuesOf(metric), Number);
  // Flink counts only what passes between vertices, so a source's intake and a sink's output are unknown, not 0.
  const counts = [
    ...(fedIn(plan).has(id) || total('numRecordsIn') > 0 ? ['numRecordsIn', 'numBytesIn'] : []),
    ...(edges.length > 0 || total('numRecordsOut') > 0 ? ['numRecordsOut', 'numBytesOut'] : []),
  ];
  const parts = (isRunning ? reported : all).map(([key, each]): Branch => {
    const attributes = { state, attempt: attemptOf(each), taskManager: each.labels.tm_id };
    if (!isRunning) return { kind: 'subtask', key, attributes };
    const metrics = Object.fromEntries([...counts, ...TIMES].map((metric) => [metric, each.metrics[metric]]));
    const lowWatermark = asWatermark(each.metrics.currentOutputWatermark);
    return { kind: 'subtask', key, attributes, collected: each.collected, metrics: { ...metrics, lowWatermark } };
  });
  // The latest, since its subtasks are scraped at different times and one restart must count once.
  const attempt = Math.max(...subtasks.values().map(attemptOf));
  return {
    kind: 'vertex',
    key: id,
    attributes: { name: plan?.get(id)?.name ?? name, state, parallelism: all.length, attempt },
    collected: isWhole ? Math.round(sum(all, ([, { collected }]) => collected) / all.length) : undefined,
    metrics: {
      ...Object.fromEntries(counts.map((metric) => [metric, total(metric)])),
      numRecordsRead: vertices.size === 1 ? total('source numRecordsOut') : undefined,
      pendingRecords: total('source pendingRecords'),
      lowWatermark: asWatermark(Math.min(...valuesOf('currentOutputWatermark'))),
      highWatermark: asWatermark(Math.max(...valuesOf('currentOutputWatermark'))),
    },
    children: [...parts, ...edges],
    unread: isRunning && !isWhole ? ['subtask'] : [],
  };
}

function taskManagerBranch([key, { metrics, collected }]: [string, Reported]): Branch {
  const pauses = Object.entries(metrics).filter(([name]) => PAUSES.test(name));
  return {
    kind: 'taskmanager',
    key,
    attributes: { state: 'REGISTERED' },
    collected,
    metrics: {
      heapUsed: metrics.Status_JVM_Memory_Heap_Used,
      heapMax: metrics.Status_JVM_Memory_Heap_Max,
      garbageCollectionTime: pauses.length > 0 ? sum(pauses, ([, time]) => time) : undefined,
    },
  };
}
