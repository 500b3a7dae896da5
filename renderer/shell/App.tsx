import { useLayoutEffect } from 'react';
import { StartPage } from '../features/start/StartPage.tsx';
import { useApp } from '../session/app.ts';
import { SessionContext } from '../session/session.ts';
import { LostServer, Refused } from './ConnectionTrouble.tsx';
import { Crashed } from './Crashed.tsx';
import { Debugger } from './Debugger.tsx';
import { Dialogs } from './Dialogs.tsx';
import { DropTarget } from './DropTarget.tsx';
import { OpeningDialog } from './OpeningDialog.tsx';
import { ErrorToast, RemarkToast } from './Toasts.tsx';

export function App() {
  const session = useApp((app) => app.session);
  const starting = useApp((app) => app.starting);
  const theme = useApp((app) => app.preferences.theme);
  const connection = useApp((app) => app.connection);

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  if (connection === 'refused') return <Refused />;
  return (
    <div className="app">
      {connection === 'lost' && <LostServer />}
      {!session && !starting && <StartPage />}
      <SessionContext value={session}>
        {session && (
          <Crashed key={session.id}>
            <Debugger />
          </Crashed>
        )}
        <Dialogs />
      </SessionContext>
      <OpeningDialog />
      <DropTarget />
      <RemarkToast />
      <ErrorToast />
    </div>
  );
}
