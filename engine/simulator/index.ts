export { type Capture, captures, type Schedule } from './capture/captures.ts';
export { type CaptureOptions, Simulation } from './capture/simulation.ts';
export {
  type Case,
  type CaseOptions,
  FAULTS,
  type FaultName,
  HARMLESS,
  type HarmlessName,
  randomCase,
} from './cases/random-case.ts';
export { randomScenario } from './cases/topology.ts';
export type { Truth } from './cases/truth.ts';
export type { Disturbance } from './model/disturbances.ts';
export { type Scenario, type ScenarioOptions, scenario } from './model/scenario.ts';
