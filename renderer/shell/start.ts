import { type Connection, redeemCode, setServer } from '../api/client.ts';
import { desktop } from '../api/desktop.ts';
import { cached } from '../api/queries.ts';
import { showError, useApp } from '../session/app.ts';
import { openPaths } from '../session/opening.ts';
import { codeInAddress, pathsInAddress, putTokenInAddress, putTraceInAddress, tokenInAddress } from './address.ts';

/** Opens what the address names, and from then on keeps the address and the title to the open trace. */
export async function start(): Promise<void> {
  const token = tokenInAddress() ?? codeInAddress ?? '';
  const onConnection = (connection: Connection) => useApp.setState({ connection });
  setServer({ url: location.href, token, onConnection });
  if (!token) onConnection('refused');
  useApp.subscribe(({ session }, before) => {
    if (session === before.session) return;
    const overview = session?.getState().trace.overview;
    putTraceInAddress(overview?.path ?? null);
    document.title = overview ? `${overview.name} – Headwater` : 'Headwater';
    if (overview) desktop?.traceOpened(overview.path);
  });
  try {
    if (codeInAddress && !tokenInAddress()) putTokenInAddress(await redeemCode());
    const { preferences } = await cached('home', {});
    useApp.setState({ preferences });
    await openPaths(pathsInAddress());
  } catch (error) {
    showError(error);
  }
  useApp.setState({ starting: false });
}
