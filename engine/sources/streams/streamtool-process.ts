import type { Origin } from '../../../shared/model/recording.ts';
import { UserError } from '../../../shared/text/errors.ts';
import { shellQuote } from '../../../shared/text/strings.ts';
import { DAY, SECOND } from '../../../shared/text/time.ts';
import { type Outcome, type Program, runProgram, withLifeline } from '../../transport/run-program.ts';
import { MAX_DOCUMENT_BYTES } from './documents.ts';
import { checkedWord } from './streamtool-arguments.ts';

/** Runs streamtool with these arguments. Rejects only when `signal` aborts. */
export type Streamtool = (args: string[], signal: AbortSignal) => Promise<Outcome>;

export const DEFAULT_TIMEOUT_SECONDS = 60;

const SSH_OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=20',
  'ServerAliveInterval=15',
  // Drops the server's banner.
  'LogLevel=ERROR',
  // A shared connection is used if there is one. One that we opened would be ended with the call, under its other users.
  'ControlMaster=no',
  // What the user's config sets up for a login.
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
].flatMap((option) => ['-o', option]);

export function streamtoolProcess(origin: Extract<Origin, { type: 'streamtool' | 'ssh' }>): Streamtool {
  const { path, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = origin;
  const limits = { timeout: timeoutSeconds * SECOND, maxOutputBytes: MAX_DOCUMENT_BYTES };
  if (!(limits.timeout > 0 && limits.timeout <= DAY)) {
    throw new UserError('The timeout must be more than 0 seconds, and at most a day.');
  }
  const streamtool = pathWord(checkedWord('path of streamtool', path || 'streamtool'));
  const program = origin.type === 'ssh' ? overSsh(origin.host, origin.profile) : locally;
  return (args, signal) => runProgram(program(`exec ${streamtool} ${args.map(shellQuote).join(' ')}`), limits, signal);
}

function locally(command: string): Program {
  return { file: '/bin/sh', args: ['-c', withLifeline(command)] };
}

function overSsh(host: string, profile: string | undefined): (command: string) => Program {
  // Older versions of ssh put the host into a ProxyCommand as it is.
  if (!/^[\p{L}\p{N}_.@:%+/[\]-]+$/u.test(checkedWord('host', host)) || /:[^/].*@/.test(host.replace('ssh://', ''))) {
    throw new UserError('The host must be a name, user@name or ssh://user@name:port, with no password.');
  }
  const script = profile && pathWord(checkedWord('profile script', profile));
  const prelude = script
    ? `test -f ${script} -a -r ${script} || { echo Cannot read the profile script ${script} >&2; exit 1; }; . ${script}; `
    : '';
  return (command) => ({
    file: 'ssh',
    // Profile scripts are written for bash, whatever the login shell is.
    args: ['-T', '-x', ...SSH_OPTIONS, '--', host, `exec bash -c ${shellQuote(withLifeline(prelude + command))}`],
    // BatchMode does not reach a jump host, which could otherwise ask in a window.
    env: { ...process.env, SSH_ASKPASS_REQUIRE: 'never', DISPLAY: undefined },
  });
}

function pathWord(path: string): string {
  return path.startsWith('~/') ? `"$HOME"${shellQuote(path.slice(1))}` : shellQuote(path);
}
