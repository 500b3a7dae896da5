import { KeyRound, ServerOff } from 'lucide-react';
import { useEffect } from 'react';
import { SECOND } from '../../shared/text/time.ts';
import { call } from '../api/client.ts';
import { desktop } from '../api/desktop.ts';
import { queryClient } from '../api/queries.ts';
import { codeInAddress, tokenInAddress } from './address.ts';

export function Refused() {
  return (
    <main className="dead-end">
      <KeyRound size={28} className="muted" />
      <h1>
        {tokenInAddress()
          ? 'The server does not know this token'
          : codeInAddress
            ? 'This address works only once'
            : 'This address has no token'}
      </h1>
      <p>
        Each run of Headwater makes a new token, which keeps others on the machine from reading your files. Open the
        whole address that it printed, with the part after <code>#token=</code>.
        {codeInAddress &&
          !tokenInAddress() &&
          ' If you did not use this one yourself, stop Headwater and start it again.'}
      </p>
    </main>
  );
}

export function LostServer() {
  useEffect(() => {
    const refetchFailed = () => queryClient.refetchQueries({ predicate: ({ state }) => state.status === 'error' });
    // A failure only means that the server is still lost.
    const timer = setInterval(() => call('home', {}).catch(() => {}), SECOND);
    return () => {
      clearInterval(timer);
      void refetchFailed();
    };
  }, []);
  return (
    <div className="notice bar" role="alert" data-level="error">
      <ServerOff size={14} className="inked" />
      <p>
        <strong>The server does not answer.</strong>{' '}
        {desktop
          ? 'If this lasts, start Headwater again.'
          : 'Check that it still runs, and your tunnel if you use one.'}{' '}
        This page keeps trying.
      </p>
    </div>
  );
}
