import type { ComponentProps, ReactNode } from 'react';

type Input<Tag extends 'select' | 'label' | 'div', Value> = Omit<ComponentProps<Tag>, 'onChange'> & {
  onChange(value: Value): void;
};

export function Button({ label, ...rest }: ComponentProps<'button'> & { label: ReactNode }) {
  return (
    <button type="button" className="button" {...rest}>
      {label}
    </button>
  );
}

export function Select({ label, className = '', onChange, ...rest }: Input<'select', string> & { label?: string }) {
  return (
    <select
      className={`field ${className}`}
      aria-label={label}
      onChange={({ target }) => onChange(target.value)}
      {...rest}
    />
  );
}

export function Checkbox({
  checked,
  className = '',
  onChange,
  children,
  title,
}: Input<'label', boolean> & { checked: boolean }) {
  return (
    <label className={`check ${className}`} title={title}>
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}

type SegmentsProps<Id extends string> = Input<'div', Id> & {
  label: string;
  titles: Partial<Record<Id, string>>;
  value: Id;
};

export function Segments<Id extends string>({ label, titles, value, onChange, className = '' }: SegmentsProps<Id>) {
  return (
    <div className={`segments ${className}`} role="radiogroup" aria-label={label}>
      {(Object.keys(titles) as Id[]).map((id) => (
        <label key={id}>
          <input type="radio" name={label} checked={id === value} onChange={() => onChange(id)} />
          {titles[id]}
        </label>
      ))}
    </div>
  );
}
