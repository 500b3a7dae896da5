import * as z from 'zod';

const time = z.number().min(-1).max(8e15);
/** Busy time may be the string "NaN". */
const figure = z.number().optional().catch(undefined);

export const UNASSIGNED = '(unassigned)';

export const CONFIG = z.object({ 'flink-version': z.string() });

export const JOBS = z.object({
  jobs: z.array(
    z.object({
      jid: z.string().regex(/^\w+$/),
      state: z.string(),
      name: z.string().optional(),
      'start-time': time.optional(),
    }),
  ),
});

export const TASK_MANAGERS = z.object({
  taskmanagers: z.array(
    z.object({
      id: z.string(),
      path: z.string().optional(),
      dataPort: figure,
      /** Despite its name, the time of that heartbeat. */
      timeSinceLastHeartbeat: figure,
      slotsNumber: figure,
      freeSlots: figure,
      hardware: z.object({ cpuCores: figure }).optional(),
    }),
  ),
});

const PLAN_NODE = z.object({
  id: z.string(),
  inputs: z
    .array(z.object({ id: z.string(), ship_strategy: z.string().optional(), exchange: z.string().optional() }))
    .default([]),
});

/** Before Flink 1.4, no figure says whether it is complete. */
const IO_METRICS = z.object({
  'read-records': figure,
  'write-records': figure,
  'read-bytes': figure,
  'write-bytes': figure,
  'read-records-complete': z.boolean().optional(),
  'write-records-complete': z.boolean().optional(),
  'accumulated-busy-time': figure,
  'accumulated-idle-time': figure,
  'accumulated-backpressured-time': figure,
});

export const PLAN = z.object({ type: z.string().nullish(), nodes: z.array(PLAN_NODE).default([]) });

export const JOB = z.object({
  jid: z.string(),
  name: z.string(),
  state: z.string(),
  'job-type': z.string().nullish(),
  'start-time': time,
  'end-time': time.default(-1),
  now: time,
  timestamps: z.object({ CANCELLING: figure, FAILING: figure, RESTARTING: figure, RUNNING: figure }).optional(),
  vertices: z.array(
    z.object({
      id: z.string().regex(/^\w+$/),
      name: z.string(),
      parallelism: z.number(),
      status: z.string(),
      'end-time': figure,
      metrics: IO_METRICS.optional(),
    }),
  ),
  // A job that is still initialising has an empty plan.
  plan: PLAN.nullish().catch(undefined),
});

/** One attempt of one subtask. Older versions have `host` for `endpoint`, and some only `start_time`. */
export const SUBTASK = z
  .object({
    subtask: z.number(),
    status: z.string(),
    attempt: z.number().default(0),
    'start-time': time.optional(),
    start_time: time.optional(),
    'end-time': time.default(-1),
    'taskmanager-id': z.string().optional(),
    endpoint: z.string().nullish(),
    host: z.string().nullish(),
    'status-duration': z.object({ DEPLOYING: figure, INITIALIZING: figure, RUNNING: figure }).nullish(),
    metrics: IO_METRICS.default({}),
  })
  .transform(({ start_time, host, ...subtask }) => ({
    ...subtask,
    'start-time': subtask['start-time'] ?? start_time ?? -1,
    'taskmanager-id': subtask['taskmanager-id'] === UNASSIGNED ? undefined : subtask['taskmanager-id'],
    endpoint: subtask.endpoint ?? host,
  }));

export const VERTEX = z.object({ subtasks: z.array(SUBTASK) });

const WHERE = { endpoint: z.string().nullish(), location: z.string().nullish(), taskManagerId: z.string().nullish() };

const EXCEPTION = z.object({
  exceptionName: z.string(),
  stacktrace: z.string(),
  timestamp: time,
  taskName: z.string().nullish(),
  ...WHERE,
});

/** The history came with Flink 1.13. The other fields went with 2.0, and tell only of the latest failure. */
export const EXCEPTIONS = z.object({
  exceptionHistory: z
    .object({ entries: z.array(EXCEPTION.extend({ concurrentExceptions: z.array(EXCEPTION).nullish() })) })
    .nullish(),
  'root-exception': z.string().nullish(),
  timestamp: time.nullish(),
  'all-exceptions': z
    .array(z.object({ exception: z.string(), task: z.string().nullish(), timestamp: time.nullish(), ...WHERE }))
    .nullish(),
});

export const CHECKPOINTS = z.object({
  counts: z.object({ completed: figure, failed: figure, in_progress: figure, restored: figure }),
  latest: z.object({
    completed: z.object({ end_to_end_duration: figure, state_size: figure }).nullish(),
    failed: z.object({ id: z.number(), failure_timestamp: time, failure_message: z.string().nullish() }).nullish(),
  }),
  history: z
    .array(z.object({ status: z.string(), trigger_timestamp: time }))
    .optional()
    .catch(undefined),
});

export const CHECKPOINT = z.object({
  tasks: z.record(z.string(), z.object({ num_subtasks: z.number(), num_acknowledged_subtasks: z.number() })),
});

export const CHECKPOINT_SUBTASKS = z.object({
  subtasks: z.array(z.object({ index: z.number(), status: z.string() })),
});

/** Without `get`, it only lists them. One entity's has a `value`, and that of all subtasks the others. */
export const METRICS = z.array(
  z.object({ id: z.string(), value: z.string().optional(), min: figure, max: figure, sum: figure }),
);

/** By metric. */
export type Aggregates = Map<string, z.infer<typeof METRICS>[number]>;

/** What the metrics tell of a vertex beyond its subtasks' own figures. */
export interface Inside {
  aggregates: Aggregates;
  /** By subtask, if they were asked for. */
  watermarks: Map<number, number | undefined>;
}

export type ListedJob = z.infer<typeof JOBS>['jobs'][number];
export type Job = z.infer<typeof JOB>;
export type Vertex = Job['vertices'][number];
export type Subtask = z.infer<typeof SUBTASK>;
export type TaskManager = z.infer<typeof TASK_MANAGERS>['taskmanagers'][number];
export type Exception = z.infer<typeof EXCEPTION>;

/** Where a TaskManager takes records in, as `host` or `host:port`, and from when it is known to have. */
export interface Address {
  id: string;
  endpoint: string;
  since: number;
}

/** What was read of one job at one time. A part that could not be had is left out. */
export interface JobReplies {
  job: Job;
  exceptions?: z.infer<typeof EXCEPTIONS>;
  /** Null if it takes none. */
  checkpoints?: z.infer<typeof CHECKPOINTS> | null;
  /** By vertex id. */
  subtasks: Map<string, Subtask[]>;
  /** By vertex id: the attempts before the present ones. Only an archive has them. */
  earlier?: Map<string, Subtask[]>;
  /** Of the TaskManagers that the cluster has listed. */
  addresses?: Address[];
  /** By vertex id, of those whose turn it was. An archive has none. */
  insides?: Map<string, Inside>;
  /** Who did not acknowledge the latest failed checkpoint, as a report gives it. */
  awaited?: string;
}

/** Null for what a job lacks, such as checkpoints. Undefined for what it cannot tell, as while it starts. */
export type Ask = <Value>(path: string, shape: z.ZodType<Value>) => Promise<Value | null | undefined>;
