import { copyFileSync, readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { listSamples } from '../../engine/samples.ts';
import { addNote, deleteNote, editNote, readNotes } from '../../engine/store/notes.ts';
import { withTraceFile } from '../../engine/store/trace-file.ts';
import { workspace } from '../support/command.ts';

test('no text of a deleted or edited note stays in the file, however its pages were rearranged', () => {
  const { path } = workspace();
  const notes = fc.record({
    repeats: fc.oneof(fc.nat(40), fc.nat(900)),
    fate: fc.constantFrom('keep', 'edit', 'delete'),
  });
  return fc.assert(
    fc.property(fc.array(notes, { minLength: 20, maxLength: 60 }), (all) => {
      copyFileSync(listSamples()[0].path, path('t'));
      const kept = withTraceFile(path('t'), (db) => {
        db.pragma('synchronous = OFF');
        const textOf = ({ fate, repeats }) => `[${fate} me]`.repeat(repeats + 1);
        const added = all.map((each) => addNote(db, { time: 0, entity: null, kind: 'note', text: textOf(each) }));
        for (const [index, { id }] of added.entries()) {
          if (all[index].fate === 'edit') db.transaction(editNote)(db, id, '[keep me]');
          if (all[index].fate === 'delete') db.transaction(deleteNote)(db, id);
        }
        return readNotes(db);
      });
      expect(kept).toHaveLength(all.filter(({ fate }) => fate !== 'delete').length);
      expect(readFileSync(path('t'), 'latin1')).not.toMatch(/\[(edit|delete) me\]/);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('what an earlier version left of deleted notes is wiped when its trace is first opened', () => {
  const { path } = workspace();
  copyFileSync('test/fixtures/format-1/streams.hwtrace', path('t'));
  const db = new Database(path('t'));
  db.pragma('secure_delete = OFF');
  db.exec("INSERT INTO notes VALUES (NULL, 0, NULL, 'note', '[delete me]'); DELETE FROM notes WHERE time = 0").close();
  expect(readFileSync(path('t'), 'latin1')).toContain('[delete me]');
  new Trace(path('t'))[Symbol.dispose]();
  expect(readFileSync(path('t'), 'latin1')).not.toContain('[delete me]');
});
