import { spawnSync } from 'node:child_process';

const DROP = ['setpriv', '--bounding-set=-dac_override'];
const isRoot = process.getuid?.() === 0;
const canDrop = isRoot && spawnSync(DROP[0], [DROP[1], 'true']).status === 0;

/** Root may write to anything, unless it gives that right up. */
export const canBeRefused = !isRoot || canDrop;

/** The program and arguments that run Node bound by the modes of files. */
export function unprivilegedNode(...words) {
  const [program, ...rest] = [...(canDrop ? DROP : []), process.execPath, ...words];
  return [program, rest];
}
