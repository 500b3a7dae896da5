import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { kindWithRole } from '../../../shared/model/vocabulary.ts';
import type { TraceIdentity } from '../../store/trace-file.ts';
import { sourceNamed } from './sources.ts';

export function identityOf({ system, snapshot }: { system: string; snapshot: Snapshot }): TraceIdentity {
  return { system, instance: snapshot.layout.entities[0]!.key };
}

/** `the Streams instance "prod"`. */
export function describeIdentity({ system, instance }: TraceIdentity): string {
  const { vocabulary } = sourceNamed(system);
  return `the ${vocabulary.title} ${kindWithRole(vocabulary, 'root').noun} "${instance}"`;
}
