import * as z from 'zod';
import { epochMillis } from '../../transport/prometheus-text.ts';
import { timeIn } from '../file-time.ts';
import { fieldsOf } from './fields.ts';

/** The shapes of what a Data Collector saves and answers. Old versions lack much, so little is required. */
const text = z.string().nullish();
const lanes = z.array(z.string()).nullish();
/** A Data Collector writes milliseconds. Scripts and other tools may turn them into seconds, or text. */
const time = z.preprocess(
  (given) => (typeof given === 'string' ? (/^[\d.]+$/.test(given) ? Number(given) : timeIn(given)) : given),
  z
    .number()
    .min(0)
    .max(8.64e15)
    .transform((given) => epochMillis(given) ?? given),
);
const settings = z.array(z.object({ name: z.string(), value: z.unknown().optional() })).nullish();
const table = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value).nullish();

const STAGE = z.object({
  instanceName: z.string(),
  stageName: text,
  library: text,
  configuration: settings,
  services: z.array(z.object({ configuration: settings })).nullish(),
  uiInfo: z.object({ label: text, stageType: text }).nullish(),
  inputLanes: lanes,
  outputLanes: lanes,
  eventLanes: lanes,
});

export const CONFIGURATION = z.looseObject({
  pipelineId: text,
  title: text,
  stages: z.array(STAGE),
  info: z.object({ name: text, pipelineId: text, title: text, lastModified: time.nullish() }).nullish(),
});
export type Configuration = z.infer<typeof CONFIGURATION>;

const RULE = z.object({ id: z.string(), alertText: text, condition: text, metricId: text, lane: text });
const rules = z.array(RULE).catch([]);

export const ENVELOPE = z.object({
  pipelineConfig: CONFIGURATION,
  pipelineRules: z
    .object({ metricsRuleDefinitions: rules, dataRuleDefinitions: rules, driftRuleDefinitions: rules })
    .transform((all) => Object.values(all).flat())
    .catch([]),
});

export const STATE = z
  .object({
    pipelineId: text,
    name: text,
    status: z.string(),
    message: text,
    user: text,
    timeStamp: time,
    attributes: table(z.unknown()),
    retryAttempt: z.number().nullish(),
    /** JSON inside a string. */
    metrics: text,
  })
  .refine(({ pipelineId, name }) => pipelineId || name, 'it names no pipeline')
  .transform(({ pipelineId, name, ...state }) => ({ ...state, id: (pipelineId || name)! }));
export type State = z.infer<typeof STATE>;

export const STATES = z.record(z.string(), STATE);

const measured = table(z.record(z.string(), z.unknown()));
const counted = table(z.looseObject({ count: z.number().optional() }));
export const REGISTRY = z.object({
  gauges: measured,
  counters: counted,
  meters: counted,
  timers: counted,
  histograms: measured,
});
export type Registry = z.infer<typeof REGISTRY>;

/** A pipeline that has just failed gives the metrics of its last run, as JSON inside a string. Its history has them too. */
export const LIVE_REGISTRY = z.union([REGISTRY.nullable(), z.string().transform(() => null)]);

export const RECORD = z
  .object({
    header: z.object({
      stageCreator: text,
      sourceId: text,
      stagesPath: text,
      trackingId: text,
      previousTrackingId: text,
      errorStage: text,
      errorPipelineName: text,
      errorCode: text,
      errorMessage: text,
      errorTimestamp: time.nullish(),
      errorStackTrace: text,
      values: table(z.unknown()),
    }),
    value: z.unknown().optional(),
  })
  .transform(({ header, value }) => ({ header, fields: fieldsOf(value) }));
export type SavedRecord = z.infer<typeof RECORD>;

export const STAGE_ERROR = z.object({
  errorCode: text,
  timestamp: time.nullish(),
  nonLocalized: text,
  localized: text,
  errorStackTrace: text,
});
export type StageError = z.infer<typeof STAGE_ERROR>;

const STAGE_OUTPUT = z.object({
  instanceName: z.string(),
  // In the order of their names, so that a record's number does not depend on how the file was written.
  output: table(z.array(RECORD))
    .transform((lanes) => Object.fromEntries(Object.entries(lanes ?? {}).sort(([a], [b]) => a.localeCompare(b))))
    .optional(),
  errorRecords: z.array(RECORD).nullish(),
  eventRecords: z.array(RECORD).nullish(),
  stageErrors: z.array(STAGE_ERROR).nullish(),
});
export type StageOutput = z.infer<typeof STAGE_OUTPUT>;

export const SNAPSHOT = z.object({ snapshotBatches: z.array(z.array(STAGE_OUTPUT)) });

export const SNAPSHOT_INFO = z.object({
  id: z.string(),
  label: text,
  /** Of its pipeline. */
  name: z.string(),
  timeStamp: time,
  inProgress: z.boolean().nullish(),
  failureSnapshot: z.boolean().nullish(),
});
export type SnapshotInfo = z.infer<typeof SNAPSHOT_INFO>;

export const ALERT = z.object({
  pipelineName: z.string(),
  ruleDefinition: RULE,
  gauge: z.object({ value: z.object({ timestamp: time.nullish() }).nullish() }).nullish(),
});
export type Alert = z.infer<typeof ALERT>;

/** An empty reply is an empty list. */
export const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);
