import { SECOND } from '../../../shared/text/time.ts';
import type { Disturbance } from '../model/disturbances.ts';
import { choose, fedOperators, type Site, sources } from './site.ts';

function lasting({ random }: Site, shortest: number, longest: number): number {
  return SECOND * random.integer(shortest, longest);
}

/** What happens in a healthy instance, and can be mistaken for a fault. */
export const HARMLESS_DISTURBANCES = {
  submit: ({ spareJob, start }) => [{ kind: 'submit', job: spareJob!.spec.name, at: start }],
  cancel: ({ spareJob, start }) => [{ kind: 'cancel', job: spareJob!.spec.name, at: start }],
  'finishing-source': (site) => [{ kind: 'finish', operator: choose(site, sources(site)).path, at: site.start }],
  'batch-source'(site) {
    const pause = lasting(site, 8, 25);
    const rhythm = { at: lasting(site, 0, 10), for: pause, every: 1.3 * pause + lasting(site, 8, 20) };
    return [{ kind: 'silence', operator: choose(site, sources(site)).path, ...rhythm }];
  },
  'brief-pauses'(site) {
    const rhythm = { at: lasting(site, 5, 40), for: lasting(site, 2, 7), every: lasting(site, 40, 90) };
    return [{ kind: 'hang', operator: choose(site, fedOperators(site)).path, ...rhythm }];
  },
  'mild-congestion'(site) {
    const unqueued = fedOperators(site).filter(({ thread }) => !thread.head.queue);
    return [{ kind: 'slow', operator: choose(site, unqueued).path, to: site.random.between(1.25, 1.4) }];
  },
  'catch-up'(site) {
    const brokered = sources(site).filter(({ spec }) => !spec.live);
    return [{ kind: 'hang', operator: choose(site, brokered).path, at: site.start, for: lasting(site, 8, 14) }];
  },
  /** A property of the topology, so there is nothing to inject. */
  'consistent-region': () => [],
} satisfies Record<string, (site: Site) => Disturbance[]>;
