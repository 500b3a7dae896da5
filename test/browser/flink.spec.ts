import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { replayFlink } from '../support/flink-replay.ts';
import { exception, flinkPolls } from '../support/flink-stand-in.ts';
import { expect, test } from './fixtures.ts';

test('opens the real run from the start page, and is shown the TaskManager and the subtask', async ({ ui, page }) => {
  await page.goto(ui.url);
  await page.getByRole('button', { name: 'Flink: a hot key' }).click();
  await expect(ui.sentence).toContainText('TaskManager worker-2 was lost');
  await ui.press('[');
  await expect(ui.sentence).toContainText(/subtask \d of score became a hot spot/);
  await expect(page.locator('body')).not.toContainText(/\bPEs?\b|tuple/);

  // Some of its attempts began and ended between two captures.
  await page.getByRole('tab', { name: 'Runs' }).click();
  await expect(page.getByRole('tabpanel', { name: 'Runs' })).toContainText(/≥ 101/);
});

test('attaches to a URL, and reads the exception of the vertex that failed', async ({ ui, page, server }) => {
  const thrown = exception(3, 'parse', 'java.io.IOException: <b>no such order</b>\n\tat Parse.map(Parse.java:7)');
  const failed = { state: 'FAILED', all: { state: 'CANCELED' }, exceptions: [thrown] };
  using flink = await replayFlink(
    flinkPolls({ shop: 'src > parse > sink' }, 6, (seconds) => (seconds > 4 && failed) || {}),
  );
  await page.goto(ui.url);
  await ui.button('Attach…').click();
  await page.getByRole('radio', { name: 'URL' }).check();
  await page.getByLabel('Address').fill(flink.url);
  await page.getByLabel('User').fill('ada');
  await page.getByLabel('Password').fill('hunter2');
  await page.getByLabel('Seconds between captures').fill('0.5');
  await ui.button('Test connection').click();
  await expect(ui.dialog).toContainText(/the Flink cluster .* with 1 job, 3 vertices, 2 TaskManagers/);
  await ui.expectAccessible();
  await page.getByLabel('Profile name').fill('flink');
  await ui.button('Save').click();
  await expect(ui.dialog).toContainText('Saved the profile');
  expect(readFileSync(join(server.home, 'profiles.json'), 'utf8')).not.toContain('hunter2');

  await ui.button('Attach').click();
  await expect(ui.incidents).toContainText('parse');
  expect(new Set(flink.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Basic ${btoa('ada:hunter2')}`]),
  );
  await ui.incidents.click();
  await ui.press('s');
  await expect(ui.section('Exception in subtask 0')).toContainText('IOException: <b>no such order</b>');
  await page.getByText('Stack trace').click();
  await expect(page.getByText('Parse.java:7')).toBeVisible();
  await ui.expectAccessible();
});
