// Runs the commands that the manual shows, page by page. Addresses in them are replaced by servers on loopback.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { shellQuote } from '../../shared/text/shell.ts';
import { asFiles, BIN, crashCaptures, ROOT, workspace } from '../support/command.ts';
import { dataCollector } from '../support/data-collector.ts';
import { replayFlink } from '../support/flink-replay.ts';
import { flinkArchive, flinkPolls } from '../support/flink-stand-in.ts';
import { serve } from '../support/http-server.ts';
import { describeText, episode, filesOf, scrapeFiles } from '../support/kafka.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { troubledRun } from '../support/streamsets.ts';
import { standInStreamtool } from '../support/streamtool.ts';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const IS_RUN = /^(\w+=\S+ )?(headwater|node bin\/headwater\.js|bin\/|export|sqlite3)/;
/** These run until they are stopped, and have tests of their own, as the installs do. */
const IS_VIEWER = /headwater(\.js)? (open|serve|demo)\b/;

const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const commandsOn = (page) =>
  [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split('\n'))
    .map((line) => line.replace(/\s+# .*/, ''))
    .filter((line) => IS_RUN.test(line) && !IS_VIEWER.test(line) && (hasSshd || !line.includes('--ssh')));
const moved = (files, folder) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [folder + name.replace(/^[^/]*\//, ''), text]));

const taken = crashCaptures();
const brokers = episode({ down: [3] });
const polls = flinkPolls({ shop: 'src > sink' }, 4, () => ({}));

function prepare(page, { write, path }) {
  for (const name of ['bin', 'traces']) symlinkSync(join(ROOT, name), path(name));
  write({
    ...asFiles(taken, 'captures'),
    'captures.log': taken.map(({ xml }) => xml).join('\n'),
    'completed-jobs/shop': flinkArchive(polls.at(-1)),
    ...moved(scrapeFiles(brokers), 'scrapes/'),
    ...moved(filesOf(brokers, describeText), 'describes/'),
    ...moved(troubledRun(), ''),
  });
  for (const name of ['night', 'run', 'good', 'bad']) {
    const isMadeHere = textOf(page).includes(`-o ${name}.hwtrace`);
    if (!isMadeHere) copyFileSync(join(ROOT, 'traces/pe-crash.hwtrace'), path(`${name}.hwtrace`));
  }
}

test.for(PAGES.filter((page) => page.endsWith('.md') && commandsOn(page).length > 0))('%s', async (page) => {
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
  const env = {
    ...space.env,
    PATH: [sshd?.bin, tool.folder, process.env.PATH].filter(Boolean).join(delimiter),
    HEADWATER_PASSWORD: 'admin',
    HEADWATER_SIMULATION: space.path('simulation'),
  };

  for (const line of commandsOn(page).filter((each) => !each.startsWith('export'))) {
    const [, trace, sql] = /^sqlite3 (\S+) "(.*)"$/.exec(line) ?? [];
    if (sql) {
      const db = new Sqlite(space.path(trace));
      expect(db.prepare(sql).all(), line).not.toEqual([]);
      db.close();
      continue;
    }
    const records = line.includes(' record ');
    const command = line
      .replace(/\bheadwater /, `${shellQuote(process.execPath)} ${shellQuote(BIN)} `)
      .replace('/var/captures', 'captures')
      .replace(/http:\/\/\S+/g, (url) => ({ 8081: flink, 18630: collector, 9404: exporter })[new URL(url).port].url)
      .replace(records ? / -o \S+/ : /$^/, ' -o recorded --force --count 1');
    const { stdout } = await promisify(execFile)('bash', ['-c', command], { cwd: space.folder, env });
    if (!/ -o /.test(line)) expect(stdout, line).not.toBe('');
  }
});

test('every link in the manual leads to a page and a heading that exist', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.filter((page) => page.endsWith('.md')).flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(page, '..', file) : page;
      const headings = [...textOf(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      return anchor && !headings.includes(anchor) ? [`${page}: ${link}`] : [];
    }),
  );
  expect(broken).toEqual([]);
});
