// Runs the commands that the manual shows, page by page. Addresses in them are replaced by servers on loopback.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { captures, scenario, snapshotsOf } from '../../engine/simulator/index.ts';
import { withTraceFile } from '../../engine/store/trace-file.ts';
import { shellQuote } from '../../shared/text/strings.ts';
import { asFiles, BIN, crashCaptures, ROOT, workspace } from '../support/command.ts';
import { dataCollector } from '../support/data-collector.ts';
import { replayFlink } from '../support/flink-replay.ts';
import { flinkArchive, flinkPolls } from '../support/flink-stand-in.ts';
import { serve } from '../support/http-server.ts';
import { describeText, episode, filesOf, scrapeFiles } from '../support/kafka.ts';
import { traced } from '../support/logs.ts';
import { hasPrometheus, startPrometheus } from '../support/prometheus.ts';
import { exported } from '../support/prometheus-exporter.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { troubledRun } from '../support/streamsets.ts';
import { standInStreamtool } from '../support/streamtool.ts';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);
const IS_RUN = /^(\w+=\S+ )?(headwater|node bin\/headwater\.js|node_modules\/|bin\/|sqlite3)/;
/** These run until they are stopped, and have tests of their own, as the installs do. */
const IS_VIEWER = /headwater(\.js)? (open|serve|demo)\b/;

