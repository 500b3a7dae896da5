import type { CauseKind, NextStep } from '../../model/incidents.ts';
import type { Vocabulary } from '../../model/vocabulary.ts';
import { shellQuote } from '../../text/shell.ts';
import { clockTime, dateAndTime, SECOND } from '../../text/time.ts';
import type { Diagnosis, Onset } from '../detectors/finding.ts';

/** Logs are worth reading from a little before. */
const LEAD = 30 * SECOND;

interface Facts {
  /** "Enrich (PE 12), process 4711 on node03". */
  process: string;
  /** The root, if it is a part of the process. */
  step: string | undefined;
  window: string;
  hosts: string[];
  group: string;
  readLog(lookFor: string): NextStep;
  command(name: keyof Vocabulary['commands']): string | undefined;
  onHost(command: string): string | undefined;
  launch: string | null;
}

const testPath = ({ hosts, onHost, readLog }: Facts): NextStep[] => [
  hosts[0] === hosts[1] || !hosts[1]
    ? {
        text: `Both ends are on ${hosts[0]}: check its firewall rules and open file limits.`,
        command: onHost('ss -tnp'),
      }
    : {
        text: `Test the path from ${hosts[0]} to ${hosts[1]}, firewalls included.`,
        command: onHost(`ping -c 5 -- ${shellQuote(hosts[1])}`),
      },
  readLog('the socket error'),
];

const lookInside = ({ process, step, launch, onHost }: Facts): NextStep => ({
  text: `See what the threads of ${process} are doing${step ? `, above all in ${step}` : ''}.`,
  command: launch ? onHost(`top -H -b -n 1 -p ${shellQuote(launch)}`) : undefined,
});

const restart = ({ command }: Facts, when: string): NextStep => ({
  text: `${when}, restart it.`,
  command: command('restartNode'),
});

/** For nodes that are processes on hosts. A source with other causes brings its own advice. */
const STEPS: Partial<Record<CauseKind, (facts: Facts) => NextStep[]>> = {
  crash: (facts) => [
    facts.readLog('the signal or stack trace'),
    {
      text: `Check whether the kernel on ${facts.hosts[0]} killed it for want of memory.`,
      command: facts.onHost('dmesg -T'),
    },
  ],
  failure: (facts) => [facts.readLog('the exception that ended it')],
  'user-stop': (facts) => [
    { text: `Find out who stopped it ${facts.window}, and why.` },
    restart(facts, 'If that was not meant'),
  ],
  stopped: (facts) => [
    facts.readLog('why it is not running'),
    { text: 'Check that a host can take it.', command: facts.command('hostState') },
  ],
  restart: (facts) => [facts.readLog('how the old process ended')],
  'crash-loop': (facts) => [facts.readLog('the first failure; later ones may only repeat it')],
  'link-broken': testPath,
  'link-never-connected': testPath,
  'link-flapping': testPath,
  network: testPath,
  'unseen-receiver': (facts) => [
    { text: 'Capture again without a job filter, as a user who may see every job.' },
    facts.readLog('why it takes nothing in'),
  ],
  'host-lost': ({ hosts, window, command, onHost }) => [
    { text: `Check whether ${hosts[0]} is up and reachable.`, command: command('hostState') },
    { text: `Read its system log ${window}; an uptime shorter than that means a reboot.`, command: onHost('uptime') },
  ],
  'host-overloaded': ({ hosts, onHost }) => [
    { text: `See what is using the processors of ${hosts[0]}.`, command: onHost('top -b -n 1') },
  ],
  'service-failed': ({ hosts, window, command }) => [
    {
      text: `Read the service's log on ${hosts[0]} ${window}, and check what its reason code names.`,
      command: command('hostState'),
    },
  ],
  slow: (facts) => [lookInside(facts), facts.readLog('slow calls to outside systems')],
  hung: (facts) => [
    lookInside(facts),
    facts.readLog('the last thing that it did'),
    restart(facts, 'Once you have its stacks'),
  ],
  'hot-channel': ({ process, window }) => [
    {
      text: `Find the partition key that began to dominate the input of ${process} ${window}. More channels will not help a single hot key.`,
    },
  ],
  surge: ({ process, window }) => [
    { text: `Find out why the input rose ${window}. If it will stay so, ${process} needs more capacity.` },
  ],
  'source-silent': (facts) => [
    {
      text: `Check the system that ${facts.process} reads from, and its connection to it.`,
      command: facts.onHost('ss -tnp'),
    },
    facts.readLog('a lost connection'),
  ],
  'filter-discards': (facts) => [
    {
      text: `Compare the input ${facts.window} with what the filter expects: a changed format or value is the usual cause.`,
    },
    facts.readLog('rejected input'),
  ],
  'job-cancelled': ({ group, window }) => [
    { text: `Find out who cancelled ${group} ${window}, and submit it again if its importers need it.` },
  ],
};

/** What to do about a cause, with commands that are safe to paste whatever the names hold. */
export function nextSteps(
  { commands, advice }: Vocabulary,
  { kind, place, root }: Diagnosis,
  { earliest, latest }: Onset,
): NextStep[] {
  const { node, hosts, group } = place;
  const [host] = hosts;
  const process = `${node?.name}${node?.launch ? `, process ${node.launch}` : ''}${host ? ` on ${host}` : ''}`;
  const window =
    earliest === null
      ? `before ${dateAndTime(latest)} UTC`
      : `from ${dateAndTime(earliest - LEAD)} to ${clockTime(latest + LEAD / 3)} UTC`;
  const keys: Record<string, string | undefined> = { node: node?.key, group: group?.key, host };
  const filled = (template: string | undefined, textFor: (name: string) => string) =>
    template?.replace(/\{(\w+)\}/g, (_, name: string) => textFor(name));
  const withKeys = (template: string | undefined) => filled(template, (name) => shellQuote(keys[name] ?? ''));
  if (advice) {
    const names: typeof keys = { root: root.name, group: group?.name, host, window };
    return (advice[kind] ?? []).map(({ text, command }) => ({
      text: filled(text, (name) => names[name] ?? '')!,
      command: withKeys(command),
    }));
  }
  const command: Facts['command'] = (name) => withKeys(commands[name]);
  return (
    STEPS[kind]?.({
      process,
      step: root.name === node?.name ? undefined : root.name,
      window,
      hosts,
      group: group?.name ?? '',
      launch: node?.launch ?? null,
      command,
      readLog: (lookFor) => ({
        text: `Read the log of ${process}, ${window}, for ${lookFor}.`,
        command: command('nodeLog'),
      }),
      onHost: (remote) => (host ? `ssh -- ${shellQuote(host)} ${shellQuote(remote)}` : undefined),
    }) ?? []
  );
}
