import { replaceEqualDeep } from '@tanstack/react-query';
import { SECOND } from '../../shared/text/time.ts';
import { ConnectionError, call } from '../api/client.ts';
import { remark, showError, useApp } from '../state/app.ts';
import { useDebugger } from '../state/debugger.ts';
import { reloadTrace } from '../state/reloading.ts';
import { notifyOf } from './notifications.ts';
import { useLive, useRecordings } from './store.ts';

/** Recordings that are not on the screen are asked about only for their alerts. */
const ROUNDS_PER_BACKGROUND_CHECK = 5;

/** Keeps the page up with the open trace and with the server's recordings, for as long as the page lasts. */
export async function watchRecordings(): Promise<never> {
  let lastTrouble = '';
  for (let round = 0; ; round++) {
    try {
      await listRecordings();
      await checkOpenTrace();
      if (round % ROUNDS_PER_BACKGROUND_CHECK === 0) await checkOthers();
      lastTrouble = '';
    } catch (error) {
      if (!(error instanceof ConnectionError) && String(error) !== lastTrouble) showError(error);
      lastTrouble = String(error);
    }
    await new Promise((resolve) => setTimeout(resolve, SECOND));
  }
}

export async function listRecordings(): Promise<void> {
  const { attached } = await call('attachments', {});
  useRecordings.setState((known) => replaceEqualDeep(known, attached), true);
}

function openPath(): string | undefined {
  return useApp.getState().screen.name === 'debugger' ? useDebugger.getState().trace.path : undefined;
}

export async function checkOpenTrace(): Promise<void> {
  const trace = openPath();
  if (trace === undefined) return;
  const { revision, ...live } = await call('live', { trace });
  notifyOf(trace, live.alerts);
  // The revision is taken only once it is shown, so that a failed reload is tried again.
  if (trace === openPath() && revision !== useLive.getState().revision && !(await reloadTrace())) return;
  if (trace !== openPath()) return;
  if (useLive.getState().recording && !live.recording && !live.cutOff) remark('The recording was stopped.');
  useLive.setState((known) => replaceEqualDeep(known, { revision, ...live }), true);
  if (!live.recording && useDebugger.getState().following) useDebugger.setState({ following: false });
}

async function checkOthers(): Promise<void> {
  for (const { trace, state } of useRecordings.getState()) {
    if (state === 'recording' && trace !== openPath()) notifyOf(trace, (await call('live', { trace })).alerts);
  }
}
