import { OctagonAlert } from 'lucide-react';
import type { CaptureFailure } from '../../shared/model/recording.ts';

/** The system's own words, and what to do about them. */
export function Failure({ failure: { message, remedy } }: { failure: CaptureFailure }) {
  return (
    <div className="outcome" role="alert" data-level="error">
      <OctagonAlert size={14} className="inked" />
      <div>
        <code>{message}</code>
        {remedy && <p>{remedy}</p>}
      </div>
    </div>
  );
}
