import { hash } from 'node:crypto';
import { contentOf } from '../../engine/import/duplicates.ts';
import { findEvents } from '../../engine/queries/events/events.ts';
import { readAlerts, readFailedCaptures } from '../../engine/store/annotations.ts';
import { readNotes } from '../../engine/store/notes.ts';
import { contentIn, readRecords } from '../../engine/store/records.ts';
import { isoTime } from '../../shared/text/time.ts';

const digestOf = (text) => hash('sha256', text).slice(0, 16);

/** All that a trace holds and that cannot be worked out again. */
export function truthOf({ db, reader }) {
  const batches = db.prepare('SELECT id, time, entity, title, type FROM batches').all();
  return {
    snapshots: reader
      .rows()
      .sort((a, b) => a.time - b.time || a.id - b.id)
      .map((row) => {
        const snapshot = reader.snapshot(row);
        return `${snapshot.time} ${snapshot.statedTime ?? '-'} ${row.scope} ${digestOf(contentOf(snapshot))}`;
      }),
    notes: readNotes(db),
    alerts: readAlerts(db),
    failedCaptures: readFailedCaptures(db),
    batches: batches.map((batch) => ({
      ...batch,
      records: readRecords(db, batch.id).map(
        (row) => `${row.stage} ${row.lane} ${row.identity} ${row.parent} ${digestOf(JSON.stringify(contentIn(row)))}`,
      ),
    })),
  };
}

/** Its incidents and events, a line for each. */
export function analysisOf(trace) {
  const incidents = trace
    .incidents()
    .map(({ start, end, severity, root }) => [isoTime(start), end && isoTime(end), severity, root.kind, root.summary]);
  const events = findEvents(trace, {}).map(({ time, entity, summary }) => [isoTime(time), entity, summary]);
  return `${[...incidents, [], ...events].map((cells) => cells.join('  ')).join('\n')}\n`;
}
