// The server runs in this process, since only here does it know the toy system.
import { mkdirSync, writeFileSync } from 'node:fs';
import { importCaptures } from '../../engine/import/import.ts';
import { startServer } from '../../engine/server/server.ts';
import { SOURCES } from '../../engine/sources/registry/sources.ts';
import { toySnapshots, vocabulary } from '../support/toy.ts';
import { test as base, expect } from './fixtures.ts';

const test = base.extend({
  server: async ({ page }, use, testInfo) => {
    const snapshots = toySnapshots({ dies: 12, lags: 20 });
    const read = async function* ({ name }) {
      yield* snapshots.map((snapshot) => ({ snapshot, file: name, line: null }));
    };
    SOURCES.push({ vocabulary, recognises: (text) => text === 'toy', createReader: () => ({ read }) });
    process.env.HEADWATER_HOME = testInfo.outputPath('home');
    mkdirSync(testInfo.outputDir, { recursive: true });
    const [capture, trace] = ['toy.txt', 'toy.hwtrace'].map((name) => testInfo.outputPath(name));
    writeFileSync(capture, 'toy');
    await importCaptures({ inputs: [capture], output: trace });
    const { urls, close } = await startServer();
    await use({ ...urls(), trace });
    await page.goto('about:blank');
    await close();
    delete process.env.HEADWATER_HOME;
    SOURCES.pop();
  },
});

test('sees a system with both flow and replicas drawn, listed and explained as both', async ({ ui, page, server }) => {
  await ui.open(server.trace);
  await expect(ui.graph.locator('.node')).toHaveCount(5);
  await expect(ui.graph.locator('.link-shape')).toHaveCount(5);
  await ui.press('End', '2');
  await expect(ui.tab('Connections')).toHaveAttribute('aria-selected', 'true');
  await ui.press('4');
  await expect(page.getByRole('listbox', { name: 'Shards' })).toContainText(/lagging.*s1, s2/);
  await ui.button('Legend').click();
  await expect(page.getByRole('complementary', { name: 'Legend' })).toContainText(/saturated.*more things.*mirror/);

  const figures = ui.inspector.getByRole('term');
  await ui.incidents.first().click();
  await ui.press('i');
  await expect(figures).toHaveText([/dropped/, /never came/, /late/, /owed/]);
  await ui.press('s');
  await expect(figures).toContainText(['things in', 'things out']);
  await ui.incidents.last().click();
  await ui.press('i');
  await expect(ui.section('Reached')).toContainText('shard');
  await expect(figures).toHaveCount(0);
});
