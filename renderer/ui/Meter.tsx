/** A bar beside a figure. `share` is from 0 to 1. */
export function Meter({ share }: { share: number }) {
  return (
    <span className="share-meter">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}
