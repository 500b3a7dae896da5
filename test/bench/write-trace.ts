import { buildIndex } from '../../engine/index/writer.ts';
import { captures } from '../../engine/simulator/index.ts';
import { CaptureBuilder } from '../../engine/sources/streams/capture-builder.ts';
import { NewTrace } from '../../engine/store/new-trace.ts';
import { SnapshotWriter } from '../../engine/store/snapshot-writer.ts';
import { EVERY, workload } from './workload.ts';

/** Fills in a copy of the last snapshot, which is several times faster than building one. Null if the shape differs. */
function refill(capture, last) {
  const { entities, series } = last.layout;
  const next = {
    ...last,
    time: capture.time,
    attributes: [...last.attributes],
    values: last.values.slice(),
    changedAt: last.changedAt.slice(),
  };
  let [entity, sample, fits] = [0, 0, true];
  capture.emit({
    open(name, given) {
      if (name === 'metricValue') next.values[sample++] = Number(given.value);
      else if (name === 'metric') {
        fits &&= series[sample]?.name === given.name;
        next.changedAt[sample] = given.lastChangeObserved * 1000;
      } else {
        const known = next.attributes[entity];
        fits &&= entities[entity]?.kind === name && known.id === given.id && known.inputPeId === given.inputPeId;
        if (given.lastMetricCollection) next.values[sample++] = Number(given.lastMetricCollection);
        for (const key in known)
          if (known[key] !== given[key]) next.attributes[entity] = { ...next.attributes[entity], [key]: given[key] };
        entity++;
      }
    },
    text() {},
    close() {},
  });
  return fits && entity === entities.length && sample === series.length ? next : null;
}

/** Writes the workload straight to the store, analysis included. */
export function writeTrace(path, pes, snapshots) {
  const length = (snapshots - 1) * EVERY;
  using trace = new NewTrace(path, { system: 'streams', instance: 'simulated' }, { replace: true });
  const { db } = trace;
  const writer = new SnapshotWriter(db);
  let last = null;
  const all = captures(workload(pes, length), { every: EVERY, until: length }).map((capture) => {
    let snapshot = last && refill(capture, last);
    if (!snapshot) {
      const builder = new CaptureBuilder(last ?? undefined);
      capture.emit(builder);
      snapshot = builder.finish();
    }
    writer.add(snapshot);
    last = snapshot;
    return snapshot;
  });
  buildIndex(db, all);
  writer.flush();
  trace.publish();
}
