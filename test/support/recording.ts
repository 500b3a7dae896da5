import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { createFeed } from '../../engine/record/feeds/feeds.ts';
import { Recorder } from '../../engine/record/recorder.ts';

/** Runs a real recorder in this process, as fast as it goes. Each item of `ticks` is what one poll brings. */
export async function record(
  output,
  ticks,
  { keep = undefined, alerts = { rules: [] }, asks = true, onReport = undefined, signal = undefined, ...options } = {},
) {
  const reports = [];
  const done = new AbortController();
  const upcoming = ticks[Symbol.iterator]();
  const feed = {
    title: 'a script',
    asks,
    async *poll() {
      const { value = [], done: isOver } = upcoming.next();
      if (isOver) done.abort();
      for (const item of value) yield item.layout ? { system: 'streams', snapshot: item } : item;
    },
  };
  const attachment = { origin: { type: 'demo' }, everySeconds: 0.0001, keep, allowControl: false, alerts };
  await new Recorder({
    output,
    attachment,
    createFeed: () => feed,
    onReport: onReport ?? ((report) => reports.push(report)),
    ...options,
  }).run(signal ?? done.signal);
  return reports;
}

/** `headwater record --json` as a process. `stored` grows with the snapshots that it reports. */
export function startRecorder(bin, words, options?) {
  const child = spawn(process.execPath, [bin, 'record', ...words, '--json'], options);
  const reports = [];
  const lines = createInterface(child.stdout).on('line', (line) => reports.push(JSON.parse(line)));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr), once(lines, 'close')]);
  return {
    child,
    reports,
    stored: () => reports.filter(({ type }) => type === 'snapshot').map(({ time }) => Date.parse(time)),
    ended: ended.then(([[status], stderr]) => ({ status, stderr })),
  };
}

/** Records a watched folder. Each item of `polls` is the files, under `in/`, that come into it together. */
export function watchFiles({ write, path }, polls, options = {}) {
  const upcoming = polls.values();
  const done = new AbortController();
  const create = (past) => {
    const feed = createFeed({ type: 'watch', folder: path('in') }, past);
    const poll = (signal) => {
      const { value, done: isOver } = upcoming.next();
      if (isOver) done.abort();
      else write(value);
      return feed.poll(signal);
    };
    return { ...feed, poll };
  };
  return record(path('t'), [], { createFeed: create, signal: done.signal, ...options });
}
