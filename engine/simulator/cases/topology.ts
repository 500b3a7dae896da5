import { Random } from '../model/random.ts';
import { nodeName, type Scenario, type ScenarioOptions, scenario } from '../model/scenario.ts';

const SUBJECTS = ['Order', 'Payment', 'Click', 'Reading', 'Trade', 'Call', 'Flight', 'Parcel', 'Login', 'Claim'];
const CONSUMERS = ['Scoring', 'Alerts', 'Archive', 'Dashboard', 'Billing', 'Audit', 'Forecast', 'Reports'];
const VERBS = {
  source: ['Read', 'Receive', 'Poll'],
  import: ['Accept', 'Collect', 'Follow'],
  step: [
    'Parse',
    'Decode',
    'Normalize',
    'Enrich',
    'Tag',
    'Convert',
    'Locate',
    'Annotate',
    'Mask',
    'Stamp',
    'Route',
    'Clean',
    'Label',
    'Format',
    'Expand',
    'Project',
    'Resolve',
    'Trim',
    'Sign',
    'Encode',
  ],
  filter: ['Filter', 'Validate', 'Dedupe', 'Select'],
  heavy: ['Score', 'Classify', 'Match', 'Rank'],
  sink: ['Store', 'Publish', 'Index', 'Log'],
};
const PES_PER_HOST = 25;

export interface TopologyOptions extends ScenarioOptions {
  /** Pipelines share nothing but hosts. They are added until there are this many, and at least this many PEs. */
  pipelines?: number;
  pes?: number;
  /** Further jobs that nothing depends on, each with its job options. They come last. */
  spareJobs?: string[];
  /** Every job with a source is one consistent region. */
  consistent?: boolean;
  /** Each pipeline keeps to three hosts, and shares one with the next. */
  pooled?: boolean;
}

/** Pipelines of a job that ingests and one or two that import, written in the text form. */
export function randomScenario(seed: number, options: TopologyOptions = {}): Scenario {
  const { pipelines = 2, pes: wanted = 0, spareJobs = [], consistent, pooled, ...rest } = options;
  const random = new Random(seed);
  const subjects = random.shuffled(SUBJECTS);
  const jobs: JobWriter[] = [];
  const pes = () => jobs.reduce((sum, job) => sum + job.pes, 0);
  const more = (written: number) => written < pipelines || pes() < wanted;
  let pipeline = 0;
  for (; more(pipeline); pipeline++) {
    const subject = subjects[pipeline % subjects.length]!;
    const suffix = pipeline < subjects.length ? '' : String(Math.floor(pipeline / subjects.length) + 1);
    const roles = random.shuffled(CONSUMERS);
    const exports: string[] = [];
    const pool = pooled ? `pool=${[0, 1, 2].map((offset) => nodeName(2 * pipeline + offset)).join('|')}` : '';
    const add = (role: string, jobOptions: string) => {
      const job = new JobWriter(subject, `${role}${suffix}`, [pool, jobOptions], random);
      jobs.push(job);
      return job;
    };
    exports.push(add('Ingest', consistent ? `consistent=${random.integer(20, 60)}` : '').write([]));
    for (let importers = random.integer(1, 2); importers > 0; importers--) {
      exports.push(add(roles.pop()!, '').write(random.shuffled(exports).slice(0, random.chance(0.35) ? 2 : 1)));
    }
    if (more(pipeline + 1)) continue;
    for (const [index, jobOptions] of spareJobs.entries()) {
      add(roles.pop() ?? `Trial${index}`, jobOptions).write(random.chance(0.5) ? [random.pick(exports)!] : []);
    }
  }
  const hosts = pooled ? 2 * pipeline + 1 : Math.max(random.integer(3, 6), Math.ceil(pes() / PES_PER_HOST));
  return scenario(jobs.flatMap((job) => job.lines).join('\n'), { seed, hosts, ...rest });
}

class JobWriter {
  readonly lines: string[];
  pes = 0;
  readonly #name: string;
  readonly #subject: string;
  readonly #random: Random;
  readonly #names = new Set<string>();

