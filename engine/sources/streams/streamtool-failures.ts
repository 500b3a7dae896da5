import { stripVTControlCharacters } from 'node:util';
import type { CaptureFailure } from '../../../shared/model/recording.ts';
import { redact } from '../../../shared/text/redact.ts';
import type { Outcome } from '../../transport/run-program.ts';

const MAX_LINES = 6;
const MAX_LINE_LENGTH = 400;
/** How much of the end of the output is searched for a message. */
const TAIL_BYTES = 64 * 2 ** 10;
const ERROR_ID = /\bCDIS[A-Z]\d{4}E\b/;
/** Lines of XML, and of a Java stack. */
const NOISE = /^(<|at \S+\(|\.\.\. \d+ more)/;

/** The first that matches is given. ssh comes before streamtool, since both speak of permissions and passwords. */
const REMEDIES: [RegExp, string][] = [
  [/spawn ssh ENOENT/, 'Install an OpenSSH client, so that "ssh" is on the PATH.'],
  [/spawn \/bin\/sh ENOENT/, 'streamtool runs only on Linux. Attach to a cluster host through ssh.'],
  [
    /HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed/,
    'The host has a new key. Find out why; if that is in order, remove the old one with "ssh-keygen -R HOST" and connect once in a terminal.',
  ],
  [/Host key verification failed/, 'Connect once with ssh in a terminal, to check and accept the key of the host.'],
  [
    /Permission denied \(|Too many authentication failures/,
    'ssh must log in without asking. Install your key with "ssh-copy-id", and load one that has a passphrase with "ssh-add".',
  ],
  [/Could not resolve hostname/, 'Check the name of the host, and your ssh config.'],
  [
    /ssh: connect to host|kex_exchange_identification|banner exchange|closed by remote host/,
    'Check that the host is up, and that ssh reaches it from a terminal.',
  ],
  [
    /Cannot read the profile script/,
    'Give the path of streamsprofile.sh on that host. It is in the bin folder of Streams.',
  ],
  [/CDISA5056E|domain.* not (started|running)/i, 'Start the domain with "streamtool startdomain".'],
  [
    /CDISA5071E|instance.* does not exist/i,
    'Check the names of the instance and the domain. "streamtool lsinstance" lists the instances.',
  ],
  [/CDISA5072E|CDISC5005E|instance.* not (started|running)/i, 'Start the instance with "streamtool startinstance".'],
  [
    /CDISR0502E|zookeeper|STREAMS_ZKCONNECT(?!=)/i,
    'Check that ZooKeeper runs, and give its address as host:port, or "embedded". Without one, streamtool reads STREAMS_ZKCONNECT.',
  ],
  [
    /password|authenticat|^user:/im,
    'Run "streamtool genkey" once, on that host and as that user, so that streamtool needs no password.',
  ],
  [
    /not authori[sz]ed|authority|not have .*permission|access.* denied/i,
    'Ask an administrator of the instance for the permission. "streamtool lsacl" shows who has which.',
  ],
  [
    /STREAMS_(DOMAIN|INSTANCE)_ID(?!=)/,
    'Name the domain and the instance, or set STREAMS_DOMAIN_ID and STREAMS_INSTANCE_ID where streamtool runs.',
  ],
];

const REMEDY_BY_END: Partial<Record<Outcome['end'], string>> = {
  126: 'Give the path of streamtool itself, and check that this user may run it.',
  127: 'Give the path of streamtool, or have streamsprofile.sh sourced first: as the profile script over ssh, or else before Headwater starts.',
  timeout: 'Check that streamtool answers in a terminal. If it is only slow, raise the timeout or record fewer jobs.',
  'too-much-output': 'Record fewer jobs, with a job filter.',
};

/** What the program said, without its document. */
function spokenLines({ stdout, stderr }: Outcome): string[] {
  let first = stdout.length;
  for (let size = 0; first > 0 && size < TAIL_BYTES; ) size += stdout[--first]!.length;
  const tail = Buffer.concat(stdout.slice(first)).toString();
  // What begins in mid-output begins in mid-line.
  const printed = first > 0 ? tail.slice(tail.indexOf('\n') + 1) : tail;
  return stripVTControlCharacters(`${printed}\n${stderr}`)
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !NOISE.test(line));
}

export function reportsError(outcome: Outcome): boolean {
  return spokenLines(outcome).some((line) => ERROR_ID.test(line));
}

/** `summary` says what went wrong, where the program's own words may not. */
export function failureOf(outcome: Outcome, summary?: string): CaptureFailure {
  const lines = [...new Set(spokenLines(outcome))];
  // A profile's chatter comes first, and a message with an id is the heart of the matter.
  const error = lines.findIndex((line) => ERROR_ID.test(line));
  const said = (error < 0 ? lines.slice(-MAX_LINES) : lines.slice(error, error + MAX_LINES))
    .map((line) => redact(line.slice(0, 4 * MAX_LINE_LENGTH)).slice(0, MAX_LINE_LENGTH))
    .join('\n');
  const { end } = outcome;
  const known = end === 126 || end === 127 ? undefined : REMEDIES.find(([pattern]) => pattern.test(said));
  return {
    message:
      [summary && redact(summary.slice(0, MAX_LINE_LENGTH)), said].filter(Boolean).join('\n') ||
      `streamtool ended with status ${end}, and said nothing.`,
    remedy: known?.[1] ?? REMEDY_BY_END[end] ?? null,
  };
}
