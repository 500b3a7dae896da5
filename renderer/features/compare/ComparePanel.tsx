import './compare.css';
import { Crosshair, Pin } from 'lucide-react';
import type { Overview } from '../../../shared/api/api.ts';
import { counted, plural } from '../../../shared/text/numbers.ts';
import { indexAtOrBefore, type Millis, SECOND } from '../../../shared/text/time.ts';
import { useApi } from '../../api/queries.ts';
import { sessionState, useSession, useTrace } from '../../session/session.ts';
import { exact } from '../../ui/format.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { useSettled } from '../../ui/useSettled.ts';
import { dockPanel } from '../../widgets/panels.ts';
import { TimeField } from '../../widgets/TimeField.tsx';
import { BaselinePicker, comparing } from './BaselinePicker.tsx';
import { Differences } from './Differences.tsx';

/** Trouble begins a little before the snapshot that shows it. */
const CALM_BEFORE = 30 * SECOND;

export const COMPARE_PANEL = dockPanel({ id: 'compare', title: 'Compare', keys: ['6'], View: ComparePanel });

/** What differs between an earlier moment, or another run, and the cursor. */
function ComparePanel() {
  const trace = useTrace();
  const { overview, path } = trace;
  const chosen = comparing.use();
  const { baseline } = chosen;
  const cursor = useSettled(useSession((state) => state.cursor.time));
  const to = chosen.to ?? cursor;
  const from = chosen.from ?? baseline?.end ?? calmBefore(overview, to);
  const { data, error, isPlaceholderData } = useApi('compare', {
    before: { trace: baseline?.path ?? path, time: from },
    after: { trace: path, time: to },
  });
  const uncaptured = data?.notCompared.map((kind) => `; ${plural(trace.nounOfKind(kind))} not compared`).join('');
  return (
    <>
      <div className="compare-bar bar">
        <BaselinePicker />
        <span className="muted">at</span>
        <TimeField
          label="Compare from"
          time={from}
          within={baseline ?? overview}
          onChange={(time) => comparing.set({ from: time })}
        />
        {!baseline && (
          <IconButton
            icon={Crosshair}
            label="Compare from the cursor"
            onClick={() => comparing.set({ from: sessionState().cursor.time })}
          />
        )}
        <span className="muted">
          → {baseline && 'this trace at '}
          {chosen.to === null && (baseline ? 'the cursor' : 'cursor')}
        </span>
        <TimeField label="Compare to" time={to} within={overview} onChange={(time) => comparing.set({ to: time })} />
        <IconButton
          icon={Pin}
          label="Keep this time while the cursor moves"
          aria-pressed={chosen.to !== null}
          onClick={() => comparing.set({ to: chosen.to === null ? to : null })}
        />
        <span className="muted clip spacer" role="status">
          {data && `${counted(data.differences.length, 'difference')}, ${exact(data.alike)} alike${uncaptured}`}
        </span>
      </div>
      {error || !data ? (
        <p className="empty">{error?.message ?? 'Comparing…'}</p>
      ) : data.differences.length === 0 ? (
        <p className="empty">Nothing differs beyond noise. Move the cursor, or choose another time or trace.</p>
      ) : (
        <div className="panel spacer" aria-busy={isPlaceholderData}>
          <Differences comparison={data} />
        </div>
      )}
    </>
  );
}

/** Shortly before the incidents that are under way, or else the start. */
function calmBefore({ incidents, times, start }: Overview, time: Millis): Millis {
  const first = incidents.find((incident) => incident.start <= time && (incident.end === null || time < incident.end));
  return first ? (times[indexAtOrBefore(times, first.start - CALM_BEFORE)] ?? start) : start;
}
