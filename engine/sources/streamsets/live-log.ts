import * as z from 'zod';
import type { Rest } from './rest.ts';
import type { Scrub } from './secrets.ts';

/** The fields of the collector's log layout. The first may hold only the end of a stack. */
const LINES = z.array(z.record(z.string(), z.string().nullable()));
const TAGS = { user: 's-user', pipeline: 's-entity', thread: 'thread', stage: 's-stage' };

/** The collector gives about the last 50 entries of a pipeline, already taken apart. These are the lines that they were. */
export async function logOf(rest: Rest, pipeline: string, scrub: Scrub, signal: AbortSignal): Promise<string> {
  const lines = await rest.json(`/system/logs?endingOffset=-1&pipeline=${encodeURIComponent(pipeline)}`, LINES, signal);
  return lines
    .filter(({ timestamp }) => timestamp)
    .map(({ timestamp, severity, category, message, exception, ...fields }) => {
      const tagged = Object.entries(TAGS).map(([tag, field]) => `[${tag}:${fields[field] ?? ''}]`);
      const text = scrub(`${message ?? ''}${exception ? `\n${exception}` : ''}`);
      return `${timestamp} ${tagged.join(' ')} ${severity} ${category} - ${text}`;
    })
    .join('\n');
}
