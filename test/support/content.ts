import { Trace } from '../../engine/index/trace.ts';
import { findEvents } from '../../engine/queries/events/events.ts';
import { writeCapture } from '../../engine/sources/streams/export.ts';

/** All that a user can get out of a trace. */
export function contentOf(path) {
  using trace = new Trace(path);
  const documents = trace.reader
    .rows()
    .flatMap(({ time }) => [...trace.reader.worldAt(time).parts.values()].map(writeCapture));
  return { documents, events: [...findEvents(trace, { blips: true })], incidents: trace.incidents() };
}
