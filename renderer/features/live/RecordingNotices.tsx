import { OctagonAlert, X } from 'lucide-react';
import { useState } from 'react';
import { cutOffNotice } from '../../../shared/api/live.ts';
import { counted, formatCount } from '../../../shared/text/numbers.ts';
import { useSession } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { TextList } from '../../ui/sections.tsx';
import { LEVEL_ICONS } from '../../ui/signs.tsx';

/** These say where the screen is not what the system did, and what to do about it. */
export function CaptureFailureNotice() {
  const recording = useSession(({ live }) => live.recording);
  const ending = useSession(({ live }) => live.attached?.failure);
  const cutOff = useSession(({ live }) => live.cutOff);
  const end = useSession(({ trace }) => trace.overview.end);
  const failure = recording ? recording.failure : ending;
  if (!failure && !cutOff) return null;
  const last = clockTime(recording?.failure?.since ?? end);
  return (
    <div className="notice bar recording-notice" role="alert" data-level="error">
      <OctagonAlert size={14} className="inked" />
      <strong>
        {recording
          ? `Captures are failing. The last is of ${last}.`
          : `The recording ${failure ? 'ended' : 'is cut off'}.`}
      </strong>
      <p>
        {failure ? (
          <>
            <code>{failure.message}</code> {failure.remedy}
          </>
        ) : (
          cutOffNotice(last)
        )}
      </p>
    </div>
  );
}

/** Once dismissed, they come back with the next. */
export function Warnings() {
  const ofRules = useSession(({ live }) => live.recording?.ruleWarnings);
  const stored = useSession(({ live }) => live.warnings);
  const told = useSession(({ report }) => report?.remarks);
  const [dismissed, dismiss] = useState('');
  const lines = [
    ...(ofRules ?? []),
    ...stored
      .filter(({ message }) => !told?.includes(message))
      .toReversed()
      .map(
        ({ time, message, count }) =>
          `${clockTime(time)} ${message}${count > 1 ? ` (${formatCount(count)} times)` : ''}`,
      ),
  ];
  if (lines.length === 0 || lines.join() === dismissed) return null;
  return (
    <section className="notice bar recording-notice" aria-label="Warnings" data-level="warning">
      <LEVEL_ICONS.warning size={14} className="inked" />
      <strong>{counted(lines.length, 'warning')}</strong>
      {/* It scrolls, so the keyboard must reach it. */}
      <TextList className="spacer" aria-live="polite" tabIndex={0} items={lines} />
      <IconButton icon={X} label="Dismiss the warnings" onClick={() => dismiss(lines.join())} />
    </section>
  );
}
