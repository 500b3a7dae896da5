import type { ReactNode } from 'react';

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header>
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
export function Clipped({ text, hint = text, muted }: { text: string; hint?: string; muted?: boolean }) {
  return (
    <span className={muted ? 'clip muted' : 'clip'} title={hint}>
      {text}
    </span>
  );
}
