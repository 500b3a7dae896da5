import './timeline.css';
import { Maximize2, ZoomIn, ZoomOut } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { duration } from '../../../shared/text/time.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { useSize, useWheel } from '../../ui/element-hooks.ts';
import { CommandButton } from '../../widgets/buttons.tsx';
import { LogErrors } from '../logs/LogErrors.tsx';
import { useNotes } from '../notes/notes.ts';
import { Axis, Overlay } from './Axis.tsx';
import { Changes } from './Changes.tsx';
import { IncidentBars } from './IncidentBars.tsx';
import { Lanes } from './Lanes.tsx';
import { Marks } from './Marks.tsx';
import { type Scale, scrubbing, TIMELINE_COMMANDS, timelineZoom, useScale } from './scale.ts';
import { Tracks } from './Tracks.tsx';

export function Timeline() {
  const trace = useTrace();
  const { start, end, incidents } = trace.overview;
  const axis = useRef<HTMLDivElement>(null);
  const { width } = useSize(axis);
  const section = useRef<HTMLElement>(null);
  const scale = useScale(width);
  const view = timelineZoom.use();
  const alerts = useSession(({ live }) => live.alerts);
  const { notes } = useNotes();
  useEffect(timelineZoom.followCursor, []);
  useWheel(section, (event) => onWheel(event, axis.current!, scale));

  return (
    <section ref={section} className="timeline panel" aria-label="Timeline">
      <div className="timeline-row timeline-axis small-icons">
        <span>
          <h2>Timeline</h2>
          <span className="muted clip spacer">{duration(view ? view.last - view.first : end - start)}</span>
          {view && <CommandButton command={TIMELINE_COMMANDS.timelineWhole} icon={Maximize2} />}
          <CommandButton command={TIMELINE_COMMANDS.timelineOut} icon={ZoomOut} aria-disabled={!view} />
          <CommandButton command={TIMELINE_COMMANDS.timelineIn} icon={ZoomIn} />
        </span>
        <div ref={axis} {...scrubbing(scale)}>
          <Axis scale={scale} />
        </div>
      </div>
      {incidents.length > 0 && (
        <div className="timeline-row">
          <span className="muted">Incidents</span>
          <IncidentBars scale={scale} />
        </div>
      )}
      <Changes scale={scale} />
      <LogErrors scale={scale} />
      {alerts.length + notes.length > 0 && (
        <div className="timeline-row">
          <span className="muted">
            {alerts.length === 0 ? 'Notes' : notes.length === 0 ? 'Alerts' : 'Alerts and notes'}
          </span>
          <div className="timeline-marks">
            <Marks alerts={alerts} notes={notes} scale={scale} />
          </div>
        </div>
      )}
      <Lanes scale={scale} />
      <Tracks scale={scale} />
      <Overlay scale={scale} />
    </section>
  );
}

/** The wheel zooms, and sideways it pans. Over the lanes and tracks, which may scroll, zooming takes Ctrl. */
function onWheel(event: WheelEvent, axis: HTMLElement, scale: Scale): void {
  const { left, width } = axis.getBoundingClientRect();
  const lanes = (event.target as Element).closest('.timeline-lanes, .timeline-tracks');
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  const scrolls = lanes && lanes.scrollHeight > lanes.clientHeight && !event.ctrlKey && !sideways;
  if (scrolls || event.clientX < left) return;
  event.preventDefault();
  if (sideways) timelineZoom.pan((event.deltaX || event.deltaY) / width);
  else timelineZoom.zoomBy(2 ** (-event.deltaY / 250), scale.invert(event.clientX - left).getTime());
}
