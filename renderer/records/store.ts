import { create } from 'zustand';
import type { BatchInfo, Stop } from '../../shared/api/records.ts';
import type { Lineage } from '../../shared/records/lineage.ts';
import { remark, useApp } from '../state/app.ts';
import { moveCamera, useDebugger } from '../state/debugger.ts';
import { type Direction, goToTime } from '../state/navigation.ts';
import { usePanels } from '../state/panels.ts';
import { select } from '../state/questions.ts';

/** Records have no time, so they have a cursor of their own. */
export interface RecordCursor {
  batch: BatchInfo;
  lineage: Lineage;
  /** The way that stepping takes. */
  path: Stop[];
  stop: Stop;
}

interface RecordsState {
  /** The batch that is listed. Null leaves the choice to the panel. */
  chosen: number | null;
  cursor: RecordCursor | null;
  /** The stop that fields are compared with. Null is the one before. */
  baseline: Stop | null;
  onlyChanges: boolean;
}

export const useRecords = create<RecordsState>(() => ({
  chosen: null,
  cursor: null,
  baseline: null,
  onlyChanges: false,
}));

useApp.subscribe((app, earlier) => {
  if (app.screen !== earlier.screen) useRecords.setState(useRecords.getInitialState());
});

export function showRecord(batch: BatchInfo, lineage: Lineage, stop: Stop): void {
  const { cursor, baseline } = useRecords.getState();
  const isSameBatch = cursor?.batch.id === batch.id;
  const taken = new Set(isSameBatch ? cursor.path.map(({ number }) => number) : []);
  const path = lineage.pathThrough(stop, ({ number }) => taken.has(number));
  // A range keeps its first stage when another record is chosen.
  const kept = (isSameBatch && path.find(({ entity }) => entity === baseline?.entity)) || null;
  useRecords.setState({ chosen: batch.id, cursor: { batch, lineage, path, stop }, baseline: kept });
  if (useDebugger.getState().cursor.time !== batch.time) goToTime(batch.time);
  select(stop.entity);
  moveCamera({ to: 'entity', entity: stop.entity });
}

export function stepRecord(direction: Direction): void {
  const { cursor } = useRecords.getState();
  const next = cursor?.path[cursor.path.indexOf(cursor.stop) + direction];
  if (!cursor) remark('Choose a record first.');
  else if (next) showRecord(cursor.batch, cursor.lineage, next);
  else remark(direction > 0 ? 'The record goes no further.' : 'This is where the record is first seen.');
}

/** The record that the graph and the questions are about: while its panel shows, and the user stays with it. */
export function useShownRecord(): RecordCursor | null {
  const cursor = useRecords((state) => state.cursor);
  const isOpen = usePanels(({ dock }) => dock === 'records');
  const isSelected = useDebugger(
    (state) => state.selection === cursor?.stop.entity && state.cursor.time === cursor.batch.time,
  );
  return isOpen && isSelected ? cursor : null;
}
