import { childrenWithRole } from '../../../shared/analysis/signals/catalog.ts';
import { type MetricNames, metricNames } from '../../../shared/model/metrics.ts';
import type { Flow } from '../../../shared/model/scene.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { hasPorts, roleOf } from '../../../shared/model/vocabulary.ts';
import type { EntityState } from '../../../shared/model/world.ts';
import { SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { Rates } from './rates.ts';

type Flows = Record<EntityId, Flow>;
type Meters = { trace: Trace; names: MetricNames; rates: Rates };

export function flowsOf(trace: Trace, states: EntityState[]): Flows {
  const meters = { trace, names: metricNames(trace.vocabulary), rates: new Rates(trace) };
  const workers = states.filter(({ kind }) => ['node', 'step'].includes(roleOf(trace.vocabulary, kind)!));
  return hasPorts(trace.vocabulary) ? flowsAtPorts(meters, workers) : ownFlows(meters, workers);
}

function flowsAtPorts({ trace: { vocabulary }, names, rates }: Meters, workers: EntityState[]): Flows {
  const flows: Flows = {};
  for (const state of workers) {
    const totals: { input?: number | null; output?: number | null } = {};
    for (const port of state.children) {
      const side = roleOf(vocabulary, port.kind);
      if (side !== 'input' && side !== 'output') continue;
      const rate = rates.of(port, names(side === 'input' ? 'tuplesIn' : 'tuplesOut'));
      totals[side] = rate === null || totals[side] === null ? null : (totals[side] ?? 0) + rate;
      for (const link of childrenWithRole(vocabulary, port, 'link')) {
        const passed = rate === null ? undefined : Math.max(0, rate - (rates.of(link, names('filteredOut')) ?? 0));
        flows[link.entity] = { rateIn: passed, rateOut: passed, congestion: link.value(names('congestion')) };
      }
    }
    flows[state.entity] = {
      rateIn: totals.input ?? undefined,
      rateOut: totals.output ?? undefined,
      cost: state.value(names('cost')),
    };
  }
  return flows;
}

/** A link that has no count of its own carries all that one of its ends counts, if it is the only link there. */
function ownFlows({ trace, names, rates }: Meters, workers: EntityState[]): Flows {
  const flows: Flows = {};
  for (const state of workers) {
    const [idle, waiting] = [rates.of(state, names('idleTime')), rates.of(state, names('waitingTime'))];
    const busy = idle === null ? rates.of(state, names('busyTime')) : Math.max(0, SECOND - idle - (waiting ?? 0));
    flows[state.entity] = {
      rateIn: rates.of(state, names('tuplesIn')) ?? undefined,
      rateOut: rates.of(state, names('tuplesOut')) ?? undefined,
      cost: busy === null ? undefined : Math.min(100, Math.round((100 * busy) / SECOND)),
    };
  }
  // What peers take in comes from their clients, and not over their links.
  if (trace.vocabulary.replication) return flows;
  const leaving = workers.map((sender) => childrenWithRole(trace.vocabulary, sender, 'link'));
  const receiverOf = ({ entity }: EntityState) => trace.entry(entity)?.link?.to ?? '';
  const arriving = Map.groupBy(leaving.flat(), receiverOf);
  for (const links of leaving) {
    for (const link of links) {
      const received = arriving.get(receiverOf(link))!.length === 1 ? flows[receiverOf(link)]?.rateIn : undefined;
      const sent = links.length === 1 ? flows[link.parent!]!.rateOut : undefined;
      const rate = rates.of(link, names('tuplesOut')) ?? received ?? sent;
      flows[link.entity] = { rateIn: rate, rateOut: rate };
    }
  }
  return flows;
}
