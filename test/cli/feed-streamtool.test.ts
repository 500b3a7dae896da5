import { spawn, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createFeed } from '../../engine/record/feeds/feeds.ts';
import { runProgram } from '../../engine/transport/run-program.ts';
import { shellQuote } from '../../shared/text/strings.ts';
import { ROOT, workspace } from '../support/command.ts';
import { hasSshd, NO_SSHD, startSshd } from '../support/sshd.ts';
import {
  attributesOf,
  installStreamtool,
  isRunning,
  pollOnce,
  START,
  standInStreamtool,
} from '../support/streamtool.ts';

const AWKWARD = `a b'c"d $HOME $(echo x) \`echo y\` ;&|<>*?~!#\\ é`;
const never = new AbortController().signal;
const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });

afterEach(() => vi.unstubAllEnvs());

async function cluster() {
  const sshd = await startSshd();
  vi.stubEnv('PATH', sshd.bin + delimiter + process.env.PATH);
  return sshd;
}

/** A streamtool that is this shell script. */
function script(text) {
  const path = workspace().path('streamtool');
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return path;
}

const pidIn = (file) => (existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0);

describe.for(['streamtool', 'ssh'])('through %s', (type) => {
  const it = test.extend({
    origin: async ({ skip }, use) => {
      if (type === 'streamtool') return use({ type });
      skip(!hasSshd, NO_SSHD);
      await cluster();
      await use({ type, host: 'cluster' });
    },
  });

  it('a tick is the jobs and then the hosts, with every argument as it was given', async ({ origin }) => {
    const tool = installStreamtool(workspace().path(AWKWARD));
    const [domain, instance, user, zookeeper, name] = ['d', 'i', 'u', 'z:1,z:2', 'n'].map((word) => word + AWKWARD);
    const filters = { jobs: ['1', '7'], jobNames: ['Main', name], jobUsers: ['streamsadmin', user] };
    const feed = createFeed({ ...origin, path: tool.path, domain, instance, user, zookeeper, ...filters });
    const { snapshots, failures } = await pollOnce(feed);

    expect(failures).toEqual([]);
    const common = ['capturestate', '-d', domain, '-i', instance, '-U', user, '--zkconnect', zookeeper, '--select'];
    expect(tool.calls().map(({ args }) => args)).toEqual([
      [...common, 'jobs=all', '--jobs', '1,7', '--jobnames', `Main,${name}`, '--users', `streamsadmin,${user}`],
      [...common, 'hosts=all'],
    ]);
    const within = { id: filters.jobs, name: filters.jobNames, user: filters.jobUsers };
    expect(snapshots.map(({ scope }) => scope)).toEqual([
      { kinds: ['job'], state: true, metrics: true, within },
      { kinds: ['host'], state: true, metrics: true },
    ]);
    expect(attributesOf(snapshots[0], 'pe')).toHaveLength(5);
  });

  it('a password prompt fails at once, and names genkey', async ({ origin }) => {
    const tool = standInStreamtool();
    tool.misbehave('prompt');
    const { failures } = await pollOnce(createFeed({ ...origin, path: tool.path }));
    expect(failures).toEqual([
      { message: expect.stringContaining('Password:'), remedy: expect.stringContaining('genkey') },
    ]);
  });

  it('there is no terminal to prompt on', async ({ origin }) => {
    const path = script('if (: </dev/tty) 2>/dev/null; then echo terminal; else echo none; fi; exit 1');
    expect((await pollOnce(createFeed({ ...origin, path }))).failures[0].message).toBe('none');
  });

  it('a streamtool that is not there says how to find it', async ({ origin }) => {
    const { failures } = await pollOnce(createFeed({ ...origin, path: workspace().path('absent') }));
    expect(failures[0].remedy).toContain('streamsprofile.sh');
  });

  it('a call that hangs is timed out', async ({ origin }) => {
    const { failures } = await pollOnce(createFeed({ ...origin, path: script('sleep 600'), timeoutSeconds: 0.5 }));
    expect(failures[0].message).toContain('did not finish within 0.5 s');
    expect(failures[0].remedy).toContain('timeout');
  });

  it('stopping ends a streamtool that ignores TERM, and its children', async ({ origin }) => {
    const tool = standInStreamtool();
    tool.misbehave('hang');
    const stop = new AbortController();
    const polled = pollOnce(
      createFeed({ ...origin, path: script(`${shellQuote(tool.path)} "$@"; exit`) }),
      stop.signal,
    );
    const { pid } = await until(() => tool.calls()[0]);
    expect(isRunning(pid)).toBe(true);
    stop.abort();
    await expect(polled).rejects.toThrow(/aborted/);
    await until(() => !isRunning(pid));
  });

  it('a hung streamtool does not outlive a recorder that is killed', async ({ origin }) => {
    const tool = standInStreamtool();
    tool.misbehave('hang');
    const code = `
      const { createFeed } = await import(process.argv[1]);
      await Array.fromAsync(createFeed(JSON.parse(process.argv[2])).poll(new AbortController().signal));`;
    const words = [join(ROOT, 'engine/record/feeds/feeds.ts'), JSON.stringify({ ...origin, path: tool.path })];
    const recorder = spawn(process.execPath, ['--input-type=module', '-e', code, ...words], { stdio: 'inherit' });
    onTestFinished(() => recorder.kill());
    const { pid } = await until(() => tool.calls()[0]);
    expect(isRunning(pid)).toBe(true);
    recorder.kill('SIGKILL');
    await until(() => !isRunning(pid));
  });

  it('a grandchild that holds the pipes neither blocks the capture nor stays', async ({ origin }) => {
    const path = script(`sleep 600 & echo $! > "$0.pid"; exec ${shellQuote(standInStreamtool().path)} "$@"`);
    expect((await pollOnce(createFeed({ ...origin, path }))).snapshots).toHaveLength(2);
    await until(() => !isRunning(pidIn(`${path}.pid`)));
  });

  it('stops and restarts a PE, and cancels a job', async ({ origin }) => {
    const tool = standInStreamtool();
    const feed = createFeed({ ...origin, path: tool.path, zookeeper: 'embedded' });
    const pe = async () => attributesOf((await pollOnce(feed)).snapshots[0], 'pe').find(({ id }) => id === '2');
    expect(await feed.control('stop-node', '2', never)).toBeNull();
    expect(await pe()).toMatchObject({ state: 'stopped', reasonCode: 'userRequest' });
    expect(await feed.control('restart-node', '2', never)).toBeNull();
    expect(await pe()).toMatchObject({ state: 'running' });
    expect(await feed.control('cancel-group', '1', never)).toBeNull();
    expect(await pe()).toBeUndefined();
    expect((await feed.control('cancel-group', '1', never)).message).toContain('not running');
    expect(tool.calls()[0].args).toEqual(['stoppe', '--embeddedzk', '2']);
  });
});

