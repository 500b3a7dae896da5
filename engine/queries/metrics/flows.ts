import { childrenWithRole } from '../../../shared/analysis/signals/catalog.ts';
import type { EntityState } from '../../../shared/model/entity-state.ts';
import type { Flow } from '../../../shared/model/flows.ts';
import { type MetricNames, metricNames } from '../../../shared/model/metrics.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { isCollected, type MetricRole, roleOf } from '../../../shared/model/vocabulary.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { entryIn } from '../entities/entries.ts';
import { Rates } from './rates.ts';

/** In milliseconds a second. Where idle time is counted, it is what is left, since the counter of busy time can fall. */
export function busyTimeOf(rates: Rates, names: MetricNames, state: EntityState): number | null {
  const [idle, waiting] = [rates.of(state, names('idleTime')), rates.of(state, names('waitingTime'))];
  return idle === null ? rates.of(state, names('busyTime')) : Math.max(0, SECOND - idle - (waiting ?? 0));
}

/** What passes through the nodes, steps and links among `states`, which has parents first. One with ports counts there, and any other itself. */
export function flowsOf(trace: Trace, states: EntityState[], time: Millis): Map<EntityId, Flow> {
  const { vocabulary } = trace;
  const [names, rates] = [metricNames(vocabulary), new Rates(trace)];
  // With all that is collected with them.
  const stale = new Set<EntityId | null>();
  for (const { entity, kind, parent, attributes } of states)
    if (isCollected(vocabulary, kind) ? attributes[vocabulary.fields.stale] === 'true' : stale.has(parent))
      stale.add(entity);
  const flows = new Map<EntityId, Flow>();
  // Stale gauges repeat older values.
  const gauge = (state: EntityState, role: MetricRole) =>
    stale.has(state.entity) ? undefined : state.value(names(role));
  const busyShare = (state: EntityState) => {
    const busy = busyTimeOf(rates, names, state);
    return busy === null ? undefined : Math.min(100, Math.round((100 * busy) / SECOND));
  };

  const workers = states.filter(({ kind }) => ['node', 'step'].includes(roleOf(vocabulary, kind)!));
  for (const state of workers) {
    const totals: { input?: number | null; output?: number | null } = {};
    for (const port of state.children) {
      const side = roleOf(vocabulary, port.kind);
      if (side !== 'input' && side !== 'output') continue;
      const rate = rates.of(port, names(side === 'input' ? 'tuplesIn' : 'tuplesOut'));
      totals[side] = rate === null || totals[side] === null ? null : (totals[side] ?? 0) + rate;
      for (const link of childrenWithRole(vocabulary, port, 'link')) {
        const passed = rate === null ? undefined : Math.max(0, rate - (rates.of(link, names('filteredOut')) ?? 0));
        flows.set(link.entity, { rateIn: passed, rateOut: passed, congestion: gauge(link, 'congestion') });
      }
    }
    flows.set(state.entity, {
      rateIn: ('input' in totals ? totals.input : rates.of(state, names('tuplesIn'))) ?? undefined,
      rateOut: ('output' in totals ? totals.output : rates.of(state, names('tuplesOut'))) ?? undefined,
      cost: gauge(state, 'cost') ?? busyShare(state),
    });
  }

  // A link without a port or a count of its own carries all that one of its ends counts, if it is the only link there.
  const endsOf = ({ entity }: EntityState) => entryIn(trace, entity, time)?.link;
  const leaving = workers.map((sender) =>
    childrenWithRole(vocabulary, sender, 'link').filter((link) => endsOf(link)?.carries !== 'replicas'),
  );
  const arriving = Map.groupBy(leaving.flat(), (link) => endsOf(link)?.to ?? '');
  for (const links of leaving) {
    for (const link of links) {
      const receiver = endsOf(link)?.to ?? '';
      const received = arriving.get(receiver)!.length === 1 ? flows.get(receiver)?.rateIn : undefined;
      const sent = links.length === 1 ? flows.get(link.parent!)!.rateOut : undefined;
      const rate = rates.of(link, names('tuplesOut')) ?? received ?? sent;
      flows.set(link.entity, { rateIn: rate, rateOut: rate, congestion: gauge(link, 'congestion') });
    }
  }
  return flows;
}
