import type { Status, Vocabulary } from '../../../shared/model/vocabulary.ts';
import { counter, gauge, PLAIN_FIELDS } from '../meanings.ts';

/** Stands for the status where a failure snapshot is all that tells of the failure. */
export const FAILED = 'FAILED';
/** Stands for the end of a run, where only the start of the next tells of it. */
export const ENDED = 'ENDED';

export const PIPELINE_STATES: Record<string, Status> = {
  EDITED: 'stopped',
  STARTING: 'new',
  CONNECTING: 'new',
  RUNNING: 'up',
  FINISHING: 'stopped',
  FINISHED: 'stopped',
  STOPPING: 'stopped',
  STOPPED: 'stopped',
  KILLED: 'stopped',
  DISCONNECTING: 'stopped',
  DISCONNECTED: 'stopped',
  DELETED: 'stopped',
  STARTING_ERROR: 'failed',
  START_ERROR: 'failed',
  RUNNING_ERROR: 'failed',
  RUN_ERROR: 'failed',
  RETRY: 'failed',
  STOPPING_ERROR: 'failed',
  STOP_ERROR: 'failed',
  CONNECT_ERROR: 'failed',
  [FAILED]: 'failed',
  [ENDED]: 'stopped',
};

const AT_REST = Object.keys(PIPELINE_STATES).filter((state) => PIPELINE_STATES[state] === 'stopped');

const READ_THE_LOG = 'Read sdc.log {window}';
const FIND_THE_RECORD = [
  { text: 'Read the stack trace of the error under {root}.' },
  {
    text: 'A failure snapshot of {group} holds the records that were waiting. See Records, or import it if the trace has none.',
  },
];

const COUNTERS = {
  inputRecords: counter('Records taken in', 'records', 'tuplesIn'),
  outputRecords: counter('Records sent on, or written by a destination', 'records', 'tuplesOut'),
  errorRecords: counter('Records sent to error', 'records', 'rejected'),
  stageErrors: counter('Errors that concern no record, such as input that cannot be parsed', undefined, 'faults'),
  batchInputRecords: counter('Records that the origin produced', 'records', 'tuplesIn'),
  batchOutputRecords: counter('Records that reached a destination', 'records', 'tuplesOut'),
  batchErrorRecords: counter('Records that any stage sent to error', 'records', 'rejected'),
  batchErrorMessages: counter('Stage errors of all stages', undefined, 'faults'),
  batchCount: counter('Batches completed', undefined, 'batches'),
};

/** Each counter has a meter beside it. */
function withRates(counters: Vocabulary['metrics']): Vocabulary['metrics'] {
  return Object.fromEntries(
    Object.entries(counters).flatMap(([name, meaning]) => [
      [name, { ...meaning, meanRate: `${name}.mean_rate` }],
      [`${name}.mean_rate`, gauge('Its mean rate since the pipeline started', '/s')],
      [`${name}.m1_rate`, gauge('Its moving average over a minute', '/s')],
    ]),
  );
}