describe('ssh', () => {
  const it = test.extend({
    sshd: async ({ skip }, use) => {
      skip(!hasSshd, NO_SSHD);
      await use(await cluster());
    },
  });

  it('goes through a jump host, and sources a talkative profile under ~/', async ({ sshd }) => {
    const profile = `echo 'Streams <4.3> is set up'; [[ -n $BASH_SOURCE ]] && PATH=${standInStreamtool().folder}:$PATH; false`;
    writeFileSync(join(sshd.home, AWKWARD), profile);
    const { snapshots, failures } = await pollOnce(createFeed({ type: 'ssh', host: 'inner', profile: `~/${AWKWARD}` }));
    expect(failures).toEqual([]);
    expect(snapshots).toHaveLength(2);
  });

  it('works with a config that is meant for logging in', async ({ sshd }) => {
    appendFileSync(sshd.config, 'RequestTTY force\nRemoteCommand exit 3\n');
    const { snapshots } = await pollOnce(createFeed({ type: 'ssh', host: 'cluster', path: standInStreamtool().path }));
    expect(snapshots).toHaveLength(2);
  });

  it('gives the message and the remedy for what can go wrong', async ({ sshd }) => {
    const failure = async (host, profile) => {
      const [{ message, remedy }] = (await pollOnce(createFeed({ type: 'ssh', host, profile }))).failures;
      return `${message} => ${remedy}`;
    };
    expect(await failure('stranger')).toMatch(/Host key verification failed.* => Connect once/s);
    expect(await failure('locked')).toMatch(/^\S+ Permission denied \(publickey\)\. => .*ssh-add/);
    expect(await failure('cluster', '~/absent.sh')).toMatch(/home\/absent.sh => .*streamsprofile.sh/);
    await sshd.stop();
    expect(await failure('cluster')).toMatch(/Connection refused => Check that the host is up/);
  });
});

