import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import tar from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { importCaptures } from '../../engine/import/import.ts';
import { hasReference, REFERENCE, workspace } from '../support/command.ts';
import { at, banner, CAUSED, crashForLogs, JAVA, PE, stack, TRACEBACK } from '../support/crash-logs.ts';
import { traced, writeFiles } from '../support/logs.ts';

const { withLogs } = await crashForLogs();

describe('reading', () => {
  const LINE = traced('14:01:00.250', 'WARN', 'café');
  test.for([
    ['a rotated, packed part', 'pec.pe.2.out.1.gz', gzipSync(LINE)],
    ['tags that outrank the name', 'pe3.out', LINE],
    ['a container’s prefix', 'x.log', `2026-03-12T15:01:00.250999+01:00 stdout F ${LINE}`],
    [
      'a line that a container broke',
      'x.log',
      `2026-03-12T14:01:00.25Z stdout P ${LINE.slice(0, 30)}\n2026-03-12T14:01:00.25Z stdout F ${LINE.slice(30)}`,
    ],
    ['Docker’s JSON', 'x-json.log', JSON.stringify({ log: LINE, time: '2026-03-12T14:01:00.250Z' })],
    ['a build tool’s prefix', 'paste.txt', `     [java] ${LINE}`],
    ['output without its line break', 'paste.txt', `/home/x${LINE}`],
    ['a zone', 'x', LINE.replace('14:01:00.250', '09:01:00.250-0500')],
    ['German', 'x', LINE.replace('Mar', 'Mär')],
    ['Japanese', 'x', LINE.replace('Mar', ' 3月')],
    ['Windows’ line ends and encoding', 'x', Buffer.from(LINE.replace('\n', '\r\n'), 'latin1')],
    ['returns as line ends', 'x', LINE.replace('\n', '\r\r')],
    ['a web page’s spaces and dash', 'x', LINE.replace(' - ', ' – ').replaceAll(' ', '\u00A0')],
    ['UTF-16', 'x', Buffer.from(`\uFEFF${LINE}`, 'utf16le')],
    ['a standalone’s zeros', 'x', LINE.replace('J[1],P[2]', 'J[0],P[0]')],
    ['a log line', 'x', '[2026-03-12T10:01:00.250-0400] [10.0.0.1] [a,#splapplog,J[1],P[2],lookUp,python] café'],
    ['a log line with an epoch', 'x', `[${at('14:01:00.250')}000] [prod] [node01] [#splapplog,J[1],P[2],lookUp] café`],
  ])('takes %s', async ([, name, content]) => {
    const { entries } = await withLogs({ [name]: content });
    expect(entries()).toMatchObject([
      { time: at('14:01:00.250'), entity: PE, step: { label: 'lookUp' }, text: 'café', run: 1 },
    ]);
  });

  test('makes one entry of each stack, also where another thread comes between', async () => {
    const other = traced('14:01:35.000', 'INFO', 'between', { thread: 78 });
    const { entries } = await withLogs({
      'pe2.out':
        stack('14:01:35.000', JAVA) + other + stack('14:01:35.001', CAUSED) + traced('14:02:30.000', 'INFO', 'up'),
      'pec.pe.2.stdouterr': `hello\n${TRACEBACK}\nDuring handling of the above exception, another exception occurred:\n\n${TRACEBACK}${banner('14:01:35.100', 'SIGABRT')}again\n`,
    });
    const lines = entries().map(({ text, run }) => `${text.split('\n').length} ${text.slice(0, 9)} ${run}`);
    expect(lines).toEqual([
      '1 hello 1',
      '5 java.lang 1',
      '1 between 1',
      '9 Traceback 1',
      '2 SIGNAL SI 1',
      '1 again 1',
      '1 up 2',
    ]);
  });

  test('opens archives within archives, and knows the PE by the path', async () => {
    const pack = tar.pack();
    pack.entry({ name: 'jobs/1/pec.pe.2.out.1.gz' }, gzipSync(LINE));
    pack.entry({ name: 'jobs/1/pec.pe.3.stdouterr' }, 'hello\n');
    pack.finalize();
    const { entries } = await withLogs({ 'logs.zip': zipSync({ 'node1.tgz': gzipSync(await buffer(pack)) }) });
    expect(entries().map(({ entity, text }) => `${entity} ${text}`)).toEqual(['job:1/pe:3 hello', `${PE} café`]);
  });

  test('passes over documents that quote log lines, and takes a paste', async () => {
    const prose = 'This is what we saw in the trace.\n';
    const { entries } = await withLogs({
      'notes.md': LINE,
      'mail.txt': prose.repeat(9) + LINE,
      'layout.txt': 'Aspects are `#splapptrc,J[job]`.\n',
      'paste.txt': prose + LINE,
    });
    expect(new Set(entries().map(({ file }) => file.replace(/.*[/\\]/, '')))).toEqual(new Set(['paste.txt']));
  });

  test('names what fits nothing, and keeps what it can', async () => {
    const { report, entries } = await withLogs({
      'pe9.out': traced('14:01:00.000', 'ERROR', 'stray', { pe: 9 }),
      'server.log': '[2026-03-12 14:01:00,000] INFO [KafkaServer id=1] started (kafka.server.KafkaServer)\n',
      'cron.log': 'hello\n',
    });
    for (const name of ['pe9.out fits nothing', 'server.log is a log of another system', 'cron.log'])
      expect(report.remarks.join()).toContain(name);
    expect(entries()).toMatchObject([{ entity: null, text: 'stray' }]);
  });

  test('shows each entry once when a log is added again, grown or rotated', async () => {
    const [a, b] = [traced('14:00:10.000', 'INFO', 'a').repeat(2), traced('14:00:20.000', 'INFO', 'b')];
    const { entries } = await withLogs({ 'pe2.out': a }, { 'pe2.out': a }, { 'pe2.out.1': a + b });
    expect(entries().map(({ text }) => text)).toEqual(['a', 'a', 'b']);
  });

  test('masks credentials', async () => {
    const { entries } = await withLogs({
      x: traced('14:00:10.000', 'ERROR', 'jdbc:db2://bob:hunter2@db password=swordfish'),
    });
    expect(entries()[0].text).toBe('jdbc:db2://bob:***@db password=***');
  });

  test.skipIf(!hasReference)('reads the real files of ../shared', async () => {
    const real = (name) => readFileSync(join(REFERENCE, 'streams/logs', name));
    const { entries } = await withLogs({ a: real('checkpoint-trace.log'), 'pe2.out': real('container-trace.log') });
    expect(entries()).toHaveLength(10);
    expect(entries()[3]).toMatchObject({ time: Date.parse('2020-08-19T17:07:10.063Z'), entity: PE, level: 'info' });
  });
});