export const vocabulary: Vocabulary = {
  system: 'streamsets',
  title: 'StreamSets',
  items: 'records',
  kinds: {
    collector: { role: 'root', noun: 'collector', prefix: 'collector' },
    pipeline: {
      role: 'group',
      noun: 'pipeline',
      prefix: 'pipeline',
      hasOpaqueKey: true,
      failsTogether: true,
      takesTurns: true,
      states: PIPELINE_STATES,
    },
    stage: {
      role: 'node',
      noun: 'stage',
      prefix: 'stage',
      hasOpaqueKey: true,
      repeatsGroupState: true,
      states: { RUNNING: 'up', STOPPED: 'stopped', FINISHED: 'stopped', FAILED: 'failed' },
    },
    lane: { role: 'link', noun: 'lane', prefix: 'to' },
    error: { role: 'report', noun: 'error', prefix: 'error', isFatal: true },
    errorRecord: { role: 'report', noun: 'error record', prefix: 'errorRecord', explains: 'rejected' },
    stageError: { role: 'report', noun: 'stage error', prefix: 'stageError', explains: 'faults' },
    alert: { role: 'report', noun: 'alert', prefix: 'alert' },
    snapshot: { role: 'recordSet', noun: 'snapshot', prefix: 'snapshot', states: { capturing: 'new', captured: 'up' } },
  },
  fields: { ...PLAIN_FIELDS, reason: 'state', stream: 'lane' },
  sideStreams: String.raw`EventLane\d*$`,
  summaries: [],
  reasons: { ...Object.fromEntries(AT_REST.map((state) => [state, 'idle'])), FINISHED: 'finished', RETRY: 'automatic' },
  noReason: 'RUNNING',
  metrics: {
    ...withRates(COUNTERS),
    'batchProcessing.mean': gauge('Mean time of the latest batches', 'ms', 'batchTime'),
    'batchProcessing.p50': gauge('Median time of the latest batches', 'ms'),
    'batchProcessing.p95': gauge('95th percentile of the times of the latest batches', 'ms'),
    'batchProcessing.p99': gauge('99th percentile of the times of the latest batches', 'ms'),
    'batchProcessing.max': gauge('Longest time of the latest batches', 'ms', 'longestBatchTime'),
    timeInCurrentStage: gauge('How long a batch has been in this stage, if one is', 'ms', 'holdingTime'),
    timeSinceLastRecord: gauge('How long ago the origin last produced a record', 'ms'),
    idleBatchCount: counter('Empty batches that were run to keep idle runners alive'),
    totalRunners: gauge('Copies of the stages that can each work on a batch'),
    availableRunners: gauge('Runners without a batch'),
  },
  shareable: {
    attributes: {
      pipelineId: 'key',
      user: 'user',
      retryAttempt: 'number',
      type: 'word',
      onRecordError: 'word',
      failure: 'word',
    },
    words: ['SOURCE', 'PROCESSOR', 'TARGET', 'EXECUTOR', 'DISCARD', 'TO_ERROR', 'STOP_PIPELINE'],
  },
  customDetail: 'userDefined',
  controls: {
    'capture-snapshot': {
      kind: 'pipeline',
      when: ['up'],
      verb: 'capture a snapshot of',
      icon: 'capture',
      consequence:
        'The live batch size drops to 10 records for the next batch that has any, and the Data Collector keeps a copy of them.',
      fetches: true,
    },
    start: {
      kind: 'pipeline',
      states: ['EDITED', 'FINISHED', 'STOPPED', 'DISCONNECTED', 'START_ERROR', 'RUN_ERROR', 'STOP_ERROR', 'RETRY'],
      verb: 'start',
      icon: 'start',
      consequence: 'It reads from its saved offset and writes to its destinations, with its default parameters.',
    },
    stop: {
      kind: 'pipeline',
      states: ['STARTING', 'RUNNING', 'RETRY'],
      verb: 'stop',
      icon: 'stop',
      consequence: 'It ends after its current batch, or gives up retrying, and stays down until it is started.',
    },
    'download-snapshot': {
      kind: 'snapshot',
      when: ['up'],
      verb: 'download',
      icon: 'download',
      consequence: 'Its records are real data, and anyone who gets this trace can then read them.',
      fetches: true,
    },
    'delete-snapshot': {
      kind: 'snapshot',
      verb: 'delete',
      icon: 'delete',
      consequence: 'The Data Collector cannot bring it back. What was downloaded stays in the trace.',
      fetches: true,
    },
  },
  advice: {
    failure: FIND_THE_RECORD,
    'crash-loop': [
      ...FIND_THE_RECORD,
      { text: 'If a record causes it, each retry may meet that record again: have the stage send it to error.' },
    ],
    slow: [
      { text: 'Check the system that {root} calls, if any, {window}.' },
      {
        text: 'Capture a snapshot of {group}, to see whether the records that reach {root} have changed.',
        when: 'ongoing',
      },
    ],
    hung: [
      { text: 'Take a thread dump of the Data Collector, and find the runner of {group} in it.', when: 'ongoing' },
      { text: `${READ_THE_LOG}, for the last thing that {root} did.` },
    ],
    rejecting: [
      { text: 'Read the errors under {root}, and compare its error records with those that pass.' },
      { text: 'Unless {group} discards error records, they can be fed in again once the cause is mended.' },
    ],
    'source-silent': [{ text: 'Check the system that {root} reads from, and its connection to it.' }],
  },
};