  constructor(subject: string, role: string, options: string[], random: Random) {
    this.#name = `${subject}${role}`;
    this.#subject = subject;
    this.#random = random;
    this.lines = [
      `${withOptions(this.#name, [`app=com.example.${subject.toLowerCase()}s::${this.#name}`, ...options])}:`,
    ];
  }

  /** Writes the job, fed by `imports` or else by sources of its own. Returns the stream that it offers to others. */
  write(imports: string[]): string {
    const random = this.#random;
    const first = this.#newName(imports.length > 0 ? 'import' : 'step');
    const feeders = imports.length > 0 ? imports : [this.#source(), ...(random.chance(0.3) ? [this.#source()] : [])];
    const subscription = imports.length > 0 && random.chance(0.3) ? `subscribe=${this.#share()}` : '';
    const opening = this.#fuseAfter(first, [subscription]);
    const trunk = [opening.text];
    const taps = [opening.last];
    for (let steps = random.integer(imports.length > 0 ? 0 : 1, imports.length > 0 ? 2 : 3); steps > 0; steps--) {
      if (random.chance(0.4)) trunk.push(this.#parallelRegion());
      const { text, last } = this.#fuseAfter(this.#newName('step'), [this.#port()]);
      trunk.push(text);
      taps.push(last);
    }
    this.lines.push(`  ${[feeders[0], ...trunk, this.#sink()].join(' > ')}`);
    for (const feeder of feeders.slice(1)) this.lines.push(`  ${feeder} > ${first}`);
    if (random.chance(0.5)) this.lines.push(`  ${random.pick(taps)} > ${this.#sink()}`);
    return `${this.#name}/${random.pick(taps)}`;
  }

  #source(): string {
    const random = this.#random;
    this.pes++;
    const source = withOptions(this.#newName('source'), [
      `rate=${100 * random.integer(15, 60)}`,
      random.pick(['live', 'lag', ''])!,
      random.chance(0.5) ? 'isConnected' : '',
    ]);
    return random.chance(0.5) ? `${source}+${this.#newName('step')}` : source;
  }

  #sink(): string {
    const counts = this.#random.chance(0.3) ? 'nWrites' : '';
    this.pes++;
    if (this.#random.chance(0.3)) return withOptions(this.#newName('sink'), [this.#port(), counts]);
    return `${withOptions(this.#newName('step'), [this.#port()])}+${withOptions(this.#newName('sink'), [counts])}`;
  }

  #parallelRegion(): string {
    const width = this.#random.integer(2, 4);
    const heavy = `${this.#newName('heavy')}*${width}`;
    this.pes += width;
    return width > 2 && this.#random.chance(0.6) ? `${heavy}+${this.#newName('step')}*${width}` : heavy;
  }

  /** A PE that begins with `first`. */
  #fuseAfter(first: string, options: string[]): { text: string; last: string } {
    const terms = [withOptions(first, options)];
    let last = first;
    for (let more = this.#random.integer(0, 3); more > 0; more--) {
      const filters = this.#random.chance(0.2);
      last = this.#newName(filters ? 'filter' : 'step');
      terms.push(withOptions(last, [filters ? `keep=${this.#share()}` : '', this.#random.chance(0.08) ? 'queue' : '']));
    }
    this.pes++;
    return { text: terms.join('+'), last };
  }

  #port(): string {
    if (this.#random.chance(0.1)) return 'shed';
    return this.#random.chance(0.25) ? 'queue' : '';
  }

  #share(): number {
    return this.#random.integer(50, 90) / 100;
  }

  #newName(role: keyof typeof VERBS): string {
    const names = VERBS[role].map((verb) => `${verb}${this.#subject}s`);
    const name = this.#random.pick(names.filter((free) => !this.#names.has(free))) ?? `${names[0]}${this.#names.size}`;
    this.#names.add(name);
    return name;
  }
}

function withOptions(name: string, options: string[]): string {
  const given = options.filter(Boolean);
  return given.length > 0 ? `${name}(${given.join(', ')})` : name;
}
