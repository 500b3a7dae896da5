// Replies of a JobManager, for what the real job of test/flink cannot be made to do.
import { vi } from 'vitest';
import { createFeed } from '../../engine/record/feeds/feeds.ts';
import { vocabulary } from '../../engine/sources/flink/vocabulary.ts';
import { analyse } from './analyse.ts';
import { replayFlink } from './flink-replay.ts';
import { stoppedClock } from './stopped-clock.ts';

export const START = Date.UTC(2026, 5, 1, 12);
export const EVERY = 2000;
const CALM = { rate: 100, busy: 0.2, waiting: 0, state: 'RUNNING', attempt: 0 };

export const idOf = (name) => Buffer.from(name).toString('hex').padEnd(32, '0').slice(0, 32);

/**
 * `graphs` has, by job name, chains such as `src > parse > sink; parse > audit`. Each vertex has two subtasks, on
 * `tm-0` and `tm-1`. `script(seconds, job)` may give the job's `state`, its `exceptions`, the `taskManagers`, the second at
 * which it `started`, a pattern of the paths that are `busy` and answer 503, and, under
 * a vertex's name, how that differs from calm: for both subtasks, or for each in a list.
 */
export function flinkPolls(graphs, seconds, script) {
  const totals = new Map();
  return Array.from({ length: (seconds * 1000) / EVERY + 1 }, (_, tick) => {
    const now = START + tick * EVERY;
    const get = { '/config': { 'flink-version': '2.2.0' }, '/jobs/overview': { jobs: [] } };
    for (const [job, graph] of Object.entries(graphs)) {
      const played = script((tick * EVERY) / 1000, job) ?? {};
      const { state = 'RUNNING', exceptions = [], taskManagers = ['tm-0', 'tm-1'], started = 0, busy } = played;
      const start = START + started * 1000;
      const chains = graph.split(';').map((chain) => chain.split('>').map((name) => name.trim()));
      const names = [...new Set(chains.flat())];
      const inputsOf = (name) => chains.flatMap((chain) => chain.filter((_, index) => chain[index + 1] === name));
      const [jid, path] = [idOf(job), `/jobs/${idOf(job)}`];
      const vertices = names.map((name) => {
        const subtasks = [0, 1].map((index) => {
          const own = Array.isArray(played[name]) ? played[name][index] : played[name];
          const standing = { ...CALM, ...played.all, ...own };
          const key = [job, started, name, index, standing.attempt].join();
          totals.set(key, advanced(totals.get(key), standing, now));
          return subtaskReply(index, standing, totals.get(key));
        });
        get[`${path}/vertices/${idOf(name)}`] = { subtasks };
        return { id: idOf(name), name, parallelism: 2, status: subtasks[0].status };
      });
      const nodes = names.map((name) => ({
        id: idOf(name),
        inputs: inputsOf(name).map((from) => ({ id: idOf(from) })),
      }));
      get[path] = { jid, name: job, state, 'start-time': start, 'end-time': -1, now, vertices, plan: { nodes } };
      get[`${path}/exceptions`] = { exceptionHistory: { entries: exceptions } };
      get['/jobs/overview'].jobs.push({ jid, name: job, state, 'start-time': start });
      for (const each of Object.keys(get))
        if (each.startsWith(path) && busy?.test(each))
          get[each] = { _http: 503, _body: { errors: ['Service unavailable'] } };
      get['/taskmanagers'] = { taskmanagers: taskManagers.map((id) => ({ id })) };
    }
    return { get };
  });
}

function advanced(before, { rate, busy, waiting }, now) {
  if (!before) return { start: now, age: 0, records: 0, idle: 0, waiting: 0, booked: { idle: 0, waiting: 0 } };
  const after = {
    ...before,
    age: before.age + EVERY,
    records: before.records + (rate * EVERY) / 1000,
    idle: before.idle + (1 - busy - waiting) * EVERY,
    waiting: before.waiting + waiting * EVERY,
  };
  // A subtask that moves nothing books its wait only every few seconds, and reads as busy in between.
  return rate > 0 || after.age % (3 * EVERY) === 0 ? { ...after, booked: after } : after;
}

function subtaskReply(subtask, { state, attempt }, { start, age, records, booked }) {
  const [idle, waiting] = [Math.round(booked.idle), Math.round(booked.waiting)];
  const metrics = {
    'read-records': records,
    'write-records': records,
    'read-records-complete': true,
    'write-records-complete': true,
    'accumulated-busy-time': age - idle - waiting,
    'accumulated-idle-time': idle,
    'accumulated-backpressured-time': waiting,
  };
  return { subtask, status: state, attempt, 'start-time': start, 'taskmanager-id': `tm-${subtask}`, metrics };
}

/** What the History Server keeps of a poll of one job. */
export function flinkArchive({ get }) {
  return JSON.stringify({
    archive: Object.entries(get).map(([path, reply]) => ({ path, json: JSON.stringify(reply) })),
  });
}

export function exception(seconds, vertex, stacktrace, taskManagerId = 'tm-0') {
  const taskName = vertex && `${vertex} (1/2) - execution #0`;
  const exceptionName = stacktrace.split(':')[0];
  return { exceptionName, stacktrace, timestamp: START + seconds * 1000, taskName, taskManagerId };
}

/** Polls the stand-in through the real feed, and analyses what comes. */
export async function watchFlink(polls) {
  using server = await replayFlink(polls);
  const feed = createFeed({ type: 'url', urls: [server.url] });
  const [snapshots, requestsPerTick] = [[], []];
  using _clock = stoppedClock();
  for (const tick of polls.keys()) {
    vi.setSystemTime(START + tick * EVERY);
    for await (const { snapshot, failure } of feed.poll(new AbortController().signal)) {
      if (failure) throw new Error(failure.message);
      snapshots.push(snapshot);
    }
    requestsPerTick.push(server.requests.splice(0).length);
  }
  return { ...analyse(snapshots, { vocabulary }), snapshots, requestsPerTick };
}
