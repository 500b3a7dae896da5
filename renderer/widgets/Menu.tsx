import { MenuButton, MenuDescription, MenuItem, Menu as MenuPopover, MenuProvider } from '@ariakit/react';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Command, perform } from '../session/commands.ts';
import { keyOf } from '../ui/keys.ts';

interface MenuProps {
  label: string;
  className: string;
  /** What the button shows. */
  face: ReactNode;
  heading?: ReactNode;
  children: ReactNode;
}

export function Menu({ label, className, face, heading, children }: MenuProps) {
  return (
    <MenuProvider placement="bottom-end">
      <MenuButton className={className} aria-label={label} title={label}>
        {face}
      </MenuButton>
      <MenuPopover className="popover menu" gutter={6} fixed unmountOnHide>
        {heading && <MenuDescription className="menu-heading">{heading}</MenuDescription>}
        {children}
      </MenuPopover>
    </MenuProvider>
  );
}

type Offered = Pick<Command, 'title' | 'run'> & { keys?: string[]; description?: string };

export function menuItems(...commands: Offered[]) {
  return commands.map(({ title, description, keys = [], run }) => (
    // After the menu has closed and given the focus back, which the command may then move.
    <MenuItem key={title} onClick={() => requestAnimationFrame(() => perform({ run }))}>
      <span>
        {title}
        {description && <span className="muted">{description}</span>}
      </span>
      {keys.length > 0 && <kbd>{keyOf({ keys })}</kbd>}
    </MenuItem>
  ));
}

export function Submenu({ title, children }: { title: string; children: ReactNode }) {
  return (
    <MenuProvider placement="left-start">
      <MenuButton render={<MenuItem />}>
        <span>{title}</span>
        <ChevronRight size={13} className="muted" />
      </MenuButton>
      <MenuPopover className="popover menu" gutter={6} shift={-5} fixed unmountOnHide>
        {children}
      </MenuPopover>
    </MenuProvider>
  );
}
