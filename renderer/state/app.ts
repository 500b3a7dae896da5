import { create } from 'zustand';
import { DEFAULT_PREFERENCES, type ImportProgress, type ImportReport, type Preferences } from '../../shared/api/api.ts';
import type { Note } from '../../shared/model/recording.ts';
import { messageOf } from '../../shared/text/errors.ts';
import { ConnectionError, call } from '../api/client.ts';

export type Progress = ImportProgress | { phase: 'opening' | 'uploading'; done: number; total: number | null };

export type Dialog =
  | { name: 'attach' | 'palette' | 'keys' | 'export' }
  | { name: 'waiting'; trace: string }
  | { name: 'confirm'; title: string; consequence: string; verb: string; act(confirmation: string): Promise<unknown> }
  | { name: 'note'; note: Omit<Note, 'id' | 'kind'> & { id?: number } };

interface AppState {
  /** `visit` tells one opening of a trace from the next. */
  screen: { name: 'loading' | 'start' } | { name: 'debugger'; visit: number };
  preferences: Preferences;
  opening: { progress: Progress; cancel(): void } | null;
  /** Of the import that made the open trace, until it is dismissed. */
  report: ImportReport | null;
  error: string | null;
  /** Says for a moment what a command did, where the screen would not show it. */
  remark: { text: string; undo?(): Promise<unknown> } | null;
  dialog: Dialog | null;
}

export const useApp = create<AppState>(() => ({
  screen: { name: 'loading' },
  preferences: DEFAULT_PREFERENCES,
  opening: null,
  report: null,
  error: null,
  remark: null,
  dialog: null,
}));

export function showError(error: unknown): void {
  if (!(error instanceof ConnectionError)) useApp.setState({ error: messageOf(error) });
}

export function setPreferences(change: Partial<Preferences>): void {
  useApp.setState(({ preferences }) => ({ preferences: { ...preferences, ...change } }));
  call('setPreferences', change).catch(showError);
}

export function remark(text: string, undo?: () => Promise<unknown>): void {
  useApp.setState({ remark: { text, undo } });
}

export function showDialog(dialog: Dialog): void {
  useApp.setState({ dialog });
}

export function closeDialog(): void {
  useApp.setState({ dialog: null });
}
