import type { Host } from '../model/host.ts';
import type { Link } from '../model/link.ts';
import type { Job, Pe } from '../model/pe.ts';

/** A PE's state as the instance knows it. Neither congestion nor throughput plays a part, nor any incoming link. */
export function peStatus(pe: Pe) {
  const known = pe.host.controlled;
  const links = pe.links.filter((link) => link.exists);
  const down = pe.state === 'stopped' || pe.state === 'stopping';
  const summary = (required: boolean) => {
    if (!known) return 'unknown';
    return down ? 'disconnected' : connectionSummary(links.filter((link) => link.required === required));
  };
  const requiredConnections = summary(true);
  const optionalConnections = summary(false);
  let healthSummary = known && down ? 'unhealthy' : 'partiallyUnhealthy';
  if (pe.state === 'running' && requiredConnections === 'connected') {
    healthSummary = optionalConnections === 'connected' ? 'healthy' : 'partiallyHealthy';
  }
  const state = known ? pe.state : 'unknown';
  return { state, reasonCode: pe.reason, healthSummary, requiredConnections, optionalConnections };
}

function connectionSummary(links: Link[]): string {
  const connected = links.filter((link) => link.state === 'connected').length;
  if (connected === links.length) return 'connected';
  return connected === 0 ? 'disconnected' : 'partiallyConnected';
}

export function jobStatus(job: Job, peHealths: string[]) {
  const worst = ['unhealthy', 'partiallyUnhealthy', 'partiallyHealthy'].find((health) => peHealths.includes(health));
  const someStillUp = worst === 'unhealthy' && peHealths.some((health) => health !== 'unhealthy');
  return { state: job.state, healthSummary: someStillUp ? 'partiallyUnhealthy' : (worst ?? 'healthy') };
}

export function hostStatus(host: Host) {
  const partly = host.services.some((service) => service.failure) ? 'partiallyFailed' : 'running';
  const schedulable = host.controlled ? 'schedulable' : 'failed';
  return {
    state: host.declaredLost ? 'failed' : partly,
    schedulableState: host.runsPes ? schedulable : 'notApplicable',
  };
}

export function instanceState(hosts: Host[]): string {
  if (hosts.every((host) => host.declaredLost)) return 'failed';
  return hosts.every((host) => hostStatus(host).state === 'running') ? 'running' : 'partiallyFailed';
}
