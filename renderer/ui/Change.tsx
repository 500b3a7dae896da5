/** Longer text, such as a message, is harder to read in bold. */
const LONGEST_BOLD = 60;

export function Change({ before, after }: { before: string | null; after: string }) {
  return (
    <span className="change">
      {before !== null && `${before} → `}
      {after.length > LONGEST_BOLD ? after : <b>{after}</b>}
    </span>
  );
}
