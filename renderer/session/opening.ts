import type { ApiRequest, ImportReport } from '../../shared/api/api.ts';
import { openingTime, worstIncident } from '../../shared/model/incident-record.ts';
import { messageOf } from '../../shared/text/errors.ts';
import { call, callUnparsed, persistently, upload } from '../api/client.ts';
import { forgetReplies, prefetchFirstMoment } from '../api/queries.ts';
import { taskResult } from '../api/tasks.ts';
import { type Progress, showError, useApp } from './app.ts';
import { keepPlaying } from './navigation.ts';
import { placeAt } from './place.ts';
import { askingOf, prefetchAnswer } from './questions.ts';
import { completeOpening } from './reloading.ts';
import { createSession } from './session.ts';
import { zone } from './times.ts';
import { Trace } from './trace.ts';
import { showListsOf, snapshotOf, stateAt, type Viewpoint } from './viewpoint.ts';

const UPLOAD_TRIES = 3;

/** One attempt to open something, which a newer one or the user may cancel. */
interface Attempt {
  signal: AbortSignal;
  show(progress: Progress): void;
}

export function closeTrace(): void {
  useApp.setState({ session: null, dialog: null });
}

/** Opens a trace, or imports captures, that lie on the server's machine. */
export async function openPaths(paths: string[], viewpoint?: Viewpoint): Promise<void> {
  if (paths.length > 0) await attemptTo(() => call('startOpen', { paths }), viewpoint);
}

export const openHistory = (request: ApiRequest<'startHistory'>) => attemptTo(() => call('startHistory', request));

/** The same for files on the browser's machine, which the server may have no other way to read. */
export async function openFiles(
  files: (File & { relativePath?: string })[],
  start = (paths: string[]) => call('startOpen', { paths }),
): Promise<void> {
  if (files.length === 0) return showError('There are no files in what you chose.');
  await attemptTo(async ({ signal, show }) => {
    const batch = crypto.randomUUID();
    const paths: string[] = [];
    for (const file of files) {
      show({ phase: 'uploading', done: paths.length, total: files.length });
      const name = file.webkitRelativePath || file.relativePath?.replace(/^\.?\//, '') || file.name;
      const { path } = await persistently(() => upload(batch, name, file, signal), UPLOAD_TRIES, signal).catch(
        (error) => {
          // A browser tells a file that it cannot read, such as one that has grown since it was chosen, from no other fault.
          throw new Error(
            `${name} could not be uploaded, so nothing was imported. It may have changed. ${messageOf(error)}`,
          );
        },
      );
      paths.push(path);
    }
    return start(paths);
  });
}

export async function attemptTo(
  start: (attempt: Attempt) => Promise<{ task: string }>,
  viewpoint: Viewpoint = {},
): Promise<void> {
  useApp.getState().opening?.cancel();
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = () => {
    controller.abort();
    useApp.setState({ opening: null });
  };
  const show = (progress: Progress) => {
    signal.throwIfAborted();
    useApp.setState({ opening: { progress, cancel }, error: null });
  };
  try {
    show({ phase: 'opening', done: 0, total: null });
    const { task } = await start({ signal, show });
    const { trace, report } = await taskResult(task, { signal, onProgress: show });
    await showTrace(trace, report, viewpoint, signal);
  } catch (error) {
    // Also a lost connection, whose own notice goes when the server answers again.
    if (!signal.aborted) showError(messageOf(error));
  }
  if (!signal.aborted) useApp.setState({ opening: null });
}

async function showTrace(
  path: string,
  report: ImportReport | null,
  viewpoint: Viewpoint,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  // The file may have been appended to since it was last open.
  await forgetReplies();
  const [live, overview] = await Promise.all([
    call('live', { trace: path }),
    call('overview', { trace: path, zone: zone() }),
  ]);
  const wished = snapshotOf(viewpoint.at, overview);
  const following = live.recording !== null && (wished === undefined || viewpoint.at === 'live');
  const incident = worstIncident(overview.incidents.filter(({ end }) => !following || end === null));
  const time = wished ?? (following || !incident ? overview.end : openingTime(incident));
  // The address may name what had gone by then.
  const parseCatalog = await callUnparsed('catalog', {
    trace: path,
    around: (viewpoint.entity ?? viewpoint.within) ? undefined : time,
  });
  // The server reads the first moment while the page is busy with the catalog.
  void prefetchFirstMoment(path, time, incident?.groups.map(({ entity }) => entity) ?? []);
  const trace = new Trace(overview, await parseCatalog(), zone());
  const query = { blips: useApp.getState().preferences.showBlips };
  const place =
    wished !== undefined || viewpoint.entity
      ? await stateAt({ trace, listed: query }, viewpoint, time)
      : { ...(await placeAt(trace, query, { time, seq: null })), ...(incident && askingOf(incident)) };
  signal.throwIfAborted();
  if (place.selection && place.tab === 'why') prefetchAnswer(trace, 'why', place.selection, place.askedAt!);
  const session = createSession({
    ...place,
    live: { ...live, revision: overview.revision },
    following,
    report,
  });
  keepPlaying(session);
  // The page behind a dialog is inert, and closing that any later would style all of it again.
  useApp.setState({ session, dialog: null, opening: null });
  showListsOf(viewpoint);
  completeOpening(trace, time).catch(showError);
}