describe('zones', () => {
  test('are worked out for each host from the failure, said, and can be given', async () => {
    const files = { 'pe2.out': stack('19:31:35.000'), 'pe1.out': traced('09:00:30.000', 'INFO', 'x', { pe: 1 }) };
    const found = await withLogs(files);
    expect(found.report.remarks.join()).toMatch(
      /pe2\.out name no zone\. They were read as UTC\+05:30, in which their errors meet/,
    );
    expect(found.entries({ entity: PE })[0].time).toBe(at('14:01:35'));
    const given = await withLogs(files, { ...files, logZone: 'America/Chicago' });
    expect(given.entries().map(({ time }) => time)).toEqual([at('14:00:30'), Date.parse('2026-03-13T00:31:35Z')]);
    expect(given.report.remarks.join()).toContain('would meet the captures’ failures in UTC+05:30');
  });

  test('are not guessed for a log from another time, nor taken from one', async () => {
    const line = traced('14:00:30.000', 'INFO', 'x');
    const zoned = line.replace('2026', '2020').replace('.000', '.000-0700');
    const { report, entries } = await withLogs({ 'old.log': line.replace('2026', '2016'), 'zoned.log': zoned });
    expect(entries()[0].time).toBe(Date.parse('2016-03-12T14:00:30Z'));
    expect(report.remarks.join()).toContain('old.log ends on 2016-03-12, and is from outside the time of the captures');
    expect(report.remarks.join()).not.toContain('guess');
  });

  test('do not move an old exception onto a silent death', async () => {
    const day = ['13:01:35', '14:00:05', '14:01:30', '14:02:20', '14:02:55'].map((time) =>
      traced(`${time}.000`, 'INFO', 'ok'),
    );
    const lost = traced('14:01:36.000', 'ERROR', "Connection for '0.2@1' disconnected. (Broken pipe).", {
      pe: 1,
      operator: '',
    });
    const { cause } = await withLogs({ 'pe2.out': stack('13:01:34.000') + day.join(''), 'pe1.out': lost });
    expect(cause.log).toEqual([]);
  });
});

test('logs alone make no trace', async () => {
  const { path } = workspace();
  const inputs = [writeFiles(path('logs'), [['pe2.out', stack('14:01:35.000')]])];
  await expect(importCaptures({ inputs, output: path('t') })).rejects.toThrow('These are logs, and no captures');
  expect(existsSync(path('t'))).toBe(false);
});
