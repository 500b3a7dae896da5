import { chmodSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addNote, notesInFile } from '../../engine/store/notes.ts';
import { withTraceFile } from '../../engine/store/trace-file.ts';
import { asFiles, crashCaptures, workspace } from '../support/command.ts';

const taken = crashCaptures();
const NOTE = { time: taken[4].time, entity: 'job:1', kind: 'note', text: 'Paged the owner' };
const modeOf = (path) => statSync(path).mode & 0o777;

function annotated() {
  const space = workspace();
  space.write(asFiles(taken, 'in'));
  space.json('import', 'in', '-o', 't');
  withTraceFile(space.path('t'), (db) => addNote(db, NOTE));
  chmodSync(space.path('t'), 0o600);
  return space;
}

test.for([
  ['import', 'in'],
  ['record', '--watch', 'in', '--count', '3'],
])('%s --force keeps the notes and the permissions, and says so', (words) => {
  const { headwater, path } = annotated();
  expect(headwater([...words, '-o', 't', '--force'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Kept 1 note of the trace that was replaced.'),
  });
  expect(notesInFile(path('t'))).toMatchObject([NOTE]);
  expect(modeOf(path('t'))).toBe(0o600);
});

test('--force through a link replaces the file that it leads to', () => {
  const { json, path } = annotated();
  symlinkSync(path('t'), path('link'));
  json('import', `in/${taken[0].name}`, '-o', 'link', '--force');
  expect([lstatSync(path('link')).isSymbolicLink(), json('info', 't').snapshots]).toEqual([true, 1]);
});

test('notes that could not be handed on stop --force', () => {
  const { headwater, write, json, path } = annotated();
  write({ other: taken[0].xml.replace(/ id="[^"]*"/, ' id="test"') });
  json('import', 'in', '-o', 'plain');
  expect(headwater(['import', 'other', '-o', 't', '--force']).stderr).toContain('has notes on another instance');
  expect(headwater(['export', 'plain', '--format', 'trace', '-o', 't', '--force']).stderr).toContain(
    '1 note of its own',
  );
  expect(notesInFile(path('t'))).toMatchObject([NOTE]);
});

test('what is made from a private trace is private, and a file that is replaced keeps its permissions', () => {
  const { headwater, write, path } = annotated();
  write({ 'shared.md': 'old' });
  chmodSync(path('shared.md'), 0o640);
  headwater(['export', 't', '--format', 'trace', '-o', 'slice']);
  headwater(['export', 't', '--format', 'csv', '-o', 'csv']);
  headwater(['report', 't', '-o', 'shared.md', '--force']);
  expect(['slice', 'csv', 'shared.md'].map((name) => modeOf(path(name)))).toEqual([0o600, 0o600, 0o640]);
});
