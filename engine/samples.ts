import { readFileSync } from 'node:fs';
import type { Home } from '../shared/api/api.ts';
import { inPackage } from './paths.ts';

type Sample = Home['samples'][number];

export function listSamples(): Sample[] {
  const listed: (Omit<Sample, 'path'> & { file: string })[] = JSON.parse(
    readFileSync(inPackage('traces', 'samples.json'), 'utf8'),
  );
  return listed.map(({ file, ...sample }) => ({ ...sample, path: inPackage('traces', file) }));
}
