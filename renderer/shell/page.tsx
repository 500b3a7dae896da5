import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { queryClient } from '../api/queries.ts';
import { showDemo } from '../features/live/attaching.ts';
import { watchRecordings } from '../features/live/watching.ts';
import { App } from './App.tsx';
import { asksForDemo } from './address.ts';
import { listenForCommands } from './keyboard.ts';

/** `started` resolves when what the address names is open, or has failed to. */
export async function showPage(started: Promise<void>): Promise<void> {
  createRoot(document.getElementById('root')!).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
  await started;
  listenForCommands();
  void watchRecordings();
  if (asksForDemo) void showDemo();
}
