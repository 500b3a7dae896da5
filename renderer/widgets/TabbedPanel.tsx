import type { ReactNode } from 'react';
import { TabStrip, type TabStripProps } from './TabStrip.tsx';

interface TabbedPanelProps<Id> extends TabStripProps<Id> {
  className: string;
  /** Beside the tabs. */
  tools?: ReactNode;
  children: ReactNode;
}

export function TabbedPanel<Id extends string>({
  className,
  tabs,
  current,
  onChange,
  tools,
  children,
}: TabbedPanelProps<Id>) {
  const { title } = tabs.find(({ id }) => id === current)!;
  return (
    <div className={`panel ${className}`}>
      <div className="panel-bar">
        <TabStrip tabs={tabs} current={current} onChange={onChange} />
        {tools}
      </div>
      <div
        key={current}
        id={`${className}-body`}
        className="panel tab-body"
        role="tabpanel"
        aria-label={title}
        tabIndex={-1}
      >
        {children}
      </div>
    </div>
  );
}
