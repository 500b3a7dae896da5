import { describe, expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { at, banner, crashForLogs, JAVA, PE, stack, TRACEBACK } from '../support/crash-logs.ts';
import { traced } from '../support/logs.ts';

const { crash: file, withLogs } = await crashForLogs();

describe('why', () => {
  const jvmFault = (pid) => `# A fatal error has been detected\n#  SIGSEGV (0xb) at pc=0x1, pid=${pid}, tid=7\n`;
  using crash = new Trace(file);
  const PROCESS = crash.reader.worldAt(at('14:01:00')).get(PE).attributes[crash.vocabulary.fields.launch];
  const habit = ['14:00:10', '14:00:40', '14:01:00', '14:01:34']
    .map((time) => stack(`${time}.900`, ['java.io.IOException: slow', JAVA[1]]))
    .join('');
  const ended = traced('14:01:35.300', 'ERROR', 'CDISR5033E: Bei der Ausführung ist eine Ausnahme aufgetreten.');
  test.for([
    [
      'the deepest cause',
      { a: habit + stack('14:01:35.200') + ended },
      ' at 14:01:35: SQLException: connection refused, in operator lookUp;',
    ],
    [
      'a message without its id',
      {
        a: traced(
          '14:01:35.000',
          'ERROR',
          'An exception occurred during the execution of the lookUp operator. The exception is: Bad key.',
          { operator: '' },
        ),
      },
      ': Bad key, in operator lookUp;',
    ],
    [
      'the runtime’s word of memory, and not its abort',
      {
        'pe2.stdouterr': `the application has run out of memory and will abort...\n${banner('14:01:35.000', 'SIGABRT')}`,
      },
      ': the application has run out of memory',
    ],
    [
      'a traceback in a file that was last changed then',
      { 'pe2.stdouterr': TRACEBACK, modified: at('14:01:35') },
      ': KeyError: 7;',
    ],
    [
      'a traceback soon after a stamp',
      { 'pe2.out': traced('14:01:00.000', 'INFO', 'ok') + TRACEBACK },
      ': KeyError: 7;',
    ],
    ['a lone traceback as undated', { 'pe2.stdouterr': TRACEBACK }, '; the log holds an undated “KeyError: 7”'],
    [
      'an old file’s last words as undated',
      { 'pe2.stdouterr': 'Segmentation fault\n', modified: at('03:00:00') },
      'an undated',
    ],
    ['another process’s signal as undated', { 'pe2.stdouterr': jvmFault(1) }, 'an undated “SIGSEGV”'],
    ['the signal of the process that died', { 'pe2.stdouterr': jvmFault(PROCESS) }, ': SIGSEGV;'],
    [
      'what has a time, and not a lone traceback',
      { 'pe2.stdouterr': TRACEBACK, a: traced('14:01:35.000', 'ERROR', 'CDISR5030E: The exception is: Bad key') },
      ': Bad key, in operator',
    ],
    [
      'a traceback, and not its abort',
      { 'pe2.stdouterr': TRACEBACK + banner('14:01:35.000', 'SIGABRT') },
      ': KeyError: 7;',
    ],
    [
      'the JVM’s dump, by the time in its text',
      {
        'pe2.stdouterr':
          'JVMDUMP039I Processing dump event "systhrow", detail "java/lang/OutOfMemoryError" at 2026/03/12 16:01:34 - please wait.\n',
      },
      ' at 14:01:34: out of memory (OutOfMemoryError);',
    ],
    [
      'a native stack that has lost its banner',
      {
        'pe2.stdouterr':
          'a.so(Distillery::BacktraceDumper::dump(int)+0x2b) [0x7f01]\nb.so(Cache::find(int)+0x47) [0x7f02]\n',
        modified: at('14:01:35'),
      },
      ': a fault in Cache::find(int);',
    ],
    [
      'a cause with a space after it',
      { a: stack('14:01:35.200', ['java.lang.Error: java.io.EOFException ', JAVA[1]]) },
      ': EOFException, in',
    ],
    ['a signal, and not the habit', { a: habit + banner('14:01:35.000', 'SIGSEGV') }, ': SIGSEGV;'],
    [
      'C++ out of memory',
      {
        'pe2.stdouterr': "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\n",
        modified: at('14:01:35'),
      },
      ': out of memory (std::bad_alloc);',
    ],
    [
      'last words that may be an earlier run’s as undated, though before a mere error',
      { 'pe2.stdouterr': 'Segmentation fault\n', a: traced('14:01:33.000', 'ERROR', 'Odd value') },
      '; the log holds an undated “Segmentation fault”',
    ],
    [
      'last words that much output followed as undated',
      { 'pe2.stdouterr': `Segmentation fault\n${'working\n'.repeat(9)}`, modified: at('14:01:35') },
      'an undated',
    ],
    [
      'words on a clock that is a minute slow',
      { a: stack('14:00:35.200') + ended.replace('14:01', '14:00') },
      ': SQLException',
    ],
    [
      'a mere error as no more than that',
      { a: traced('14:01:33.000', 'ERROR', 'Odd value') },
      '; the log ends with “Odd value”;',
    ],
  ])('quotes %s', async ([, files, words]) => {
    const { cause, trace } = await withLogs(files);
    expect(cause.summary).toContain(words);
    expect(trace.incidents()[0].root.summary).toContain(words);
  });

  test('has a consistent region’s reset, from any PE of the job, after the cause', async () => {
    const reset = 'CDISR5612I: Consistent region 0 needs to be reset because its drain timed out.';
    const { cause } = await withLogs({ a: stack('14:01:35.200'), b: traced('14:01:37.000', 'WARN', reset, { pe: 1 }) });
    expect(cause.log.map(({ sign, entity }) => `${sign} ${entity}`)).toEqual([`stack ${PE}`, 'reset job:1/pe:1']);
  });

  test('quotes neither a habit nor a victim, and changes no victim', async () => {
    const fatal = traced('14:01:36.000', 'ERROR', 'CDISR5030E: The exception is: x', { pe: 3, operator: 'sink' });
    const { cause, trace } = await withLogs({ a: habit, b: fatal });
    using plain = new Trace(file);
    expect(cause.log).toEqual([]);
    expect(trace.incidents()).toEqual(plain.incidents());
  });
});
