import { flushSync } from 'react-dom';
import { create } from 'zustand';

/** The tab that shows in each group of panels. */
export interface Panels {
  trouble: 'incidents' | 'alerts';
  tools: 'explorer' | 'debug' | 'notes';
  dock: 'events' | 'connections' | 'parts' | 'nodes' | 'errors' | 'hosts' | 'runs' | 'records' | 'compare';
  /** The dock takes most of the window. */
  enlarged: boolean;
}

export const FIRST_PANELS: Panels = { trouble: 'incidents', tools: 'explorer', dock: 'events', enlarged: false };

export const usePanels = create<Panels>(() => FIRST_PANELS);

/** Shows tabs, and then puts the focus on an element of theirs. */
export function showPanels(panels: Partial<Panels>, focusId?: string): void {
  // At once, so that the very next key goes to the element.
  flushSync(() => usePanels.setState(panels));
  if (focusId) document.getElementById(focusId)?.focus();
}

/** The focus goes to the panel's rows, where it has any yet. */
export function showDock(dock: Panels['dock']): void {
  showPanels({ dock }, 'dock-body');
  document.querySelector<HTMLElement>('#dock-body [tabindex="0"]')?.focus();
}
