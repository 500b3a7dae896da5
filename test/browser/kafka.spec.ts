import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { at, describeText, episode, scrapeFiles } from '../support/kafka.ts';
import { expect, test } from './fixtures.ts';

// The title is plain ASCII, since it names the folder, and without a locale Chromium cannot upload from any other.
test('uploads Kafka files, and follows under-replicated partitions to the broker that is down', async ({
  page,
  ui,
}) => {
  const folder = test.info().outputPath('cluster');
  const states = episode({ down: [3] });
  mkdirSync(folder, { recursive: true });
  // Scrapes have their broker and time in their names, and describes only a modification time.
  for (const [name, text] of Object.entries(scrapeFiles(states, 'strimzi'))) writeFileSync(join(folder, name), text);
  for (const [tick, state] of states.entries()) {
    const path = join(folder, `describe-${tick}.txt`);
    writeFileSync(path, describeText(state));
    utimesSync(path, new Date(at(tick)), new Date(at(tick)));
  }
  await page.goto(ui.url);
  const choosing = page.waitForEvent('filechooser');
  await ui.button('Import a folder…').click();
  await (await choosing).setFiles(folder);

  await expect(ui.report).toContainText('Imported 9 captures');
  await expect(ui.report).toContainText('modification time');
  await expect(ui.incidents).toHaveText([/broker 3.*14:00:45.*4 partitions/]);
  await expect(ui.graph.locator('.node')).toHaveCount(3);
  await expect(ui.graph.locator('.link-shape[data-sign=broken]')).toHaveCount(2);

  await ui.tab('Impact').click();
  await expect(ui.section('Reached')).toContainText('partition payments-1');
  await expect(ui.section('Reached')).toContainText('topic orders');

  await ui.tab('Partitions').click();
  await page.getByRole('option', { name: /^orders-2/ }).click();
  await ui.tab('Why').click();
  await expect(ui.sentence).toHaveText(/^broker 3 .*partition orders-2 became under-replicated/);

  await ui.tab('Brokers').click();
  await page.getByRole('option', { name: /^broker 2/ }).click();
  await ui.tab('State').click();
  await expect(ui.section('Disk')).toContainText('Disk usage1.5 GBFree disk spaceunavailable');
  await expect(ui.section('Partition')).toContainText('Under-replicated2');
  await expect(ui.section('Incoming message rate')).toContainText('Between scrapes2k/s1 minuteunavailable');
  await expect(ui.node('broker 1')).toContainText('controller');

  await ui.press('Shift+B');
  await page.keyboard.type('kind = partition and state = "in sync" and isr = "1,2,3"');
  await ui.press('Enter', 'Escape');
  await ui.command('Continue');
  await expect(ui.time).toHaveValue(/14:01:30$/);
  await expect(page.locator('body')).not.toContainText(/\b(PEs?|jobs?|tuples?)\b/i);
  await ui.expectAccessible();
});
