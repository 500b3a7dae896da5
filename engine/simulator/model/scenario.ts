import * as z from 'zod';
import { UserError } from '../../../shared/text/errors.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { mistakesIn } from '../../mistakes.ts';
import type { Disturbance } from './disturbances.ts';
import { COLLECTION_INTERVAL } from './host.ts';

const amount = z.string().transform(Number).pipe(z.number().positive()).optional();
const flag = z.literal(true).optional();

const OPERATOR_OPTIONS = z.strictObject({
  /** A source's tuples a second (2,000). */
  rate: amount,
  /** The share that it passes on, and the share that an importer's filter does. */
  keep: amount,
  subscribe: amount,
  /** Capacity over usual rate: 8 to 16, for a source 25 to 40, for a channel 1.5 to 3. */
  headroom: amount,
  host: z.string().optional(),
  /** A threaded port of 1,000 tuples that waits, or drops, when full. */
  queue: flag,
  shed: flag,
  /** Only 2 s of input wait for this source. */
  live: flag,
  /** It has this custom metric. So with `nWrites`. */
  isConnected: flag,
  /** It reports `records-lag-max`, or `TOPIC-0:records-lag` for each of so many partitions. */
  lag: flag,
  partitions: amount,
  /** The seconds of input that wait for a source (600). */
  retention: amount,
  nWrites: flag,
});

const JOB_OPTIONS = z.strictObject({
  app: z.string().optional(),
  /** Its first hosts, as `node01|node02`. */
  pool: z
    .string()
    .transform((names) => names.split('|'))
    .optional(),
  /** It has a consistent region, drained after so many seconds each time. */
  consistent: amount,
  /** It is absent until a `submit`. */
  later: flag,
});

export interface OperatorSpec extends z.infer<typeof OPERATOR_OPTIONS> {
  name: string;
  job: JobSpec;
  width: number;
  inputs: OperatorSpec[];
  /** The operators that share its PE, itself included. */
  fused: OperatorSpec[];
}

export interface JobSpec extends z.infer<typeof JOB_OPTIONS> {
  name: string;
  operators: OperatorSpec[];
}

export interface ScenarioOptions {
  seed?: number;
  /** Disturbances and schedules count their times from here. */
  start?: Millis;
  /** How many hosts run PEs. They are named node01, node02 and so on. */
  hosts?: number;
  /** Its jobs have only just been submitted. Otherwise their counters hold hours at the usual rates. */
  young?: boolean;
  /** How often the hosts collect metrics. At least the default. */
  collectEvery?: Millis;
  disturbances?: Disturbance[];
}

export interface Scenario extends Required<ScenarioOptions> {
  /** The text that `jobs` was read from. */
  text: string;
  jobs: JobSpec[];
}

/** The operator, without ports, that a job with a consistent region holds. */
export const CONTROL_PLANE = 'JobControlPlane';

const JOB_HEAD = /^(\w+)(?:\(([^)]*)\))?:(.*)$/;
const OPERATOR = /^(?:(\w+)\/)?(\w+)(?:\*([1-9]\d*))?(?:\(([^)]*)\))?$/;
const DEFAULT_START = Date.UTC(2026, 2, 12, 14);

/**
 * Reads a topology such as:
 *
 *     Orders: src(rate=3000) > parse+check(keep=0.9) > score*3 > sink(queue)
 *       check > audit(shed, host=node02)
 *     Fraud(later): Orders/check > detect > alert
 *
 * `>` joins PEs, `+` operators in one PE, and `*3` makes three channels. Name an operator again, on a new line or after
 * `;`, to fan out or merge. `Name:` starts a job (else `Main`). Links between jobs are optional, and all others required.
 */
export function scenario(text: string, options: ScenarioOptions = {}): Scenario {
  const jobs: JobSpec[] = [];
  for (const line of text.split(/[\n;]/).map((part) => part.trim())) {
    const head = JOB_HEAD.exec(line);
    if (head) {
      if (jobs.some((job) => job.name === head[1])) throw new UserError(`Two jobs are named ${head[1]}.`);
      jobs.push({ name: head[1]!, operators: [], ...readOptions(JOB_OPTIONS, head[2]) });
    }
    const chain = head ? head[3]! : line;
    if (!chain) continue;
    if (jobs.length === 0) jobs.push({ name: 'Main', operators: [] });
    readChain(chain, jobs);
  }
  for (const job of jobs) {
    if (job.operators.length === 0) throw new UserError(`Job ${job.name} has no operators.`);
    if (job.consistent) addOperator(job, CONTROL_PLANE);
  }
  const { seed = 1, start = DEFAULT_START, hosts = 4, young = false, disturbances = [] } = options;
  const { collectEvery = COLLECTION_INTERVAL * SECOND } = options;
  return { text, jobs, seed, start, hosts, young, collectEvery, disturbances };
}

export function nodeName(index: number): string {
  return `node${String(index + 1).padStart(2, '0')}`;
}

function readChain(chain: string, jobs: JobSpec[]): void {
  let previous: OperatorSpec | undefined;
  for (const step of chain.split('>')) {
    for (const [position, term] of step.split('+').entries()) {
      const operator = readOperator(term.trim(), jobs);
      if (previous && !operator.inputs.includes(previous)) operator.inputs.push(previous);
      if (previous && position > 0) fuse(previous, operator);
      previous = operator;
    }
  }
}

function readOperator(term: string, jobs: JobSpec[]): OperatorSpec {
  const [, jobName, name, width, options] = OPERATOR.exec(term) ?? [];
  if (!name) throw new UserError(`"${term}" is not an operator. Write name, name*3, name(queue) or Job/name.`);
  const job = jobName ? jobs.find((candidate) => candidate.name === jobName) : jobs.at(-1);
  const known = job?.operators.find((candidate) => candidate.name === name);
  if (!job || (jobName && !known)) throw new UserError(`${jobName}/${name} is not defined on an earlier line.`);
  const operator = known ?? addOperator(job, name);
  if (width) operator.width = Number(width);
  return Object.assign(operator, readOptions(OPERATOR_OPTIONS, options));
}

function addOperator(job: JobSpec, name: string): OperatorSpec {
  const operator: OperatorSpec = { name, job, width: 1, inputs: [], fused: [] };
  operator.fused.push(operator);
  job.operators.push(operator);
  return operator;
}

function fuse(first: OperatorSpec, second: OperatorSpec): void {
  if (first.job !== second.job) throw new UserError(`${first.name} and ${second.name} are in different jobs.`);
  const fused = [...new Set([...first.fused, ...second.fused])];
  for (const operator of fused) operator.fused = fused;
}

function readOptions<T>(schema: z.ZodType<T>, text = ''): T {
  const pairs = (text.match(/[^,\s]+/g) ?? []).map((option) => option.split('='));
  const options = schema.safeParse(Object.fromEntries(pairs.map(([key, value]) => [key, value ?? true])));
  if (!options.success) throw new UserError(`Bad options in (${text}): ${mistakesIn(options.error)}`);
  return options.data;
}
