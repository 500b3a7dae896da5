import { UserError } from '../../../shared/text/errors.ts';
import { flink } from '../flink/source.ts';
import { kafka } from '../kafka/source.ts';
import type { Source } from '../source.ts';
import { streams } from '../streams/source.ts';
import { streamsets } from '../streamsets/source.ts';

/** A file or a URL goes to the first that recognises it. Captures may lie deep in a log, so the first gets all other files. */
export const SOURCES: readonly Source[] = [streams, flink, streamsets, kafka];

export function sourceNamed(system: string): Source {
  const source = SOURCES.find(({ vocabulary }) => vocabulary.system === system);
  if (!source) throw new UserError(`This trace records "${system}", which needs a newer Headwater.`);
  return source;
}
