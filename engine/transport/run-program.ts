import { spawn } from 'node:child_process';
import { type Millis, SECOND } from '../../shared/text/time.ts';

export interface Program {
  file: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

export interface Outcome {
  /** The exit status, or why there is none. */
  end: number | 'timeout' | 'too-much-output' | 'killed' | 'not-started';
  stdout: Buffer[];
  /** Its last 64 KB. */
  stderr: string;
}

export interface Limits {
  timeout: Millis;
  maxOutputBytes: number;
}

/** Between TERM and KILL. */
const GRACE_SECONDS = 2;
const MAX_STDERR = 64 * 2 ** 10;
const HAS_GROUPS = process.platform !== 'win32';

/**
 * A shell script that runs `commands` with no input, and ends its whole process group when its own input closes. That
 * happens however the caller dies, and ssh carries it to the other host. It is one line, for login shells like csh.
 */
export function withLifeline(commands: string): string {
  return [
    'exec 3<&0 </dev/null',
    `{ trap "" TERM; read -r line <&3; kill -s TERM -- -$$; sleep ${GRACE_SECONDS}; kill -s KILL -- -$$; } >/dev/null 2>&1 & watcher=$! `,
    `(${commands}) 3<&-`,
    'status=$?',
    'exec 2>/dev/null',
    'kill -s KILL $watcher',
    'wait $watcher',
    // What was left in the background would hold the connection open.
    'trap "" TERM',
    'kill -s TERM -- -$$',
    'exit $status',
  ].join('; ');
}

/**
 * Runs a program in a session of its own, so with no terminal to prompt on, and leaves none of its process group behind.
 * Its input stays open and silent, for `withLifeline`. Rejects only when `signal` aborts.
 */
export async function runProgram({ file, args, env }: Program, limits: Limits, signal: AbortSignal): Promise<Outcome> {
  signal.throwIfAborted();
  const outcome = await new Promise<Outcome>((resolve) => {
    const child = spawn(file, args, { env, detached: HAS_GROUPS, windowsHide: true });
    const stdout: Buffer[] = [];
    let stderr = '';
    let size = 0;
    let end: Outcome['end'] | undefined;
    let grace: NodeJS.Timeout | undefined;

    const kill = (name: NodeJS.Signals) => {
      try {
        if (HAS_GROUPS && child.pid) process.kill(-child.pid, name);
        else child.kill(name);
      } catch {
        // The group is empty already.
      }
    };
    const finish = () => {
      clearTimeout(deadline);
      clearTimeout(grace);
      signal.removeEventListener('abort', abort);
      child.off('close', finish);
      kill('SIGKILL');
      for (const pipe of child.stdio ?? []) pipe?.destroy();
      resolve({ end: end ?? 'killed', stdout, stderr });
    };
    const stop = (reason: Outcome['end']) => {
      if (end !== undefined) return;
      end = reason;
      kill('SIGTERM');
      // Pipes that a grandchild holds never close. The extra turn reads what came while this process was busy.
      grace = setTimeout(() => setImmediate(finish), GRACE_SECONDS * SECOND);
    };
    const abort = () => stop('killed');
    const deadline = setTimeout(stop, limits.timeout, 'timeout');

    signal.addEventListener('abort', abort);
    child.on('exit', (status) => stop(status ?? 'killed'));
    child.on('close', finish);
    child.on('error', (error) => {
      end ??= 'not-started';
      stderr = error.message;
      finish();
    });
    // There are no pipes when the system is out of file descriptors.
    child.stdout?.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limits.maxOutputBytes) stdout.push(chunk);
      else stop('too-much-output');
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR);
    });
  }).catch((error: Error): Outcome => ({ end: 'not-started', stdout: [], stderr: error.message }));
  signal.throwIfAborted();
  return outcome;
}
