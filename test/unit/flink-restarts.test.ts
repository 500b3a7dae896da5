import { describe, expect, test } from 'vitest';
import { readArchive } from '../../engine/sources/flink/archive.ts';
import { lossIn } from '../../engine/sources/flink/losses.ts';
import { vocabulary } from '../../engine/sources/flink/vocabulary.ts';
import { analyse } from '../support/analyse.ts';
import { exception, flinkArchive, flinkPolls, START, watchFlink } from '../support/flink-stand-in.ts';

const SHOP = { shop: 'src > parse > sink' };
const JOB = 'shop (job 73686f70)';
const BAD = 'java.lang.NumberFormatException: For input string: "x"';
const LOST = "RemoteTransportException: Lost connection to task manager 'b/10.0.0.2:40001 [ tm-1 ] '.";

/** A script that is each of the `stages` from its second on. */
const staged =
  (stages, always = {}) =>
  (seconds) => ({ ...always, ...Object.entries(stages).findLast(([from]) => seconds >= Number(from))?.[1] });
const down = (attempt, failed?) => ({
  state: 'RESTARTING',
  all: { state: 'CANCELED', attempt },
  ...(failed && { [failed]: [{ state: 'FAILED' }] }),
});
const up = (attempt) => ({ all: { attempt } });
const cancelled = (attempt) => ({ state: 'CANCELED', all: { state: 'CANCELED', attempt } });

const told = (book) => book.incidents().map(({ root }) => `${root.name}: ${root.kind}`);
const fromArchive = (polls) =>
  analyse(
    readArchive(flinkArchive(polls.at(-1))).map(({ snapshot }) => snapshot),
    { vocabulary },
  );
const changesOf = ({ events }, entity, field) =>
  events.filter((each) => each.entity.endsWith(entity) && each.field === field).map(({ after }) => after);

describe('the adaptive scheduler', () => {
  const ADAPTIVE = { isAdaptive: true };
  const exceptions = [exception(29, 'parse', BAD)];

  test('a rescale is no failure, and no part of the one that follows', async () => {
    const wide = (...attempts) => attempts.map((attempt) => ({ attempt }));
    const script = staged(
      {
        6: down(0),
        8: { state: 'CREATED', all: { state: 'CREATED' } },
        10: { parallelism: 1, ...up(1) },
        20: { parallelism: 3, all: wide(2, 1, 0) },
        30: {
          parallelism: 3,
          exceptions,
          ...down(0, 'parse'),
          all: wide(2, 1, 0).map((each) => ({ ...each, state: 'CANCELED' })),
        },
        32: { parallelism: 3, exceptions, all: wide(3, 2, 1) },
      },
      ADAPTIVE,
    );
    const polls = flinkPolls(SHOP, 36, script);
    const book = await watchFlink(polls);
    expect(book.records()).toMatchObject([{ root: { name: 'parse' }, kind: 'failure', earliest: START + 29_000 }]);
    expect(book.superseded).toEqual([]);
    expect(changesOf(book, book.records()[0].root.entity, 'attempt')).toEqual(['2', '3', '4']);
    expect(book.events.filter(({ kind, field }) => kind === 'restarted' && field === 'attempt')).toHaveLength(3);
    // Only the last attempt is kept, so nothing tells which vertex it was.
    expect(fromArchive(polls).records()).toMatchObject([
      { root: { name: JOB }, kind: 'failure', earliest: START + 29_000 },
    ]);
  });

  test('a rescale that gets no slots is an outage', async () => {
    const script = staged({ 4: { state: 'CREATED', all: { state: 'CREATED' } } }, ADAPTIVE);
    expect(told(await watchFlink(flinkPolls(SHOP, 36, script)))).toEqual([`${JOB}: restart`]);
  });

  test('a loop is of one vertex, although only one capture shows that to have failed', async () => {
    const [one, two, three] = [1, 2, 3].map((count) => ({
      exceptions: [5, 11, 17].slice(0, count).map((second) => exception(second, 'parse', BAD)),
    }));
    const script = staged(
      {
        6: { ...one, ...up(1) },
        12: { ...two, ...down(1, 'parse') },
        14: { ...two, ...up(2) },
        18: { ...three, ...up(3) },
      },
      ADAPTIVE,
    );
    const book = await watchFlink(flinkPolls(SHOP, 22, script));
    expect(told(book)).toEqual(['parse: crash-loop']);
    expect(book.incidents()[0].root.summary).toContain('at least 3 times');
  });

  test('nobody is told of a restart while the report of a failed vertex is on its way', async () => {
    const script = staged({ 30: down(0, 'parse'), 34: { exceptions, ...up(1) } }, ADAPTIVE);
    const book = await watchFlink(flinkPolls(SHOP, 38, script));
    expect([told(book), book.superseded]).toEqual([['parse: failure'], []]);
  });

  test.for([
    ['tasks.SourceOperatorStreamTask$AsyncDataOutputToOutput.emitRecord', 'Source: a'],
    ['sink.SinkWriterOperator.processElement', 'c: Writer'],
    ['tasks.OneInputStreamTask$StreamTaskNetworkOutput.emitRecord', JOB],
  ])('a frame of %s points to %s', ([frame, name]) => {
    const thrown = [exception(5, undefined, `${BAD}\n\tat org.apache.flink.streaming.runtime.${frame}(A.java:1)`)];
    const script = staged(
      { 6: { exceptions: thrown, ...up(1) }, 10: { exceptions: thrown, ...cancelled(1) } },
      ADAPTIVE,
    );
    expect(told(fromArchive(flinkPolls({ shop: 'Source: a > b > c: Writer' }, 10, script)))).toEqual([
      `${name}: failure`,
    ]);
  });
});

