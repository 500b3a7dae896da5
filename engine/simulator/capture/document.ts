import type { Attributes } from '../../../shared/model/snapshot.ts';
import type { ElementSink } from '../../sources/streams/xml-writer.ts';
import type { Host } from '../model/host.ts';
import type { Outlet } from '../model/link.ts';
import type { Operator } from '../model/operator.ts';
import type { Job, Pe } from '../model/pe.ts';
import type { Readings } from '../model/readings.ts';
import { hostStatus, instanceState, jobStatus, peStatus } from './health.ts';

export type Level = 'all' | 'state' | 'metrics';

/** Traces whose instance id starts with "simulated" are labelled so. */
const INSTANCE_ID = 'simulated';
export const JOB_USER = 'streamsadmin';

/** Emits what `streamtool capturestate` would report. */
export class CaptureDocument {
  readonly #sink: ElementSink;
  readonly #states: boolean;
  readonly #metrics: boolean;
  readonly #root: Attributes;

  constructor(sink: ElementSink, level: Level, now: number) {
    this.#sink = sink;
    this.#states = level !== 'metrics';
    this.#metrics = level !== 'state';
    this.#root = { id: INSTANCE_ID, requestTime: String(now) };
  }

  hosts(hosts: Host[]): void {
    this.#sink.open('instance', { ...this.#root, ...(this.#states && { state: instanceState(hosts) }) });
    for (const host of hosts) this.#host(host);
    this.#sink.close();
  }

  jobs(jobs: Job[]): void {
    this.#sink.open('instance', this.#root);
    const shown = jobs.filter((job) => job.state !== 'absent' && job.pes.some((pe) => !pe.hidden));
    for (const job of shown.sort((a, b) => a.id - b.id)) this.#job(job);
    this.#sink.close();
  }

  #host(host: Host): void {
    const sink = this.#sink;
    const staleness = this.#metrics && { isMetricsStale: String(host.stale) };
    this.#open('host', { id: host.name, ...(this.#states && hostStatus(host)), ...staleness }, host.readings);
    for (const { name, failure } of host.services) {
      const state = failure || host.declaredLost ? 'failed' : 'running';
      sink.open('service', this.#states ? { name, state } : { name });
      if (this.#states) {
        sink.open('reasonCode', {});
        sink.text(failure ?? 'none');
        sink.close();
      }
      sink.close();
    }
    sink.close();
  }

  #job(job: Job): void {
    const { name, app = `simulated::${name}` } = job.spec;
    const statuses = this.#states ? job.pes.map(peStatus) : [];
    const healths = statuses.map((status) => status.healthSummary);
    this.#sink.open('job', {
      id: String(job.id),
      name,
      applicationName: app,
      ...(this.#states && jobStatus(job, healths)),
      user: JOB_USER,
      submitTime: String(job.submitTime),
    });
    for (const [index, pe] of job.pes.entries()) if (!pe.hidden) this.#pe(pe, statuses[index]);
    this.#sink.close();
  }

  #pe(pe: Pe, status: Attributes | undefined): void {
    const collection = this.#metrics &&
      pe.collectedAt !== null && { lastMetricCollection: String(pe.collectedAt), isMetricsStale: String(pe.stale) };
    const identity = { id: String(pe.id), host: pe.host.name, processId: String(pe.processId) };
    this.#open('pe', Object.assign(identity, status, collection), pe.readings);
    for (const operator of pe.operators) this.#operator(operator);
    for (const [index, { inputName, readings }] of pe.inputs.entries()) {
      this.#leaf('inputPort', { index: String(index), name: inputName! }, readings.peInput);
    }
    for (const [index, outlet] of pe.outputs.entries()) this.#outlet(outlet, index);
    this.#sink.close();
  }

  #operator({ name, spec, region, channel, inputName, hasOutput, readings }: Operator): void {
    this.#open('operator', { name, logicalName: spec.name }, readings.own);
    if (region) this.#leaf('parallelChannel', { index: String(channel), logicalName: region });
    if (inputName) this.#leaf('inputPort', { index: '0', name: inputName }, readings.input);
    if (hasOutput) this.#leaf('outputPort', { index: '0', name: spec.name, streamName: spec.name }, readings.output);
    this.#sink.close();
  }

  #outlet({ operator, links, readings }: Outlet, index: number): void {
    const { name } = operator.spec;
    this.#open('outputPort', { index: String(index), name, streamName: name }, readings);
    for (const link of links) {
      if (!link.exists) continue;
      const attributes: Record<string, string> = {
        inputPeId: String(link.to.pe.id),
        inputPortIndex: String(link.to.pe.inputs.indexOf(link.to)),
        required: String(link.required),
      };
      if (this.#states) attributes.state = operator.pe.host.controlled ? link.state : 'unknown';
      this.#leaf('connection', attributes, link.readings);
    }
    this.#sink.close();
  }

  #open(name: string, attributes: Attributes, readings?: Readings): void {
    this.#sink.open(name, attributes);
    if (this.#metrics) readings?.emit(this.#sink);
  }

  #leaf(name: string, attributes: Attributes, readings?: Readings): void {
    this.#open(name, attributes, readings);
    this.#sink.close();
  }
}
