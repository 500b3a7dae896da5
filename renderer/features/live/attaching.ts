import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { ApiRequest } from '../../../shared/api/api.ts';
import { type Attached, DEMO_ATTACHMENT, type OtherRecording } from '../../../shared/api/live.ts';
import { DEFAULT_RULES } from '../../../shared/model/alerts.ts';
import { SECOND } from '../../../shared/text/time.ts';
import { call } from '../../api/client.ts';
import { apiQuery } from '../../api/queries.ts';
import { remark, showDialog, showError, useApp } from '../../session/app.ts';
import type { Command } from '../../session/commands.ts';
import { hasAlerts } from '../../session/live.ts';
import { openPaths } from '../../session/opening.ts';
import { sessionState } from '../../session/session.ts';
import { showPanels } from '../../widgets/panels.ts';
import { changeDraft, formOf, NEW_ATTACHMENT } from './attach-form.ts';
import { expectAlerts } from './notifications.ts';
import { checkOpenTrace, listRecordings } from './watching.ts';

export async function attach(request: ApiRequest<'attach'>): Promise<void> {
  const attached = await call('attach', request);
  expectAlerts(attached.trace);
  await listRecordings();
  showDialog({ name: 'waiting', trace: attached.trace });
}

export async function showRecording({ trace, state }: Attached): Promise<void> {
  if (state === 'recording') await openPaths([trace]);
  else showDialog({ name: 'waiting', trace });
}

/** Asked for again at once when one of this server's ends, and otherwise only where `isWatched`. */
export function useOtherRecordings(isWatched = true): OtherRecording[] {
  const running = useApp(({ recordings }) => recordings.filter(({ state }) => state !== 'ended').length);
  const query = apiQuery('otherRecordings', {});
  const { data, refetch } = useQuery({ ...query, refetchOnMount: 'always', refetchInterval: isWatched && 5 * SECOND });
  useEffect(() => void refetch({ cancelRefetch: false }), [running, refetch]);
  return data ?? [];
}

/** Shows the settings that the trace was recorded with, if the page did that. A password is never among them. */
export async function goOnRecording(trace: string): Promise<void> {
  const others = await call('otherRecordings', {}).catch(showError);
  if (!others) return;
  const attachment = others.find((each) => each.trace === trace)?.attachment ?? NEW_ATTACHMENT;
  const form = formOf({ ...attachment, allowControl: false });
  changeDraft((draft) => ({ form, name: '', trace, aside: draft.aside ?? draft }), true);
  showDialog({ name: 'attach' });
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
  goOn: {
    title: 'Go on recording this trace…',
    keys: [],
    run: () => goOnRecording(sessionState().trace.path),
    when: ({ live }) => !live.recording,
  },
  alerts: {
    title: 'Show alerts',
    keys: ['8'],
    run: () => showPanels({ trouble: 'alerts' }, 'alert-rows'),
    when: hasAlerts,
  },
} satisfies Record<string, Command>;