describe('what streamtool prints', () => {
  test.for([
    ['half', /^streamtool printed no usable capture: .* is cut off\.$/],
    ['nothing', /^streamtool printed no capture\.$/],
    ['fail', /^CDISA5072E/],
  ])('%s is a failure and no snapshot, and the next tick recovers', async ([how, message]) => {
    const tool = standInStreamtool();
    const feed = createFeed({ type: 'streamtool', path: tool.path });
    tool.misbehave(how, { times: 1 });
    expect(await pollOnce(feed)).toMatchObject({
      snapshots: [],
      failures: [{ message: expect.stringMatching(message) }],
    });
    expect((await pollOnce(feed)).snapshots.map(({ time }) => time - START)).toEqual([20_000, 20_000]);
  });

  test('a whole document with a failing status is not believed', async () => {
    const path = script(`${shellQuote(standInStreamtool().path)} "$@"; exit 3`);
    expect(await pollOnce(createFeed({ type: 'streamtool', path }))).toEqual({
      snapshots: [],
      failures: [{ message: 'streamtool ended with status 3, and said nothing.', remedy: null }],
    });
  });

  test('the jobs are kept when the hosts are refused', async () => {
    const tool = standInStreamtool();
    tool.misbehave('fail', { on: 'hosts', message: 'The user is not authorized to read hosts.' });
    const { snapshots, failures } = await pollOnce(createFeed({ type: 'streamtool', path: tool.path }));
    expect(snapshots.map(({ scope }) => scope.kinds)).toEqual([['job']]);
    expect(failures).toEqual([
      { message: expect.stringMatching(/not the hosts: The user/), remedy: expect.stringContaining('lsacl') },
    ]);
  });

  test('an empty document means no jobs only as the clean answer about jobs', async () => {
    const empty = `echo '<instance id="a" requestTime="5"/>'`;
    const clean = await pollOnce(createFeed({ type: 'streamtool', path: script(empty) }));
    expect(clean).toMatchObject({
      snapshots: [{ time: 5000 }],
      failures: [{ message: expect.stringContaining('no hosts') }],
    });
    const troubled = await pollOnce(createFeed({ type: 'streamtool', path: script(`${empty}; echo CDISR0502E >&2`) }));
    expect(troubled.snapshots).toEqual([]);
  });

  test.for([
    ['CDISA5056E', 'startdomain'],
    ['CDISA5071E', 'lsinstance'],
    ['CDISC5005E', 'startinstance'],
    ['CDISR0502E', 'ZooKeeper'],
  ])('%s is shown without chatter, stack or secret, and leads to %s', async ([id, remedy]) => {
    const path = script(`echo Welcome; printf '${id} Tried token=hunter2\\n\\tat a.B.c(B.java:1)\\n' >&2; exit 1`);
    const { failures } = await pollOnce(createFeed({ type: 'streamtool', path }));
    expect(failures).toEqual([{ message: `${id} Tried token=***`, remedy: expect.stringContaining(remedy) }]);
  });
});

describe('a program', () => {
  const limits = { timeout: 100_000, maxOutputBytes: 1_000_000 };

  test('that prints without end is ended', async () => {
    const { end, stdout } = await runProgram({ file: 'yes', args: [] }, limits, never);
    expect(end).toBe('too-much-output');
    expect(Buffer.concat(stdout).length).toBeLessThanOrEqual(limits.maxOutputBytes);
  });

  test('that cannot be started is an outcome', async () => {
    expect(await runProgram({ file: workspace().path('absent'), args: [] }, limits, never)).toMatchObject({
      end: 'not-started',
    });
  });

  test('is not waited for when a process outside its group keeps its pipes', async ({ skip }) => {
    skip(spawnSync('setsid', ['--version']).status !== 0, 'skipped: setsid is not installed');
    const file = script(
      `setsid sh -c 'echo $$ > "$0"; exec sleep 600' "$0.pid" & until test -s "$0.pid"; do sleep 0.05; done`,
    );
    const { end } = await runProgram({ file, args: [] }, limits, never);
    process.kill(pidIn(`${file}.pid`));
    expect(end).toBe(0);
  });
});

test.for([
  [{ host: '-V' }, /begins with "-"/],
  [{ host: 'two words' }, /must be a name/],
  [{ host: 'ssh://me:hunter2@cluster' }, /no password/],
  [{ instance: '--help' }, /begins with "-"/],
  [{ domain: 'a\nb' }, /line break/],
  [{ jobNames: ['a,b'] }, /comma/],
  [{ jobUsers: [''] }, /empty/],
  [{ jobs: ['four'] }, /not a job id/],
  [{ timeoutSeconds: 0 }, /timeout/],
])('%j is refused before anything runs', ([settings, message]) => {
  expect(() => createFeed({ type: 'ssh', host: 'cluster', ...settings })).toThrow(message);
});

test('control takes one id and nothing else', async () => {
  const tool = standInStreamtool();
  const feed = createFeed({ type: 'streamtool', path: tool.path });
  for (const key of ['1,2', '--force', '']) expect(await feed.control('cancel-group', key, never)).not.toBeNull();
  expect(tool.calls()).toEqual([]);
});
