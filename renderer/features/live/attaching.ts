import type { ApiRequest } from '../../../shared/api/api.ts';
import { type Attached, DEMO_ATTACHMENT } from '../../../shared/api/live.ts';
import { DEFAULT_RULES } from '../../../shared/model/alerts.ts';
import { call } from '../../api/client.ts';
import { remark, showDialog, showError, useApp } from '../../session/app.ts';
import type { Command } from '../../session/commands.ts';
import { hasAlerts } from '../../session/live.ts';
import { openPaths } from '../../session/opening.ts';
import { showPanels } from '../../widgets/panels.ts';
import { notifyOf } from './notifications.ts';
import { checkOpenTrace, listRecordings } from './watching.ts';

export async function attach(request: ApiRequest<'attach'>): Promise<void> {
  const attached = await call('attach', request);
  notifyOf(attached.trace, []);
  await listRecordings();
  showDialog({ name: 'waiting', trace: attached.trace });
}

export async function showRecording({ trace, state }: Attached): Promise<void> {
  if (state === 'recording') await openPaths([trace]);
  else showDialog({ name: 'waiting', trace });
}

/** Follows the demo if it is running, and starts it if not. */
export async function showDemo(): Promise<void> {
  try {
    await listRecordings();
    const running = useApp.getState().recordings.find(({ demoFaults }) => demoFaults.length > 0);
    await (running
      ? showRecording(running)
      : attach({ attachment: { ...DEMO_ATTACHMENT, alerts: { rules: DEFAULT_RULES } } }));
  } catch (error) {
    showError(error);
  }
}

export async function detach(trace: string): Promise<void> {
  await call('detach', { trace });
  await listRecordings();
  await checkOpenTrace();
}

export function confirmStop({ trace, title }: Attached): void {
  showDialog({
    name: 'confirm',
    title: 'Stop recording?',
    consequence: `Nothing more is captured from ${title}, and its alerts end. What was recorded stays in ${trace}.`,
    verb: 'Stop recording',
    act: () => detach(trace),
  });
}

export function faultCommands({ trace, demoFaults }: Attached) {
  return demoFaults.map(({ id, title, description }) => ({
    title,
    description,
    run: () => call('injectFault', { trace, fault: id }).then(() => remark(description), showError),
  }));
}

export const LIVE_COMMANDS = {
  attach: { title: 'Attach to a running system…', keys: [], run: () => showDialog({ name: 'attach' }), anywhere: true },
  demo: { title: 'Live demo', keys: [], run: () => showDemo(), anywhere: true },
  alerts: {
    title: 'Alerts',
    keys: ['8'],
    run: () => showPanels({ trouble: 'alerts' }, 'alert-rows'),
    when: hasAlerts,
  },
} satisfies Record<string, Command>;
