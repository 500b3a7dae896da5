import { UNREAD } from '../../model/counters.ts';
import type { EntityState } from '../../model/entity-state.ts';
import { isLagMetric, type ReportedLag, reportedLag } from '../../model/lag.ts';
import type { MetricNames } from '../../model/metrics.ts';
import { changedAtIn, type Layout, type SeriesInfo, type Snapshot } from '../../model/snapshot.ts';
import type { MetricRole, Vocabulary } from '../../model/vocabulary.ts';
import { countersOf } from './catalog.ts';
import { isSource, type Node } from './graph.ts';
import type { Reading } from './meter.ts';

/** The series whose values add up to one reading. Most are one, which then takes no list. */
export interface Probe {
  name: string;
  /** -1 if there is none, or if any entity lacks the metric. */
  first: number;
  others: number[] | undefined;
}

const NO_PROBE: Probe = { name: '', first: -1, others: undefined };

/** Where all that the analysis reads of one node lies in a layout. Looking it up by name each time costs far more. */
export interface Probes {
  layout: Layout | undefined;
  clock: Probe;
  intake: Probe;
  dropped: Probe;
  /** Undefined if it has no inputs. */
  finalIn: Probe | undefined;
  memory: Probe;
  cpu: Probe;
  mayReportLag: boolean;
  /** Of the application's own, in itself or a source. */
  mayHaveCustom: boolean;
  steps: {
    intake: Probe;
    output: Probe;
    finalOut: Probe;
    cost: Probe;
    waiting: Probe;
    idle: Probe;
    queues: { queued: Probe; capacity: Probe }[];
  }[];
  links: { offered: Probe; filteredOut: Probe; breaks: Probe; congestion: Probe }[];
}

export function probesOf(vocabulary: Vocabulary, names: MetricNames, node: Node): Probes {
  const { layout } = node.state.measured!;
  // What this capture did not read has its metrics in an older one, where they lie elsewhere.
  const find = (states: EntityState[], role: MetricRole) =>
    states.map((state) => (state.measured?.layout === layout ? state.seriesIndex(names(role)) : -1));
  const probe = (states: EntityState[], role: MetricRole) => probeOf(layout, find(states, role));
  const isCustom = ({ details }: SeriesInfo) => details?.[vocabulary.customDetail] === 'true';
  const inputsOf = ({ state }: { state: EntityState }) => countersOf(vocabulary, state, 'input');
  const outputsOf = ({ state }: { state: EntityState }) => countersOf(vocabulary, state, 'output');
  // Beside a source, a step that only looks like a head, by the name of its port, would count the same items again.
  const heads = node.hasSource ? [] : node.steps.filter(({ isHead }) => isHead);
  const inputs = inputsOf(node).length > 0 ? inputsOf(node) : heads.flatMap(inputsOf);
  // A node without inputs, and without a step that is a source, is one itself.
  const sources = node.hasSource || inputs.length > 0 ? node.steps.filter(isSource) : [node];
  return {
    layout,
    clock: probeOf(layout, [node.state.seriesIndex([vocabulary.fields.collected])]),
    intake: probeOf(layout, [...find(inputs, 'tuplesIn'), ...find(sources.flatMap(outputsOf), 'tuplesOut')]),
    dropped: probeOf(
      layout,
      find(node.steps.flatMap(inputsOf), 'dropped').filter((index) => index >= 0),
    ),
    finalIn: inputs.length > 0 ? probe(inputs, 'finalIn') : undefined,
    memory: probe([node.state], 'memory'),
    cpu: probe([node.state], 'cpuTime'),
    mayHaveCustom: [node, ...node.steps.filter(isSource)].some(({ state }) => state.hasSeries(isCustom)),
    mayReportLag: [node, ...node.steps].some(({ state }) =>
      state.hasSeries(({ name }) => isLagMetric(vocabulary, name)),
    ),
    steps: node.steps.map((step) => ({
      intake: probe(inputsOf(step), 'tuplesIn'),
      output: probe(outputsOf(step), 'tuplesOut'),
      finalOut: probe(outputsOf(step), 'finalOut'),
      cost: probe([step.state], 'cost'),
      waiting: probe([step.state], 'waitingTime'),
      idle: probe([step.state], 'idleTime'),
      queues: inputsOf(step).map((input) => ({
        queued: probe([input], 'queued'),
        capacity: probe([input], 'queueCapacity'),
      })),
    })),
    links: node.outbound.map(({ output, state }) => ({
      offered: probe([state.seriesIndex(names('tuplesOut')) < 0 ? output : state], 'tuplesOut'),
      filteredOut: probe([state], 'filteredOut'),
      breaks: probe([output], 'breaks'),
      congestion: probe([state], 'congestion'),
    })),
  };
}

function probeOf({ series }: Layout, indexes: number[]): Probe {
  if (indexes.length === 0 || indexes.includes(-1)) return NO_PROBE;
  const first = indexes[0]!;
  return { name: series[first]!.name, first, others: indexes.length > 1 ? indexes.slice(1) : undefined };
}

/** NaN unless every part is there. */
export function valueAt({ values }: Snapshot, { first, others }: Probe): number {
  if (first < 0 || values[first] === UNREAD) return Number.NaN;
  let total = values[first]!;
  if (others) for (const index of others) total += values[index] === UNREAD ? Number.NaN : values[index]!;
  return total;
}

const glance: Reading = { name: '', value: Number.NaN, changedAt: Number.NaN };

/** A reading that holds only until the next is taken. */
export function glanceAt(snapshot: Snapshot, probe: Probe): Reading | undefined {
  glance.value = valueAt(snapshot, probe);
  if (Number.isNaN(glance.value)) return undefined;
  glance.name = probe.name;
  glance.changedAt = changedAtIn(snapshot, probe.first);
  if (probe.others)
    for (const index of probe.others) glance.changedAt = Math.max(glance.changedAt, changedAtIn(snapshot, index));
  return glance;
}

/** One to keep. It is the one `before` if nothing has changed. */
export function readingAt(snapshot: Snapshot, probe: Probe, before?: Reading): Reading | undefined {
  if (!glanceAt(snapshot, probe)) return undefined;
  const { name, value, changedAt } = glance;
  const isSame = before?.value === value && before.name === name && Object.is(before.changedAt, changedAt);
  return isSame ? before : { name, value, changedAt };
}

export function allAboveZero({ values }: Snapshot, { first, others }: Probe): boolean {
  return first >= 0 && values[first]! > 0 && (!others || others.every((index) => values[index]! > 0));
}

/** Of a node that has just been measured. */
export function lagReportedBy(vocabulary: Vocabulary, node: Node): ReportedLag | undefined {
  return node.probes!.mayReportLag ? reportedLag(vocabulary, node.state) : undefined;
}
