import type { Launch, Totals } from '../../../shared/api/review.ts';
import { metricNames } from '../../../shared/model/metrics.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import type { Attributes, EntityId } from '../../../shared/model/snapshot.ts';
import { hasPorts, type MetricRole } from '../../../shared/model/vocabulary.ts';
import { sum } from '../../../shared/text/numbers.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { childrenIn, countersIn, linksFrom } from '../entities/entries.ts';
import { countByLaunch } from '../metrics/counting.ts';
import { paceOf } from '../overview/overview.ts';
import type { Standing } from './histories.ts';

export interface NodeHistory {
  entry: CatalogEntry;
  standings: Standing[];
  launches: Launch[];
}

/** One counter's count in each launch of its node. */
type Counts = (number | null)[];

/** What passed through each launch of a job's nodes, and what entered and left the job as a whole. */
export function totalsOf(
  trace: Trace,
  nodes: NodeHistory[],
  attributesOf: (entity: EntityId) => Attributes | null | undefined,
): { totals: Totals; byLaunch: Map<Launch, Totals> } {
  const { times } = paceOf(trace);
  const ports = (of: CatalogEntry, side: 'input' | 'output') => countersIn(trace, of.entity, side);
  const linksOf = (output: CatalogEntry) => childrenIn(trace, output.entity, 'link');
  const members = new Set<EntityId | null | undefined>(nodes.map(({ entry }) => entry.entity));
  const links = nodes.flatMap(({ entry }) => linksFrom(trace, entry.entity));
  const isFedWithin = (input: CatalogEntry) =>
    links.some(
      ({ entity, link }) =>
        link?.to === input.parent &&
        input.key === (attributesOf(entity)?.[trace.vocabulary.fields.targetInput] ?? input.key),
    );
  const leaves = (output: CatalogEntry) => {
    const receivers = linksOf(output).map(({ link }) => link?.to);
    return receivers.length === 0 || receivers.some((receiver) => !members.has(receiver));
  };

  const job: Record<'in' | 'out' | 'dropped', Counts[]> = { in: [], out: [], dropped: [] };
  const byLaunch = new Map<Launch, Totals>();
  for (const node of nodes) {
    const count = counterOf(trace, node, times);
    const steps = childrenIn(trace, node.entry.entity, 'step');
    const dropped: Counts[] = [];
    for (const worker of steps.length > 0 ? steps : [node.entry]) {
      const [inputs, outputs] = [ports(worker, 'input'), ports(worker, 'output')];
      dropped.push(...count(inputs, 'dropped'));
      if (inputs.length === 0) job.in.push(...count(outputs, 'tuplesOut'));
      if (outputs.length === 0) job.out.push(...count(inputs, 'tuplesIn'));
    }
    const [inputs, outputs] = [ports(node.entry, 'input'), ports(node.entry, 'output')];
    const [taken, sent] = [count(inputs, 'tuplesIn'), count(outputs, 'tuplesOut')];
    if (hasPorts(trace.vocabulary)) {
      job.in.push(...taken.filter((_, index) => !isFedWithin(inputs[index]!)));
      job.out.push(...sent.filter((_, index) => leaves(outputs[index]!)));
    } else {
      if (!links.some(({ link }) => link?.to === node.entry.entity)) job.in.push(...sent);
      if (leaves(node.entry)) job.out.push(...taken);
    }
    job.dropped.push(...dropped);
    node.launches.forEach((launch, index) => {
      byLaunch.set(launch, { in: added(taken, index), out: added(sent, index), dropped: added(dropped, index) });
    });
  }
  return { totals: { in: added(job.in), out: added(job.out), dropped: added(job.dropped) }, byLaunch };
}

function counterOf(trace: Trace, { entry, standings, launches }: NodeHistory, times: Millis[]) {
  const names = metricNames(trace.vocabulary);
  const resets = trace.db
    .prepare<[EntityId], Millis>('SELECT time FROM resets WHERE entity = ?')
    .pluck()
    .all(entry.entity);
  const marks = [...standings.map(({ time }) => time), ...resets].sort((a, b) => a - b);
  const past = { launches, marks, times };
  return (ports: CatalogEntry[], role: MetricRole): Counts[] =>
    ports.map(
      ({ entity }) =>
        names(role)
          .values()
          .map((metric) => countByLaunch(trace, entity, metric, past))
          .find((counts) => counts.some((count) => count !== null)) ?? [],
    );
}

/** Over all launches, unless one is given. */
function added(counters: Counts[], launch?: number): number | null {
  const known = counters
    .flatMap((counts) => (launch === undefined ? counts : (counts[launch] ?? null)))
    .filter((count) => count !== null);
  return known.length === 0 ? null : sum(known, (count) => count);
}
