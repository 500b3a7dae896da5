import type { DesktopBridge } from '../../shared/api/desktop.ts';

/** Undefined in a browser. */
export const desktop = (window as { headwaterDesktop?: DesktopBridge }).headwaterDesktop;
