import { OctagonAlert } from 'lucide-react';

/** The system's own words, and what to do about them. */
export function Failure({ message, remedy }: { message: string; remedy?: string | null }) {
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