describe('two faults in one run', () => {
  const first = [exception(5, 'parse', BAD)];
  const exceptions = [...first, exception(39, 'sink', LOST)];
  const BOTH = ['parse: failure', 'TaskManager tm-1: host-lost'];

  test('are two incidents, live and from the archive, and each ends when the job runs again', async () => {
    const script = staged({
      6: { exceptions: first, ...down(0, 'parse') },
      8: { exceptions: first, ...up(1) },
      40: { exceptions, ...down(1, 'sink'), silent: { 'tm-1': 36 } },
      44: { exceptions, ...down(1, 'sink'), taskManagers: ['tm-0'] },
      48: { exceptions, ...down(1, 'sink'), state: 'CANCELED', taskManagers: ['tm-0'] },
    });
    const polls = flinkPolls(SHOP, 48, script);
    const [live, archived] = [await watchFlink(polls), fromArchive(polls)];
    expect([told(live), told(archived)]).toEqual([BOTH, BOTH]);
    expect(archived.incidents()[0].end).toBe(START + 8000);
    expect(changesOf(live, 'taskmanager:tm-1', 'state')).toEqual(['UNREACHABLE', 'LOST']);
    expect(changesOf(archived, 'taskmanager:tm-1', 'state')).toEqual(['LOST']);
    expect(archived.entry('taskmanager:tm-0')).toMatchObject({ role: 'host' });
  });

  test('are two when the TaskManager leaves the list before its exception can be read', async () => {
    const left = { taskManagers: ['tm-0'] };
    const script = staged({
      6: { exceptions: first, ...down(0, 'parse') },
      8: { exceptions: first, ...up(1) },
      40: { exceptions: first, ...up(1), ...left },
      42: { exceptions, ...down(1, 'sink'), ...left },
      46: { exceptions, ...up(2), ...left },
    });
    const live = await watchFlink(flinkPolls(SHOP, 50, script));
    const events = live.events.filter(({ entity, time }) => entity === 'taskmanager:tm-1' && time > START);
    expect(told(live)).toEqual(BOTH);
    expect(events.map(({ kind }) => kind)).toEqual(['departed', 'arrived', 'departed']);
    expect(events[1].summary).toBe('appeared as LOST');
    expect(events[1].members['taskmanager:tm-1'].state).toBe('LOST');
  });

  test('are two although the job never ran in between', async () => {
    const script = staged({ 6: { exceptions: first, ...down(0, 'parse') }, 40: { exceptions, ...down(0, 'parse') } });
    expect(told(await watchFlink(flinkPolls(SHOP, 42, script)))).toEqual(BOTH);
  });
});

describe('a batch job', () => {
  const BATCH = { isBatch: true };

  test('whose subtasks take turns for slots is well', async () => {
    const turns = (...states) => ({ all: { state: 'CREATED' }, src: states.map((state) => ({ state })) });
    const script = staged(
      { 0: turns('RUNNING', 'SCHEDULED'), 110: turns('FINISHED', 'INITIALIZING'), 114: turns('FINISHED', 'RUNNING') },
      BATCH,
    );
    const polls = flinkPolls({ shop: 'src > sink' }, 116, script).filter((_, tick) => tick % 5 === 0 || tick > 55);
    expect(told(await watchFlink(polls))).toEqual([]);
  });

  test('that tries one subtask again harms neither what has finished nor what is yet to run', async () => {
    const around = { ...BATCH, src: { state: 'FINISHED' }, sink: { state: 'CREATED' } };
    const exceptions = [exception(5, 'parse', BAD)];
    const script = staged(
      {
        6: { exceptions, state: 'RESTARTING', parse: [{ state: 'FAILED' }] },
        8: { exceptions, parse: [{ attempt: 1 }] },
      },
      around,
    );
    expect((await watchFlink(flinkPolls(SHOP, 12, script))).incidents()).toMatchObject([
      { root: { name: 'parse' }, victims: 0, end: START + 8000 },
    ]);
  });
});

test('checkpoints that fail until a TaskManager is given up belong to its loss', async () => {
  const exceptions = [exception(53, 'src', 'Heartbeat of TaskManager with id tm-1 timed out.', 'tm-1')];
  const script = staged({
    0: { checkpoints: true },
    12: { checkpoints: { src: [undefined, 'silent'] } },
    54: { exceptions, ...down(0, 'src'), taskManagers: ['tm-0'] },
  });
  const book = await watchFlink(flinkPolls({ shop: 'src > sink' }, 58, script));
  expect([told(book), book.superseded.map(({ kind }) => kind)]).toEqual([
    ['TaskManager tm-1: host-lost'],
    ['checkpoints-failing'],
  ]);
});

