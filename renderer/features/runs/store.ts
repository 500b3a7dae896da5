import { slice } from '../../session/session.ts';

export const runsView = slice('runs', () => ({ openRuns: new Set() as ReadonlySet<string> }));
