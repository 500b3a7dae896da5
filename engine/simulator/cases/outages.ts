import type { CauseKind } from '../../../shared/model/incidents.ts';
import { childId } from '../../../shared/model/snapshot.ts';
import { SECOND } from '../../../shared/text/time.ts';
import type { Disturbance, Timing } from '../model/disturbances.ts';
import type { Link } from '../model/link.ts';
import type { Pe } from '../model/pe.ts';
import { choose, type Injection, nameOf, type Site, sharedHosts } from './site.ts';

function ofPe(site: Site, kind: CauseKind, disturb: (pe: string) => Disturbance): Injection {
  const connected = site.pes.filter((pe) => pe.prerequisites.length > 0);
  const pe = choose(site, connected);
  return { kind, disturbances: [disturb(nameOf(pe))], roots: [pe], culprits: [pe], askAbout: pe };
}

function endsOf(link: Link): Pe[] {
  return [link.from.pe, link.to.pe];
}

function ofLink(site: Site, kind: CauseKind, links: Link[], timing: Timing): Injection {
  const link = choose(site, links);
  const cut: Disturbance = { kind: 'cut', from: link.from.path, to: link.to.path, ...timing };
  return { kind, disturbances: [cut], roots: [link], culprits: [], witnesses: endsOf(link), askAbout: link.from.pe };
}

function linkCut(site: Site, required: boolean): Injection {
  const links = site.links.filter((link) => link.required === required);
  return ofLink(site, 'link-broken', links, site.span);
}

/** Each time down for a third of the period, and for at most `longest`. */
function recurring({ start, end }: Site, times: number, longest: number): Timing {
  const every = (end - start) / times;
  return { at: start, every, for: Math.min(longest, every / 3), until: end };
}

/** Faults that take something down: a process, a link, a host, a service or a job. */
export const OUTAGES = {
  crash: (site) => ofPe(site, 'crash', (pe) => ({ kind: 'crash', pe, at: site.start })),
  'crash-restarted': (site) =>
    ofPe(site, 'crash', (pe) => ({ kind: 'crash', pe, at: site.start, for: site.end - site.start })),
  failure: (site) => ofPe(site, 'failure', (pe) => ({ kind: 'crash', reason: 'failure', pe, ...site.span })),
  'user-stop': (site) => ofPe(site, 'user-stop', (pe) => ({ kind: 'stop', pe, ...site.span })),
  'unexplained-stop': (site) => ofPe(site, 'stopped', (pe) => ({ kind: 'stop', reason: 'none', pe, ...site.span })),

  restart(site) {
    const gaps = site.captures.slice(1).map((end, index) => ({ start: site.captures[index]!, end }));
    const wideEnough = gaps.filter(({ start, end }) => start >= site.start && end - start >= 3 * SECOND);
    const gap = choose(site, wideEnough.slice(0, 1));
    const downtime = Math.min(8 * SECOND, gap.end - gap.start - 2 * SECOND);
    const at = gap.start + SECOND * site.random.integer(0, (gap.end - gap.start - downtime) / SECOND - 2);
    const injection = ofPe(site, 'restart', (pe) => ({ kind: 'crash', pe, at, for: downtime }));
    return { ...injection, times: { start: at, end: at + downtime, askAt: gap.end } };
  },

  'crash-loop': (site) => ofPe(site, 'crash-loop', (pe) => ({ kind: 'crash', pe, ...recurring(site, 7, 6 * SECOND) })),
  'restarts-used-up': (site) =>
    ofPe(site, 'crash-loop', (pe) => ({ kind: 'crash', pe, ...recurring(site, 13, 6 * SECOND) })),
  'memory-crash'(site) {
    const diesAfter = Math.min(site.start, site.end - site.start);
    // The last step of growth is the fatal one.
    const at = site.start - diesAfter + SECOND;
    return ofPe(site, 'crash', (pe) => ({ kind: 'leak', pe, diesAfter, ...site.span, at }));
  },

  'link-cut': (site) => linkCut(site, true),
  'optional-link-cut': (site) => linkCut(site, false),
  'link-never-connected'(site) {
    const job = site.spareJob!;
    const links = job.pes.flatMap((pe) => pe.links).filter((link) => link.required);
    const setting: Disturbance[] = [{ kind: 'submit', job: job.spec.name, at: site.start }];
    return { ...ofLink(site, 'link-never-connected', links, site.span), setting };
  },
  'link-flapping'(site) {
    // Breaks are counted by port, so only a port's one link can be blamed without being caught in the act.
    const links = site.links.filter((link) => link.outlet.links.length === 1);
    return ofLink(site, 'link-flapping', links, recurring(site, 7, 10 * SECOND));
  },
  network(site) {
    const hostsOf = (link: Link) => endsOf(link).map((pe) => pe.host);
    const alongside = (link: Link) => site.links.filter((other) => new Set([link, other].flatMap(hostsOf)).size === 2);
    const crossing = (link: Link) => link.from.pe.host !== link.to.pe.host;
    const bundles = site.links.filter(crossing).map((link) => alongside(link).filter(crossing));
    const several = bundles.filter((bundle) => bundle.length > 1);
    const links = choose(site, several);
    const [one, other] = hostsOf(links[0]!);
    const partition: Disturbance = { kind: 'partition', hosts: [one!.name, other!.name], ...site.span };
    const witnesses = links.flatMap(endsOf);
    return { kind: 'network', disturbances: [partition], roots: [...links, one!, other!], culprits: [], witnesses };
  },

  'host-lost'(site) {
    const host = choose(site, sharedHosts(site));
    const loss: Disturbance = { kind: 'host-loss', host: host.name, at: site.start, relocateAfter: site.span.for };
    const witnesses = site.pes.filter((pe) => pe.host === host);
    return { kind: 'host-lost', disturbances: [loss], roots: [host], culprits: [], witnesses };
  },
  'service-failed'(site) {
    const host = site.hosts.find((candidate) => !candidate.runsPes)!;
    const service = choose(site, ['sam', 'sch', 'srm', 'view'] as const);
    const reason = choose(site, ['client_call_failure', 'LDAP_failure', 'ZooKeeper_failure'] as const);
    return {
      kind: 'service-failed',
      disturbances: [{ kind: 'service-failure', host: host.name, service, reason, ...site.span }],
      roots: [{ entity: childId(host.entity, 'service', service) }],
      culprits: [],
      askAbout: host,
    };
  },

  'job-cancelled'(site) {
    const imports = site.links.filter((link) => !link.required);
    const { job } = choose(site, imports).from.pe;
    const cancel: Disturbance = { kind: 'cancel', job: job.spec.name, at: site.start };
    return { kind: 'job-cancelled', disturbances: [cancel], roots: [job], culprits: job.pes };
  },
} satisfies Record<string, (site: Site) => Injection>;
