/** Files of a made-up Data Collector pipeline, written by the rules that its source code follows. */
export const ID = 'Orders1b2c3d4e-0000-4000-8000-0123456789ab';
export const PASSWORD = 'c0rrect-h0rse';
export const START = Date.UTC(2026, 2, 12, 14);

export const lane = (stage, output = 0) => `${stage}OutputLane157900984630${output}`;
export const stageId = (stage) => `pipeline:${ID}/stage:${stage}`;

export const [READ, PIVOT, PRICE, ROUTE, WRITE, ARCHIVE] = [
  'Directory_01',
  'FieldPivoter_01',
  'JDBCLookup_01',
  'StreamSelector_01',
  'JDBCProducer_01',
  'LocalFS_01',
];

/** Name, label, class, type, inputs, and how many outputs. */
const STAGES = [
  [READ, 'Read orders', 'origin_spooldir_SpoolDirDSource', 'SOURCE', [], 1],
  [PIVOT, 'Split lines', 'processor_listpivot_ListPivotDProcessor', 'PROCESSOR', [lane(READ)], 1],
  [PRICE, 'Look up price', 'processor_jdbclookup_JdbcLookupDProcessor', 'PROCESSOR', [lane(PIVOT)], 1],
  [ROUTE, 'Route', 'processor_selector_SelectorDProcessor', 'PROCESSOR', [lane(PRICE)], 2],
  [WRITE, 'Write lines', 'destination_jdbc_JdbcDTarget', 'TARGET', [lane(ROUTE)], 0],
  [ARCHIVE, 'Archive', 'destination_localfilesystem_LocalFileSystemDTarget', 'TARGET', [lane(ROUTE, 1)], 0],
];
const lanesOf = ([name, , , , , outputs]) => Array.from({ length: outputs }, (_, index) => lane(name, index));

export function exported(id = ID, title = 'Orders') {
  const stages = STAGES.map((stage) => ({
    instanceName: stage[0],
    library: 'streamsets-datacollector-basic-lib',
    stageName: `com_streamsets_pipeline_stage_${stage[2]}`,
    configuration: [
      { name: 'hikariConfigBean.connectionString', value: `jdbc:mysql://db/shop?password=${PASSWORD}` },
      { name: 'hikariConfigBean.password', value: PASSWORD },
      { name: 'stageOnRecordError', value: 'TO_ERROR' },
    ],
    uiInfo: { label: stage[1], stageType: stage[3] },
    inputLanes: stage[4],
    outputLanes: lanesOf(stage),
    eventLanes: [],
  }));
  const info = { pipelineId: id, title, lastModified: START - 86_400_000 };
  return {
    pipelineConfig: { schemaVersion: 6, pipelineId: id, title, configuration: [], stages, info },
    pipelineRules: {},
  };
}

export function state(status, seconds, more = {}) {
  const common = { pipelineId: ID, name: ID, rev: '0', user: 'admin', executionMode: 'STANDALONE', retryAttempt: 0 };
  return {
    ...common,
    status,
    message: null,
    timeStamp: START + seconds * 1000,
    attributes: {},
    metrics: null,
    ...more,
  };
}

export const history = (...states) => states.map((each) => JSON.stringify(each, null, 2)).join('\n');

/** A stack trace through these classes of stages, innermost first, on the thread of an origin that pushes. */
const stackTrace = (message, ...classes) =>
  [
    `com.streamsets.pipeline.api.StageException: ${message}`,
    ...classes.map((name) => `\tat com.streamsets.pipeline.stage.${name}.process(Stage.java:53)`),
    '\tat com.streamsets.datacollector.runner.StageRuntime.execute(StageRuntime.java:244)',
    '\tat com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.produce(SpoolDirSource.java:93)',
  ].join('\n');

export function failure(seconds, message, ...classes) {
  const attributes = { ERROR_MESSAGE: message, ERROR_STACKTRACE: stackTrace(message, ...classes) };
  const said = { message: `com.streamsets.pipeline.api.StageException: ${message}`, attributes };
  return [state('RUNNING_ERROR', seconds, said), state('RETRY', seconds + 0.4, said)];
}

const USUAL_MILLIS = { [READ]: 20, [PIVOT]: 5, [PRICE]: 40, [ROUTE]: 2, [WRITE]: 400, [ARCHIVE]: 10 };

