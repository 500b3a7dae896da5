import { z } from 'zod';
import { type DebuggingApi, MAX_NOTE_LENGTH } from '../../../shared/api/debugging.ts';
import { EVENT_KINDS } from '../../../shared/filter/fields.ts';
import { namesOfAny } from '../../../shared/filter/names.ts';
import { UserError } from '../../../shared/text/errors.ts';
import type { Trace } from '../../index/trace.ts';
import { knownNames } from '../../queries/entities/known-names.ts';
import { cannotHit, findHit } from '../../queries/events/breakpoints.ts';
import { nearestTrouble } from '../../queries/events/nearest-trouble.ts';
import { searchEntities } from '../../queries/events/search.ts';
import { evaluateWatch } from '../../queries/events/watches.ts';
import { SOURCES } from '../../sources/registry/sources.ts';
import { addNote, deleteNote, editNote, kindOfNote, readNotes, refusalOfNotes } from '../../store/notes.ts';
import { type Methods, method, ofEntity, ofTrace, reading, text, time } from './define.ts';

const MAX_LISTED = 1000;

const cursor = z.object({ time, seq: z.int().nullable() });
const noteText = text.trim().max(MAX_NOTE_LENGTH);
const ofNote = ofTrace.extend({ id: z.int() });
const BREAKPOINT = z.discriminatedUnion('on', [
  z.object({ on: z.literal('entity'), entity: text }),
  z.object({ on: z.literal('event'), kind: z.enum(EVENT_KINDS) }),
  z.object({ on: z.literal('condition'), filter: text }),
]);

function writing<Request extends { trace: string }, Reply>(
  request: z.ZodType<Request>,
  write: (db: Trace['db'], request: Request) => Reply,
) {
  return method<Request, Reply>(request, (given, { traces }) => {
    const refusal = refusalOfNotes(given.trace);
    if (refusal) throw new UserError(refusal);
    return traces.write(given.trace, (db) => write(db, given));
  });
}

export const debuggingMethods: Methods<DebuggingApi> = {
  filterNames: method(ofTrace.partial(), ({ trace }, session) =>
    trace === undefined
      ? namesOfAny(SOURCES.map(({ vocabulary }) => vocabulary))
      : session.traces.read(trace, knownNames),
  ),
  search: reading(ofTrace.extend({ filter: text, time, limit: z.int().min(1).max(MAX_LISTED) }), (trace, request) =>
    searchEntities(trace, request.filter, request.time, request.limit),
  ),
  findHit: reading(
    ofTrace.extend({
      breakpoints: z.array(BREAKPOINT).max(MAX_LISTED),
      from: cursor,
      direction: z.enum(['forward', 'backward']),
      within: text.optional(),
      blips: z.boolean().optional(),
    }),
    findHit,
  ),
  cannotHit: reading(ofTrace.extend({ filter: text }), (trace, { filter }) => cannotHit(trace, filter)),
  watchValues: reading(
    ofTrace.extend({ watches: z.array(z.object({ entity: text, expression: text })).max(MAX_LISTED), cursor }),
    (trace, request) =>
      request.watches.map(({ expression, entity }) => evaluateWatch(trace, expression, entity, request.cursor)),
  ),
  nearestTrouble: reading(ofEntity, (trace, request) => nearestTrouble(trace, request.entity, request.time)),
  notes: reading(ofTrace, ({ db, path }) => ({ notes: readNotes(db), refusal: refusalOfNotes(path) })),
  addNote: writing(ofTrace.extend({ time: z.int(), entity: text.nullable(), text: noteText }), (db, note) =>
    addNote(db, { ...note, kind: kindOfNote(note.text) }),
  ),
  editNote: writing(ofNote.extend({ text: noteText }), (db, note) => editNote(db, note.id, note.text)),
  deleteNote: writing(ofNote, (db, { id }) => deleteNote(db, id)),
};
