import './records.css';
import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { BatchInfo } from '../../../shared/api/records.ts';
import { Lineage } from '../../../shared/records/lineage.ts';
import { BATCH_TYPES } from '../../../shared/records/words.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { apiQuery } from '../../api/queries.ts';
import { useTraceQuery } from '../../session/queries.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { IconButton, Select } from '../../ui/inputs.tsx';
import { Pending } from '../../ui/sections.tsx';
import { dockPanel } from '../../widgets/panels.ts';
import { controlsFor } from '../live/ControlButtons.tsx';
import { Fields } from './Fields.tsx';
import { PathBar } from './PathBar.tsx';
import { RecordList } from './RecordList.tsx';
import { hasRecords, recordsView } from './store.ts';

export const RECORDS_PANEL = dockPanel({
  id: 'records',
  title: 'Records',
  keys: ['D'],
  View: RecordsPanel,
  when: hasRecords,
});

/** The records of one captured batch, and one of them on its way from node to node. */
function RecordsPanel() {
  const chosen = recordsView.use((state) => state.chosen);
  const { data: batches, error } = useTraceQuery('batches', {});
  if (!batches) return <Pending error={error} />;
  const batch =
    batches.find(({ id }) => id === chosen) ?? batches.findLast(({ type }) => type !== 'errors') ?? batches[0];
  return batch ? <Batch key={batch.id} batch={batch} all={batches} /> : <NoRecords />;
}

function Batch({ batch, all }: { batch: BatchInfo; all: BatchInfo[] }) {
  const trace = useTrace();
  const { data: stops, error } = useQuery({
    ...apiQuery('stops', { trace: trace.path, batch: batch.id }),
    // A batch never changes, so the list holds still when a recording has it fetched again.
    structuralSharing: true,
  });
  const lineage = useMemo(() => stops && new Lineage(stops), [stops]);
  const cursor = recordsView.use((state) => (state.cursor?.batch.id === batch.id ? state.cursor : null));
  const manyGroups = all.some(({ entity }) => entity !== batch.entity);
  return (
    <div className="records">
      <div className="records-bar bar">
        <Select
          label="Batch"
          value={batch.id}
          onChange={(value) => recordsView.set({ chosen: Number(value), cursor: null, baseline: null })}
        >
          {all.map(({ id, time, name, title, type, records }) => (
            <option key={id} value={id}>
              {clockTime(time)} {manyGroups && `${name}: `}
              {title} ({counted(records, 'record')}
              {type !== 'whole' && `, ${BATCH_TYPES[type]}`})
            </option>
          ))}
        </Select>
        <CaptureButtons brief />
      </div>
      {lineage ? <RecordList batch={batch} lineage={lineage} current={cursor?.stop} /> : <Pending error={error} />}
      <div className="records-bar bar">{cursor && <PathBar cursor={cursor} />}</div>
      {cursor ? (
        <Fields cursor={cursor} />
      ) : (
        <p className="empty">
          Choose a record. The left and right arrows then take it from {trace.noun('node')} to {trace.noun('node')}.
        </p>
      )}
    </div>
  );
}

function NoRecords() {
  const trace = useTrace();
  return (
    <div className="no-records">
      <p className="empty">
        This trace holds no {trace.vocabulary.items}. Import a {trace.noun('recordSet')}, or attach with control allowed
        to capture and download one.
      </p>
      <CaptureButtons />
    </div>
  );
}

/** The actions that bring records: for the selected group or the only one, and for the latest recordSet that it keeps. */
function CaptureButtons({ brief = false }) {
  const state = useSession((all) => all);
  const { trace, selection, scene } = state;
  const groups = trace.withRole('group');
  const group = groups.length === 1 ? groups[0] : trace.enclosing(selection, 'group');
  const recordSet = group && trace.children(group.entity, 'recordSet').findLast(({ entity }) => scene[entity]);
  return [group, recordSet]
    .flatMap((entry) => controlsFor(state, entry?.entity ?? null))
    .filter(({ fetches }) => fetches)
    .map(({ title, icon: Icon, run }) =>
      brief ? (
        <IconButton key={title} icon={Icon} label={title} onClick={run} />
      ) : (
        <button key={title} type="button" className="button small" onClick={run}>
          <Icon size={13} /> {title}
        </button>
      ),
    );
}
