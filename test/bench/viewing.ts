import { spawn } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { Random } from '../../engine/simulator/model/random.ts';
import config from '../../playwright.config.js';
import { isoTime } from '../../shared/text/time.ts';
import { callApi, printedUrl } from '../support/running-server.ts';
import { BIN, MEASURED, peakIn, percentile, tell } from './measure.ts';

const VIEWPORT = { width: 1440, height: 900 };
/** As fast as a person taps a key. */
const TAP = 250;
/** A new Chromium spends most of a second's work on its own start, which is no part of opening a trace. */
const BROWSER_START = 3000;
const MOVES = 60;
const spread = (times) =>
  `${percentile(times, 0.95).toFixed(0)} ms at p95, ${percentile(times, 0.5).toFixed(0)} at the median`;

/** In the page. Playwright's own waiting polls on every frame, which takes time from the opening. */
function timeOpening() {
  window.opened = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('.graph .group')) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now()));
    });
    observer.observe(document, { subtree: true, childList: true });
  });
}

async function withViewer(trace, scratch, args, use) {
  const server = spawn(process.execPath, [...MEASURED, BIN, 'serve'], {
    env: { ...process.env, HEADWATER_HOME: join(scratch, 'home') },
  });
  const stderr = text(server.stderr);
  const url = await printedUrl(server);
  // The tests' own flags save time at the cost of realism.
  const { executablePath } = config.use.launchOptions;
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking', ...args] });
  try {
    const page = await browser.newPage({ viewport: VIEWPORT, reducedMotion: 'reduce' });
    await sleep(BROWSER_START);
    await page.addInitScript(timeOpening);
    await page.goto(`${url}&trace=${encodeURIComponent(trace)}`, { waitUntil: 'commit' });
    const opened = await page.evaluate(() => window.opened);
    await use({ page, opened, trace, api: (method, request) => callApi(url, method, { trace, ...request }) });
  } finally {
    await browser.close();
    server.kill();
  }
  return peakIn(await stderr);
}