/**
 * The metrics of a run, every ten seconds. `at(seconds)` says how it goes then: `millis` and the share `rejected` by
 * stage, the batch `size`, and the stage that it is `stuck` in.
 */
export function registries(until, at = () => ({}), start = START) {
  const counts = Object.fromEntries(STAGES.map(([name]) => [name, { input: 0, output: 0, errors: 0 }]));
  let [batches, stuckSince] = [0, 0];
  return Array.from({ length: until / 10 }, (_, index) => {
    const now = start + (index + 1) * 10_000;
    const { millis: given = {}, rejected = {}, size = 100, stuck = undefined } = at((index + 1) * 10);
    const millis = { ...USUAL_MILLIS, ...given };
    const whole = Object.values(millis).reduce((a, b) => a + b);
    const done = stuck ? 0 : Math.round(10_000 / whole);
    batches += done;
    stuckSince = stuck ? stuckSince || now - 9000 : 0;
    const registry = { version: '4.0.0', gauges: {}, counters: {}, histograms: {}, meters: {}, timers: {} };
    const count = (name, value) => Object.assign(registry.counters, { [`${name}.counter`]: { count: value } });
    const timer = (name, mean) => {
      const seconds = mean / 1000;
      registry.timers[`${name}.batchProcessing.timer`] = { count: batches, mean: seconds, max: 2 * seconds };
    };
    let flowing = done * size;
    for (const stage of STAGES) {
      const [name, own] = [stage[0], counts[stage[0]]];
      const errors = Math.round(flowing * (rejected[name] ?? 0));
      own.input += name === READ ? 0 : flowing;
      own.errors += errors;
      own.output += flowing - errors;
      if (stage[5] > 0) flowing -= errors;
      count(`stage.${name}.inputRecords`, own.input);
      count(`stage.${name}.outputRecords`, own.output);
      count(`stage.${name}.errorRecords`, own.errors);
      count(`stage.${name}.stageErrors`, 0);
      for (const each of lanesOf(stage)) count(`stage.${name}:${each}.outputRecords`, own.output);
      timer(`stage.${name}`, millis[name]);
    }
    count('pipeline.batchCount', batches);
    count('pipeline.batchInputRecords', counts[READ].output);
    count('pipeline.batchOutputRecords', counts[WRITE].output);
    count(
      'pipeline.batchErrorRecords',
      Object.values(counts).reduce((total, { errors }) => total + errors, 0),
    );
    timer('pipeline', whole);
    registry.gauges = {
      'RuntimeStatsGauge.gauge': { value: { batchCount: batches, timeOfLastReceivedRecord: stuckSince || now } },
      'health.MetricsEventRunnable.gauge': { value: { timestamp: now } },
      'health.ProductionPipelineRunnable.gauge': { value: null },
      'runner.0.gauge': { value: { currentStage: stuck ?? WRITE, stageStartTime: stuckSince || now - 100 } },
    };
    return registry;
  });
}

export const metricsFiles = (all) =>
  Object.fromEntries(all.map((registry, index) => [`in/metrics-${index}.json`, JSON.stringify(registry)]));

/** A value is a string, `[type, value]`, `{list}`, or an object, which becomes a LIST_MAP. */
export function field(given, sqpath = '') {
  const paths = { sqpath, dqpath: sqpath };
  if (typeof given === 'string') return { type: 'STRING', value: given, ...paths };
  if (Array.isArray(given)) return { type: given[0], value: given[1], ...paths };
  if (given.list) return { type: 'LIST', value: given.list.map((each, i) => field(each, `${sqpath}[${i}]`)), ...paths };
  const quoted = (key) => (/^\w+$/.test(key) ? key : `'${key.replaceAll("'", "\\\\'")}'`);
  const value = Object.entries(given).map(([key, each]) => field(each, `${sqpath}/${quoted(key)}`));
  return { type: 'LIST_MAP', value, ...paths };
}

