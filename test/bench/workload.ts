import { randomScenario, Simulation } from '../../engine/simulator/index.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { MINUTE } from '../../shared/text/time.ts';

export const EVERY = 10_000;

/**
 * An instance of about `pes` PEs with noisy rates. A fault begins every `faultEvery` and lasts three minutes, and a
 * spare job comes and goes under new ids every eight.
 */
export function workload(pes: number, length: number, faultEvery = 10 * MINUTE) {
  const played = randomScenario(7, { pes, spareJobs: ['later'] });
  const random = new Random(7);
  const operators = new Simulation(played).instance.operators.filter(
    ({ inbound, pe }) => inbound.length > 0 && !pe.job.spec.later,
  );
  for (let at = 5 * MINUTE; at < length; at += faultEvery) {
    const { path } = random.pick(operators);
    const fault = random.pick([
      { kind: 'stop', pe: path },
      { kind: 'slow', operator: path },
      { kind: 'hang', operator: path },
    ]);
    played.disturbances.push({ ...fault, at, for: 3 * MINUTE });
  }
  played.disturbances.push({
    kind: 'submit',
    job: played.jobs.at(-1).name,
    at: 2 * MINUTE,
    for: 5 * MINUTE,
    every: 8 * MINUTE,
  });
  return played;
}