test('the vertex that first misses its slots is not to blame', () => {
  const exceptions = [
    exception(5, 'src', 'NoResourceAvailableException: Could not acquire the minimum required resources.'),
  ];
  const script = staged({ 0: { all: { state: 'SCHEDULED' } }, 6: { exceptions, ...down(0, 'src'), state: 'FAILED' } });
  expect(fromArchive(flinkPolls(SHOP, 6, script)).incidents()).toMatchObject([
    { root: { name: JOB, kind: 'stopped', headline: 'was left without free slots' } },
  ]);
});

describe('the words for a lost TaskManager', () => {
  const ADDRESSES = [
    { id: 'own', endpoint: 'a.example.org:40000', since: 0 },
    { id: 'peer', endpoint: 'b.example.org:40001', since: 0 },
    { id: '10.0.0.3:6122-c0ffee', endpoint: 'c', since: 0 },
  ];
  const CONTAINER = 'container_e1_17_0001_01_000002';
  const lostBy = (text) => lossIn({ ...exception(0, 'sink', text), taskManagerId: 'own' }, [text], ADDRESSES)?.id;

  test.for([
    ["Connection unexpectedly closed by remote task manager 'b/10.0.0.2:4 [ pod-2(b:7) ] '. This might", 'pod-2'],
    ["Connection unexpectedly closed by remote task manager 'b/10.0.0.2:40001'. This might", 'peer'],
    ["Lost connection to task manager '/10.0.0.3:6121'. This indicates", '10.0.0.3:6122-c0ffee'],
    ["Connecting to remote task manager + 'localhost/127.0.0.1:40001' has failed.", 'peer'],
    ["Connecting to remote task manager 'd/10.0.0.4:9' has failed.", 'd:9'],
    ["Sending the partition request to '/10.0.0.2:4 [peer] (#0)' failed.", 'peer'],
    ["LocalTransportException: Broken pipe (connection to 'b/[::1]:4 [peer(b:7)]')", 'peer'],
    ['Heartbeat of TaskManager with id 10.0.0.2:43-9f1c2a timed out.', '10.0.0.2:43-9f1c2a'],
    [`The heartbeat of TaskManager with id ${CONTAINER}(b:8041)  timed out.`, CONTAINER],
    ['TaskManager with id pod-2 is no longer reachable.', 'pod-2'],
    ['A registered TaskManager pod-2 re-registered with a new session id.', 'pod-2'],
    ['Cannot deploy task a (1/2) (9f) - TaskManager (pod-2 @ b (dataPort=4)) not responding after', 'pod-2'],
    [`Container ${CONTAINER} marked as failed.\n Exit code:137.`, CONTAINER],
    [`Container [pid=7,containerID=${CONTAINER}] is running 12B beyond the 'PHYSICAL' memory limit.`, CONTAINER],
    [`The assigned slot ${CONTAINER}_0 was removed.`, CONTAINER],
    ['TaskManager was lost/killed: 9f1c @ b (dataPort=4)', '9f1c'],
    ["TaskManager was lost/killed: ResourceID{resourceId='9f1c'} @ b (dataPort=4)", '9f1c'],
    [
      'The slot in which the task was executed has been released. Probably loss of TaskManager 9f1c @ b - 4 slots',
      '9f1c',
    ],
    ['Releasing TaskManager 9f1c.', '9f1c'],
    ['The TaskExecutor is shutting down.', 'own'],
    ['Pod terminated, container termination statuses: [flink-main-container(exitCode=137, reason=OOMKilled', 'own'],
    [
      'RecipientUnreachableException: Could not send message [x] to recipient [Actor[pekko.tcp://a/user/rpc/taskmanager_0]]',
      'own',
    ],
    [
      'RecipientUnreachableException: Could not send message [x] to recipient [Actor[pekko.tcp://a/user/rpc/jobmanager_2]]',
      undefined,
    ],
    ["RemoteTransportException: Error at remote task manager 'b/10.0.0.2:40001 [ peer ] '.", undefined],
    ["SQLException: Lost connection to 'db:3306'", undefined],
  ])('%j', ([text, id]) => {
    expect(lostBy(text)).toBe(id);
  });

  test('an address is looked up among those that the cluster has listed', async () => {
    const exceptions = [
      exception(5, 'sink', "RemoteTransportException: Lost connection to task manager 'b/10.0.0.3:40002'."),
    ];
    const script = staged({ 0: { taskManagers: ['tm-0', 'tm-1', 'tm-2'] }, 6: { exceptions, ...down(0, 'sink') } });
    expect(told(await watchFlink(flinkPolls(SHOP, 10, script)))).toEqual(['TaskManager tm-2: host-lost']);
  });
});
