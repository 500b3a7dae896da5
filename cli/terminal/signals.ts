import { UserError } from '../../shared/text/errors.ts';

/** The handlers stay, because one Ctrl-C may arrive several times: from the terminal, npm and the launcher. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => stopping.abort(new UserError('Stopped. Nothing was written.')));
  return stopping.signal;
}