const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const commandsOn = (page) =>
  [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split('\n'))
    .map((line) => line.replace(/\s+# .*/, ''))
    .filter((line) => IS_RUN.test(line) && !IS_VIEWER.test(line) && (hasSshd || !line.includes('--ssh')))
    .filter((line) => hasPrometheus || !line.includes('--prometheus'));
const moved = (files, folder) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [folder + name.replace(/^[^/]*\//, ''), text]));

const CRASH = /EnrichOrders \(PE 3\) crashed (between 14:02:30 and 14:02:34|at 14:02:33: SQLException)/;
/** What each command must print, or put in its file. The first entry that fits counts, and a command with none fails. */
const RESULTS = [
  [/^sqlite3 .* FROM incidents/, CRASH],
  [/^sqlite3 .* FROM events/, /^EnrichOrders \(PE 3\),1$/],
  [/node crash.js/, /^$/],
  [/ import crash/, /^Imported 19 snapshots/],
  [/ import captures/, /^Imported 24 snapshots/],
  ...(hasPrometheus ? [[/ import --prometheus/, /^Imported 7 snapshots/]] : []),
  [/ test-alert /, /webhook.*Alertmanager/is],
  [/ import logs/, /^Imported 1 log/],
  [/ logs /, /ERROR +EnrichOrders \(PE 3\) .*connection refused/s],
  [/ import completed-jobs/, /^Imported 2 snapshots/],
  [/ import scrapes/, /^Imported 9 snapshots/],
  [/ import Orders/, /^Imported 49 snapshots/],
  [/ record .*:8081/, /stored jobs and taskmanagers/],
  [/ record .*:9404/, /stored brokers and topics/],
  [/ record .*:18630/, /stored pipelines/],
  [/ record .*--watch/, /14:00:00 +stored jobs/],
  [/ record /, /stored jobs\n.*stored hosts/],
  [/ lag /, /ReadQuotes \(PE 1\): [\d,]+ behind, about \d+ s of input/],
  [/ risks /, /^Risks cannot be judged here.\nToo little history to judge memory/],
  [/ incidents .* --past/, /^No past incidents/],
  [/ expect \S+ 1$/, /^Marked as expected: EnrichOrders \(PE 3\) crashed/],
  [/ expect \S+$/, /1 +EnrichOrders \(PE 3\) crashed/],
  [/ expect .* --undo/, /^No longer expected: EnrichOrders/],
  [/ note /, /^Noted at 2026-03-12 14:0.* on OrderIngest \(job 1\)/],
  [/ history \S+$/, /^The hour from 2026-03-12 14:00 .*EnrichOrders \(PE 3\) +\d+ min +[\d,]+\/s +unknown/s],
  [/ history /, /^EnrichOrders \(PE 3\), each hour .*2026-03-12 14:00 /s],
  [/ incidents night/, /parse \(PE 2\) crashed between 14:00:52 and 14:00:58/],
  [/ why kafka/, /^broker 3 dropped out of sight .* topic orders had 3 of its 3 partitions under-replicated/],
  [/ impact kafka/, /partition payments-1 +under-replicated +14:00:45 +14:01:30/],
  [/ why orders/, /made by Read orders and passed through Split lines/],
  [/ impact orders/, /"record": "record:1.6"/],
  [/ records .* --filter/, /record:1.6 +Look up price .* sku="TEA"/],
  [/ records .* -o /, /"snapshotBatches".*TEA/s],
  [/ records \S+$/, /Orders .* whole batch +11 +1/],
  [/ records \S+ 1$/, /record:1.6 +Look up price .* sku="TEA"/],
  [/ records .* --to Route/, /^record:1.1 at Read orders.*record:1.9 at Route: sent on; 2 fields added, 3 removed/s],
  [/ impact /, /ParseOrders \(PE 2\) +blocked +14:02:40 +14:04:20/],
  [/ report .* --resolution/, /Restarted the database.*Add a retry/s],
  [/ (incidents|why|report) /, CRASH],
  [/ thresholds /, /^silentSeconds +120\b/m],
  [/ events .*state != connected/, /^(.* → .*: state connected → (connecting|closed)\n){5}$/],
  [/ diff /, /EnrichOrders \(PE 3\): running → stopped/],
  [/ runs \S+ OrderIngest/, /EnrichOrders \(PE 3\) +2 /],
  [/ runs /, /OrderIngest \(job 1\) +running.*\nFraudScoring \(job 2\) +running/],
  [/ export .* xml/, /<pe id="3" [^>]*reasonCode="crash"/],
  [/ export .* EnrichOrders .* csv/, /^time,entity,.*\n(2026-03-12T14:0[1-5]\S+,"job:1\/pe:3["/].*\n)+$/],
  [/ export .* --anonymise/, /operator\d+ \(PE 3\) crashed between 14:02:30 and 14:02:34/],
  [/ export .* trace/, CRASH],
  [/ export .* zip/, /captures\/jobs-.*logs\/job-1\/pe-3/s],
  [/ capturestate /, /<job id="1" name="Payments"/],
  [/ stoppe 3/, /^PE 3 is told to stop/],
];
const resultFor = (line) => RESULTS.find(([command]) => command.test(line));

const taken = crashCaptures();
const brokers = episode({ down: [3] });
const polls = flinkPolls({ shop: 'src > sink' }, 4, () => ({}));

function prepare(page, { write, path }) {
  for (const name of ['bin', 'engine', 'node_modules', 'traces']) symlinkSync(join(ROOT, name), path(name));
  write({
    ...asFiles(taken, 'captures'),
    'captures.log': taken.map(({ xml }) => xml).join('\n'),
    'logs/pe3.out': traced('14:02:33.000', 'ERROR', 'connection refused', { pe: 3, operator: 'EnrichOrders' }),
    'completed-jobs/shop': flinkArchive(polls.at(-1)),
    ...moved(scrapeFiles(brokers), 'scrapes/'),
    ...moved(filesOf(brokers, describeText), 'describes/'),
    ...moved(troubledRun(), ''),
  });
  for (const name of ['night', 'run', 'good', 'bad']) {
    const isMadeHere = new RegExp(`(?<!logs/ --append) -o ${name}.hwtrace`).test(textOf(page));
    if (!isMadeHere) copyFileSync(join(ROOT, 'traces/pe-crash.hwtrace'), path(`${name}.hwtrace`));
  }
}

test.for(PAGES.filter((page) => commandsOn(page).length > 0))('%s', async (page) => {
  const space = workspace();
  prepare(page, space);
  const tool = standInStreamtool();
  const sshd = commandsOn(page).some((line) => line.includes('--ssh')) && (await startSshd());
  if (sshd) {
    const profile = `PATH=${shellQuote(tool.folder)}:$PATH\n`;
    mkdirSync(join(sshd.home, 'streams/bin'), { recursive: true });
    for (const name of ['.bashrc', 'streams/bin/streamsprofile.sh']) writeFileSync(join(sshd.home, name), profile);
  }
  using flink = await replayFlink(polls);
  using collector = await dataCollector();
  using exporter = await serve(() => ({ body: Object.values(scrapeFiles(brokers))[0] }));
  using receiver = await serve(() => ({ body: '' }));
  const alerts = /^```json\n(.*?)^```/ms.exec(textOf(page))?.[1];
  if (alerts) space.write({ 'alerts.json': alerts.replace(/https?:\/\/[^"]+/g, receiver.url) });
  const script = /^```js\n(.*?)^```/ms.exec(textOf(page))?.[1];
  if (script) space.write({ 'crash.js': script });
  const history = [exported(snapshotsOf(captures(scenario('src > sink'), { every: 10_000, until: 60_000 })))];
  using prometheus = commandsOn(page).join().includes('--prometheus') ? await startPrometheus({ history }) : null;
  const env = {
    ...space.env,
    PATH: [sshd?.bin, tool.folder, process.env.PATH].filter(Boolean).join(delimiter),
    HEADWATER_PASSWORD: 'admin',
    HEADWATER_SIMULATION: space.path('simulation'),
  };

  const outputOf = async (line) => {
    const [, trace, sql] = /^sqlite3 (\S+) "(.*)"$/.exec(line) ?? [];
    if (sql) return withTraceFile(space.path(trace), (db) => db.prepare(sql).raw().all().join('\n'));
    const command = line
      .replace(/\bheadwater /, `${shellQuote(process.execPath)} ${shellQuote(BIN)} `)
      .replace('/var/captures', 'captures')
      .replace(
        /http:\/\/\S+/g,
        (url) => ({ 8081: flink, 9090: prometheus, 18630: collector, 9404: exporter })[new URL(url).port].url,
      )
      .replace(line.includes(' record ') ? / -o \S+/ : /$^/, ' -o recorded --force --count 1');
    const { stdout } = await promisify(execFile)('bash', ['-c', command], { cwd: space.folder, env });
    const [, file] = / (?:export|report|records) .* -o (\S+)/.exec(line) ?? [];
    if (!file) return stdout;
    return file.endsWith('.hwtrace')
      ? space.headwater(['incidents', file]).stdout
      : readFileSync(space.path(file), 'utf8');
  };
  for (const line of commandsOn(page)) {
    expect(resultFor(line), `Add to RESULTS what this must give: ${line}`).toBeDefined();
    expect.soft(await outputOf(line), line).toMatch(resultFor(line)[1]);
  }
});

test('each result that is expected belongs to a command that the manual shows', () => {
  const used = PAGES.flatMap(commandsOn).map(resultFor);
  expect(RESULTS.filter((result) => !used.includes(result))).toEqual([]);
});

test('every link in the manual leads to a page and a heading that exist', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(page, '..', file) : page;
      const headings = [...textOf(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      return anchor && !headings.includes(anchor) ? [`${page}: ${link}`] : [];
    }),
  );
  expect(broken).toEqual([]);
});
