import type { Alert } from '../../../shared/model/recording.ts';

/** Absent outside a secure context, and in some embedded browsers. */
const supported = 'Notification' in window;

export const permissionToNotify = (): NotificationPermission => (supported ? Notification.permission : 'denied');

/** Browsers allow this only in answer to a click or a key. */
export async function askToNotify(): Promise<void> {
  if (supported) await Notification.requestPermission();
}

/** For each trace, the id of the newest alert that needs no notification. Ids only grow. */
const told = new Map<string, number>();

/** Tells of each alert once. Those that a trace held when the page first saw it are no news. */
export function notifyOf(trace: string, alerts: Alert[]): void {
  const newest = alerts.at(-1)?.id ?? 0;
  const known = told.get(trace) ?? newest;
  told.set(trace, Math.max(known, newest));
  if (permissionToNotify() !== 'granted') return;
  const fresh = alerts.filter(({ id }) => id > known);
  // One rule may fire for a hundred entities at once.
  for (const [rule, [first, ...others]] of Map.groupBy(fresh, (alert) => alert.rule)) {
    const body = first!.message + (others.length > 0 ? `\nand ${others.length} more` : '');
    // The tag keeps two windows from showing it twice.
    new Notification(`Headwater: ${rule}`, { body, tag: `${trace}#${first!.id}` }).onclick = () => focus();
  }
}
