import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { readNotes } from '../../engine/store/notes.ts';
import { ROOT, workspace } from '../support/command.ts';
import { contentOf } from '../support/content.ts';
import { analysisOf, truthOf } from '../support/stored-content.ts';

// Each trace, and the .json that says what it holds, was written once by a released build. Never write one again.
// The .txt pins the analysis: where that changes on purpose, raise ANALYSIS_VERSION and run vitest with -u.
describe.each([1])('a trace of format %i', (version) => {
  const fixture = (name) => join(ROOT, `test/fixtures/format-${version}`, name);

  test('that was imported equals a new import', () => {
    const { json, path } = workspace();
    copyFileSync(fixture('imported.hwtrace'), path('stored'));
    json('import', fixture('imported.log.gz'), '-o', 'fresh');
    expect(contentOf(path('stored'))).toEqual(contentOf(path('fresh')));
    using trace = new Trace(path('stored'));
    expect(readNotes(trace.db)).toMatchObject([{ entity: 'job:1/pe:2', text: 'It starts here → “parse”' }]);
  });

  test.for(['streams', 'flink', 'kafka', 'streamsets'])('that was recorded from %s opens whole', async (system) => {
    const { path } = workspace();
    copyFileSync(fixture(`${system}.hwtrace`), path('stored'));
    using trace = new Trace(path('stored'));
    expect(truthOf(trace)).toEqual(JSON.parse(readFileSync(fixture(`${system}.json`), 'utf8')));
    await expect(analysisOf(trace)).toMatchFileSnapshot(fixture(`${system}.txt`));
  });
});