/** A record as `stage` emits it. One that is `derived` starts a new path, and may add a suffix to its source. */
export function emitted(stage, from, value = undefined, { derived = undefined, values = {} } = {}) {
  const parent = typeof from === 'string' ? undefined : from.header;
  const sourceId = (parent?.sourceId ?? from) + (derived ?? '');
  const stagesPath = parent ? `${derived === undefined ? parent.stagesPath : ''}:${stage}` : stage;
  const header = {
    stageCreator: parent?.stageCreator ?? stage,
    sourceId,
    stagesPath,
    trackingId: `${sourceId}::${stagesPath}`,
    previousTrackingId: parent?.trackingId ?? null,
    errorStage: null,
    errorTimestamp: 0,
    values: { ...parent?.values, ...values },
  };
  return { header, value: value === undefined ? from.value : field(value) };
}

export function rejected(stage, { header, value }, message, errorTimestamp = START + 30_000) {
  const errorStackTrace = stackTrace(message, 'processor.jdbclookup.JdbcLookupProcessor');
  const error = { errorStage: stage, errorCode: message.split(' ')[0], errorMessage: message, errorStackTrace };
  return { header: { ...header, ...error, errorTimestamp, errorPipelineName: ID }, value };
}

export const outputOf = (instanceName, lanes = [], errorRecords = []) => ({
  instanceName,
  output: Object.fromEntries(lanes.map((records, index) => [lane(instanceName, index), records])),
  errorRecords,
  stageErrors: null,
  eventRecords: [],
});

export const BIG_DECIMAL = '12345678901234567890.10';

/** A DECIMAL is a bare number, which JSON.stringify cannot write exactly. */
export const snapshotText = (...snapshotBatches) =>
  JSON.stringify({ snapshotBatches }, null, 2).replace(/("DECIMAL",\s*"value": )"([\d.]+)"/g, '$1$2');

/**
 * Two orders. The first has three lines: one is priced and goes both ways, one is priced and archived, and one has no
 * price and goes to error. `suffix` gives the lines ids of their own.
 */
export function ordersBatch(suffix = (index) => `_${index}`) {
  const order = (id, skus) => ({ id: ['LONG', id], "buyer's name": 'Ada <b>', lines: { list: skus } });
  const first = emitted(READ, 'orders.json::0', order('9007199254740993', ['tea', 'jam', 'fig']));
  const second = emitted(READ, 'orders.json::1', order('7', []));
  const line = (sku) => ({ id: ['LONG', '9007199254740993'], "buyer's name": 'Ada <b>', sku });
  const lines = ['tea', 'jam', 'fig'].map((sku, index) => emitted(PIVOT, first, line(sku), { derived: suffix(index) }));
  const priced = [BIG_DECIMAL, '2.50'].map((price, index) =>
    emitted(PRICE, lines[index], { ...line(['TEA', 'JAM'][index]), price: ['DECIMAL', price] }),
  );
  const routed = priced.map((record) => emitted(ROUTE, record));
  return [
    outputOf(READ, [[first, second]]),
    outputOf(PIVOT, [lines]),
    outputOf(PRICE, [priced], [rejected(PRICE, lines[2], "JDBC_04 - No results for query: 'fig'")]),
    outputOf(ROUTE, [[routed[0]], routed]),
    outputOf(WRITE),
    outputOf(ARCHIVE),
  ];
}

export const SNAPSHOT_FILE = `${ID}_snapshot${START + 35_000}.json`;
export const FAILURE_FILE = `${ID}_Failure_6c7912ee-c4f7-4aee-b67f-0b0e587bc91e.json`;

/** A run in which the lookup slows down, begins to reject records and fails, and the retry that follows. */
export function troubledRun() {
  const run = registries(400, (at) => ({
    millis: at > 100 && at <= 180 ? { [PRICE]: 1500 } : {},
    rejected: at > 300 ? { [PRICE]: 0.3 } : {},
  }));
  const [failing, retry] = failure(
    405,
    'JDBC_02 - Communications link failure',
    'processor.jdbclookup.JdbcLookupProcessor',
  );
  const states = [
    ...[state('STARTING', -2), state('RUNNING', 0), failing, { ...retry, metrics: JSON.stringify(run.at(-1)) }],
    ...[state('STARTING', 420), state('RUNNING', 422), state('STOPPING', 460)],
    state('STOPPED', 461, { metrics: JSON.stringify(registries(30, undefined, START + 430_000).at(-1)) }),
  ];
  return {
    ...metricsFiles(run),
    'in/Orders.json': JSON.stringify(exported()),
    'in/history.json': history(...states),
    [`in/${SNAPSHOT_FILE}`]: snapshotText(ordersBatch()),
  };
}