/** From the key's own time stamp until the frame that shows `selector` changed has been drawn. */
async function keyToPaint(page, key, selector) {
  await page.evaluate((watched) => {
    const read = () =>
      document.querySelector(watched)?.getAttribute('d') ?? document.querySelector(watched)?.textContent;
    const before = read();
    window.painted = new Promise((resolve) => {
      let pressed = 0;
      addEventListener(
        'keydown',
        ({ timeStamp }) => {
          pressed = timeStamp;
        },
        { capture: true, signal: AbortSignal.timeout(2000) },
      );
      const observer = new MutationObserver(() => {
        if (!read() || read() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
  }, selector);
  await page.keyboard.press(key);
  const time = await page.evaluate(() => window.painted);
  await sleep(TAP);
  return time;
}

async function repeat(count, measure) {
  const times = [];
  for (let index = 0; index < count; index++) times.push(await measure(index));
  return times;
}

async function seek(page, time) {
  await page.getByRole('textbox', { name: 'Go to time' }).fill(isoTime(time));
  return keyToPaint(page, 'Enter', '.toolbar-position');
}

async function timeOf(call) {
  const began = performance.now();
  await call();
  return performance.now() - began;
}

async function selectByName(page, name) {
  await page.keyboard.press('s');
  await page.keyboard.press('n');
  await page.keyboard.insertText(name);
  await sleep(2 * TAP);
  await page.keyboard.press('Enter');
  await sleep(2 * TAP);
}

async function measureMoves({ page, api }) {
  const { times, incidents } = await api('overview');
  const random = new Random(1);
  await seek(page, incidents[70].start - 20_000);
  tell(
    'Step by event, key to paint',
    spread(await repeat(MOVES, () => keyToPaint(page, 'ArrowRight', '.toolbar-position'))),
  );
  tell('Step by snapshot, key to paint', spread(await repeat(MOVES, () => keyToPaint(page, '>', '.toolbar-position'))));
  tell('Seek anywhere, key to paint', spread(await repeat(MOVES, () => seek(page, random.pick(times)))));

  const [answers, unprepared] = [[], []];
  const answer = (key) => keyToPaint(page, key, '.inspector-body .sentence');
  for (const { root, start } of random.shuffled(incidents).slice(0, 20)) {
    await seek(page, start + 60_000);
    await selectByName(page, root.name);
    const [first, second] = random.shuffled(['w', 'i']);
    answers.push(await answer(first), await answer(second));
    await keyToPaint(page, '>', '.toolbar-position');
    unprepared.push(await answer(first));
  }
  tell('Why or Impact of a selection, key to paint', spread(answers));
  tell('The same after a step, when neither is at hand', spread(unprepared));

  const nodes = (await api('catalog')).entries.filter(({ role, departed }) => role === 'node' && !departed);
  const charts = await repeat(20, async () => {
    await selectByName(page, random.pick(nodes).name);
    return keyToPaint(page, 'm', '.chart .stroke');
  });
  tell("A PE's chart of 24 hours, key to paint", spread(charts));
  const { usedSize } = await (await page.context().newCDPSession(page)).send('Runtime.getHeapUsage');
  tell("The page's heap after all this", `${Math.round(usedSize / 2 ** 20)} MB`);
}

/** One wheel or pointer event in each frame, for four seconds. */
function framesPerSecond(page, selector, gesture) {
  return page.evaluate(
    async ([target, kind]) => {
      const element = document.querySelector(target);
      const { x, y, width, height } = element.getBoundingClientRect();
      const at = (frame) => ({
        bubbles: true,
        cancelable: true,
        view: window,
        clientX: x + width / 2 + 120 * Math.sin(frame / 20),
        clientY: y + height / 2,
      });
      if (kind === 'pan') element.dispatchEvent(new MouseEvent('mousedown', at(0)));
      const began = performance.now();
      let frame = 0;
      for (; performance.now() - began < 4000; frame++) {
        if (kind === 'pan') element.dispatchEvent(new MouseEvent('mousemove', at(frame)));
        else if (kind === 'zoom')
          element.dispatchEvent(new WheelEvent('wheel', { ...at(0), deltaY: -12 * Math.sin(frame / 10) }));
        else element.scrollTop += 60;
        await new Promise(requestAnimationFrame);
      }
      if (kind === 'pan') element.dispatchEvent(new MouseEvent('mouseup', at(frame)));
      return Math.round((1000 * frame) / (performance.now() - began));
    },
    [selector, gesture],
  );
}

async function measureGraph({ page }) {
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Expand all jobs' }).click();
  await page.waitForFunction(() => document.querySelectorAll('.sketched-nodes').length > 100, null, {
    timeout: 120_000,
  });
  await page.keyboard.press('f');
  await sleep(3000);
  for (const gesture of ['pan', 'zoom'])
    tell(`All PEs shown: ${gesture}`, `${await framesPerSecond(page, '.graph .drawing', gesture)} frames a second`);
}

/** The day's own events, each repeated until there are a million. */
function withMillionEvents(day, path) {
  copyFileSync(day, path);
  const db = new Sqlite(path);
  const columns = 'time, earliest, latest, entity, subject, name, kind, summary, tone, field, before, after, NULL, 0';
  db.exec(`CREATE TEMP TABLE few AS SELECT * FROM events WHERE members IS NULL; DELETE FROM events;
    WITH RECURSIVE copies (n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < 1000000.0 / (SELECT count(*) FROM few))
    INSERT INTO events SELECT NULL, ${columns} FROM few, copies ORDER BY seq`);
  db.close();
  return path;
}

async function measureEvents({ page }) {
  await sleep(2000);
  tell(
    'A million events: scroll',
    `${await framesPerSecond(page, '[aria-label=Events] [role=listbox]', 'scroll')} frames a second`,
  );
  const filters = ['stalled', 'tone = error', 'pe:12', 'kind = connection'];
  const times = await repeat(filters.length, async (index) => {
    const before = await page.locator('.toolbar-position').textContent();
    await page.keyboard.press('/');
    await page.keyboard.press('Control+a');
    const time = await timeOf(async () => {
      await page.keyboard.insertText(filters[index]);
      await page.waitForFunction(
        (earlier) => document.querySelector('.toolbar-position').textContent !== earlier,
        before,
      );
    });
    await page.evaluate(() => document.activeElement.blur());
    return time;
  });
  tell('A million events: a new filter', `${Math.min(...times).toFixed(0)} to ${Math.max(...times).toFixed(0)} ms`);
}

/** The longest that the server takes over a trivial request, until `work` is done. */
async function longestWait(api, work) {
  let [longest, working] = [0, true];
  const done = work.finally(() => {
    working = false;
  });
  while (working) {
    longest = Math.max(longest, await timeOf(() => api('notes')));
    await sleep(20);
  }
  await done;
  return `${longest.toFixed(0)} ms`;
}

async function measureWaits({ page, api, trace }) {
  const { times } = await api('overview');
  await page.keyboard.press('/');
  await page.keyboard.insertText('slope(nResidentMemoryConsumption, 10m) > 0');
  await page.getByText('Filtering…').waitFor();
  tell('Longest wait while a filter reads state', await longestWait(api, sleep(2000)));
  await page.keyboard.press('Control+a');
  await page.keyboard.press('Delete');
  await page.getByText('Filtering…').waitFor({ state: 'hidden' });
  const compare = (index) =>
    api('compare', { before: { trace, time: times[1000 * index] }, after: { trace, time: times.at(-1) } });
  tell('Longest wait during comparisons', await longestWait(api, repeat(5, compare)));
}

/** `traces` are by their length, the shortest first. */
export async function measureOpening(traces, scratch) {
  const opens = Object.values(traces).map(() => []);
  for (let round = 0; round < 5; round++)
    for (const [at, trace] of Object.values(traces).entries())
      await withViewer(trace, scratch, [], ({ opened }) => opens[at].push(opened));
  for (const [at, length] of Object.keys(traces).entries())
    tell(`Open ${length}, to the first graph`, `${percentile(opens[at], 0.5).toFixed(0)} ms`);
}

export async function measureMoving(trace, length, scratch) {
  console.log(`In ${length}:`);
  // Without the limit, a frame is drawn as soon as it is ready, so the wait for the screen's refresh is left out.
  tell(
    "The server's peak memory",
    `${await withViewer(trace, scratch, ['--disable-frame-rate-limit'], measureMoves)} MB`,
  );
}

export async function measureSmoothness(day, scratch) {
  await withViewer(day, scratch, [], measureGraph);
  await withViewer(withMillionEvents(day, join(scratch, 'million.hwtrace')), scratch, [], measureEvents);
  tell("The server's peak memory with these", `${await withViewer(day, scratch, [], measureWaits)} MB`);
}
