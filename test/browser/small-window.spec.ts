import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { episode, scrapeFiles } from '../support/kafka.ts';
import { expect, test, traceOf, writeCaptures } from './fixtures.ts';

test('in a small window, a breakpoint and the desktop menu unfold the panels of a Kafka trace', async ({
  page,
  ui,
}) => {
  const folder = test.info().outputPath('cluster');
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(scrapeFiles(episode({ down: [3] }), 'strimzi')))
    writeFileSync(join(folder, name), text);
  await page.setViewportSize({ width: 1280, height: 720 });
  // The bridge is looked for only when the page loads.
  await page.goto('about:blank');
  await using _bridge = await page.addInitScript(() => {
    window.headwaterDesktop = { traceOpened() {}, onCommand: (menu) => Object.assign(window, { menu }) };
  });
  await ui.open(await traceOf(folder));
  const events = page.getByRole('listbox', { name: 'Events' });
  await expect(events).toBeHidden();

  await ui.press('Home', 'Shift+B');
  await page.keyboard.type('kind = broker and state != running');
  await ui.press('Enter', 'Escape', 'c');
  await expect(events.getByRole('option', { selected: true })).toContainText('broker');
  for (const node of await ui.graph.locator('.node').all()) await expect(node).toBeInViewport({ ratio: 1 });

  for (const [key, panel] of Object.entries({ 2: 'Brokers', 4: 'Partitions' })) {
    await page.evaluate((sent) => window.menu({ type: 'key', key: sent }), key);
    await expect(ui.tab(panel)).toHaveAttribute('aria-selected', 'true');
  }
});

test('a typed path replaces the one offered, and a lost host is explained from captures of jobs alone', async ({
  page,
  ui,
}) => {
  const folder = writeCaptures(test.info().outputPath('jobs'), [{ kind: 'host-loss', host: 'node02', at: 120_000 }]);
  await page.goto(ui.url);
  await ui.button('Open a trace…').click();
  await expect(page.getByRole('listbox', { name: 'Files' })).toBeVisible();
  await page.keyboard.insertText(folder);
  await ui.button('Import this folder').click();
  await expect(ui.sentence).toContainText(/^node02 was lost/);
  await expect(page.getByRole('complementary', { name: 'node02 and what it reached' })).toContainText('Enrich');
  await page.keyboard.press('n');
  await page.keyboard.insertText('node02');
  await expect(page.locator('[role=option], [role=treeitem]').filter({ hasText: /^node02$/ })).toBeVisible();
});
