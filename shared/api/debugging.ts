import type { Cursor, HitQuery, HitSearch, SearchResult, WatchValue } from '../filter/debugging.ts';
import type { KnownNames } from '../filter/names.ts';
import type { Note } from '../model/recording.ts';
import type { EntityId } from '../model/snapshot.ts';
import type { Millis } from '../text/time.ts';

export const MAX_NOTE_LENGTH = 10_000;

export interface Watch {
  entity: EntityId;
  /** A field of the filter language, or a whole filter. */
  expression: string;
}

export interface DebuggingApi {
  /** Without a trace, the names that a recording is sure to have. */
  filterNames(request: { trace?: string }): KnownNames;
  search(request: { trace: string; filter: string; time: Millis; limit: number }): SearchResult;
  findHit(request: { trace: string } & HitQuery): HitSearch;
  /** For a condition that asks for what no entity has together. */
  cannotHit(request: { trace: string; filter: string }): boolean;
  watchValues(request: { trace: string; watches: Watch[]; cursor: Cursor }): WatchValue[];
  /** When the entity's part in the incident nearest to `time` began. `entity` is then the one that it names. */
  nearestTrouble(request: { trace: string; entity: EntityId; time: Millis }): { entity: EntityId; time: Millis } | null;

  /** By time. `refusal` says why the trace can take none. */
  notes(request: { trace: string }): { notes: Note[]; refusal: string | null };
  /** Without text, it is a bookmark. */
  addNote(request: { trace: string; time: Millis; entity: EntityId | null; text: string }): Note;
  editNote(request: { trace: string; id: number; text: string }): Note;
  /** Returns what it was. Nothing of it stays in the file. */
  deleteNote(request: { trace: string; id: number }): Note;
}
