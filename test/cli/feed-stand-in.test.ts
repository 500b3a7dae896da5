import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createFeed } from '../../engine/record/feeds/feeds.ts';
import { workspace } from '../support/command.ts';
import { attributesOf, pollOnce, STAND_IN, START, standInStreamtool } from '../support/streamtool.ts';

afterEach(() => vi.useRealTimers());

describe('the stand-in as a program', () => {
  test('needs only a folder, takes the real flags and refuses others', () => {
    const { path, env } = workspace();
    const run = (line, ...more) =>
      spawnSync(process.execPath, [STAND_IN, ...line.split(' '), ...more], {
        encoding: 'utf8',
        env: { ...env, HEADWATER_SIMULATION: path('state') },
      });
    const { stdout } = run('capturestate -d any -i any --select jobs=state --jobnames FraudWatch');
    expect(stdout.match(/<job .*name="\w+"/g)).toEqual(['<job id="2" name="FraudWatch"']);
    expect(stdout).not.toContain('<metric');
    expect(run('capturestate --select hosts --resources node01 -f', path('hosts.xml')).stdout).toBe('');
    expect(readFileSync(path('hosts.xml'), 'utf8').match(/<host /g)).toHaveLength(1);
    for (const line of ['capturestate', 'capturestate --select jobs --every 3', 'stoppe 99', 'canceljob', 'lsjobs']) {
      expect(run(line), line).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(/\w/) });
    }
  });

  test('keeps a fault from call to call, and its clock can step back', async () => {
    const tool = standInStreamtool();
    const feed = createFeed({ type: 'streamtool', path: tool.path });
    await pollOnce(feed);
    tool.inject({ kind: 'crash', pe: 'parse' });
    await pollOnce(feed);
    tool.stepClock(-3_600_000);
    const [jobs] = (await pollOnce(feed)).snapshots;
    expect(jobs.time).toBe(START + 30_000 - 3_600_000);
    expect(attributesOf(jobs, 'pe').filter(({ reasonCode }) => reasonCode === 'crash')).toHaveLength(1);
  });
});

describe('the demo', () => {
  function demo() {
    vi.useFakeTimers({ toFake: ['Date'], now: START });
    const feed = createFeed({ type: 'demo' });
    const after = async (seconds) => {
      vi.setSystemTime(Date.now() + seconds * 1000);
      return (await pollOnce(feed)).snapshots[0];
    };
    /** Whether, over 20 s, every PE is healthy in one process, tuples reach every port, and nothing is congested. */
    const flows = async () => {
      const [first, last] = [await after(0), await after(20)];
      const well = last.layout.series.every(({ name }, index) => {
        if (name === 'nTuplesProcessed') return last.values[index] > first.values[index];
        return name !== 'congestionFactor' || last.values[index] < 60;
      });
      const before = attributesOf(first, 'pe');
      return (
        well &&
        attributesOf(last, 'pe').every(
          (pe, index) => pe.healthSummary === 'healthy' && pe.processId === before[index].processId,
        )
      );
    };
    return { feed, after, flows };
  }

  test.for(createFeed({ type: 'demo' }).demo.faults)('$id shows and heals, each time', async ({ id }) => {
    const { feed, after, flows } = demo();
    for (let round = 0; round < 3; round++) {
      expect(await flows()).toBe(true);
      feed.demo.inject(id);
      expect(() => feed.demo.inject(id)).toThrow(/under way/);
      await after(45);
      expect(await flows()).toBe(false);
      await after(130);
    }
  });

  test('follows the wall clock, and obeys control', async () => {
    const { feed, after } = demo();
    expect(attributesOf(await after(5), 'pe')).toHaveLength(19);
    expect(await feed.control('cancel-group', '3', new AbortController().signal)).toBeNull();
    const jobs = await after(10);
    expect(jobs.time).toBe(START + 15_000);
    expect(attributesOf(jobs, 'job').map(({ name }) => name)).toEqual(['Payments', 'FraudWatch']);
    expect(() => feed.demo.inject('silence')).toThrow(/not running/);
  });
});
