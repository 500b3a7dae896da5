import type { ComponentProps, ReactNode } from 'react';

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header className="row">
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Stands in for a reply that has not come. */
export function Pending({ error }: { error: Error | null }) {
  return error ? (
    <p className="empty" role="alert">
      {error.message}
    </p>
  ) : (
    <p className="empty pending">Working…</p>
  );
}

/** Text that may not fit its column. */
export function Clipped({ text, hint = text, className = '' }: { text?: string; hint?: string; className?: string }) {
  return (
    <span className={`clip ${className}`} title={hint}>
      {text}
    </span>
  );
}

/** A bar beside a figure. `share` is from 0 to 1. */
export function Meter({ share }: { share: number }) {
  return (
    <span className="share-meter">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}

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

export function TextList({ items, ...list }: ComponentProps<'ul'> & { items: string[] }) {
  return (
    <ul {...list}>
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}
