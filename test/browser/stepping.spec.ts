import { expect, test, traceOf, writeCaptures } from './fixtures.ts';

test('steps over a crash event by event, and back, while the graph holds still', async ({ orders }) => {
  await orders.goTo('14:01:55');
  await expect(orders.node('Enrich')).toHaveAttribute('data-level', 'ok');
  const view = await orders.view();
  const broken = orders.graph.locator('.link-shape[data-sign=broken]');

  await orders.press('ArrowRight');
  await expect(orders.currentEvent).toContainText('Enrich');
  await expect(orders.node('Enrich')).not.toHaveAttribute('data-level', 'ok');
  await expect(broken).toHaveCount(0);

  await orders.press('Shift+ArrowRight');
  await expect(broken).not.toHaveCount(0);

  await orders.press('Shift+ArrowLeft');
  await expect(orders.node('Enrich')).toHaveAttribute('data-level', 'ok');
  await expect(broken).toHaveCount(0);
  expect(await orders.view()).toEqual(view);
});

test('holds an arrow key down over a slow tunnel, and no step is lost', async ({ page, orders }) => {
  await orders.press('Home');
  await expect(orders.position).toContainText('event 0 /');
  const { promise: released, resolve: release } = Promise.withResolvers();
  await page.route('**/api/*', (route) => released.then(() => route.continue()));
  for (let repeat = 0; repeat < 20; repeat++) await page.keyboard.down('ArrowRight');
  for (let repeat = 0; repeat < 7; repeat++) await page.keyboard.down('ArrowLeft');
  // Asking waits for the cursor to rest, so the tab tells when all steps are done.
  await orders.press('i');
  release();
  await expect(orders.inspector.getByRole('tab', { selected: true })).toHaveText('Impact');
  expect(await orders.position.textContent()).toContain('event 13 /');
});

test('steps within one incident, and stops at its ends', async ({ page, orders }) => {
  const scope = page.getByRole('combobox', { name: 'Step through' });
  await scope.selectOption({ index: 2 });
  await expect(orders.time).toHaveValue(/14:01:5/);
  await orders.press('End');
  await expect(orders.time).toHaveValue(/14:03:/);
  const end = await orders.time.inputValue();
  await orders.press('Shift+ArrowRight', 'ArrowRight', 'i');
  await expect(orders.inspector.getByRole('tab', { selected: true })).toHaveText('Impact');
  await expect(orders.time).toHaveValue(end);
  await expect(orders.events.filter({ hasText: 'Meter' })).toHaveCount(0);

  await scope.selectOption('The whole trace');
  await orders.press('End');
  await expect(orders.position).toContainText('snapshot 31 / 31');
  await expect(orders.events.filter({ hasText: 'Meter' })).not.toHaveCount(0);
});

test('plays from the start to the end, where it stops', async ({ page, orders }) => {
  await orders.button('First snapshot').click();
  await page.getByRole('combobox', { name: 'Speed' }).selectOption('256×');
  await orders.button('Play').click();
  await expect(orders.position).toContainText('snapshot 31 / 31');
  await expect(orders.button('Play')).toBeVisible();
});

test('scrubs the timeline', async ({ page, orders }) => {
  const { x, y, width } = await page.getByRole('slider').boundingBox();
  await page.mouse.move(x + 2, y + 10);
  await page.mouse.down();
  await expect(orders.position).toContainText('snapshot 1 /');
  await page.mouse.move(x + width / 2, y + 10, { steps: 12 });
  await page.mouse.up();
  await expect(orders.position).toContainText('snapshot 16 /');
});

test('types a time to go to, and is told when it is none or lies outside the trace', async ({ page, orders }) => {
  for (const [text, complaint] of [
    ['lunch', 'is not a time'],
    ['15:00', 'after this trace'],
  ]) {
    await orders.time.fill(text);
    await orders.press('Enter');
    await expect(page.getByRole('alert')).toContainText(complaint);
  }
  await orders.press('Escape', 'g');
  await page.keyboard.type('14:01:05\n');
  await expect(orders.position).toContainText('snapshot 7 /');
});

test('filters the events, and steps through only those', async ({ page, orders }) => {
  await expect(page.getByText('Order between two snapshots is inferred')).toBeVisible();
  await orders.press('Home', '/');
  await page.keyboard.type('invoice\n');
  await expect(orders.events.filter({ hasNotText: 'Invoice' })).toHaveCount(0);
  await orders.press('ArrowDown');
  await expect(orders.currentEvent).toContainText('Invoice');
  await expect(orders.selection).toContainText('Invoice');
  await orders.press('/');
  await page.keyboard.type('no such thing');
  await expect(page.getByText('No event matches.')).toBeVisible();
});

test('sees a gap in the captures, and a brief pause only after asking for blips', async ({ page, ui }) => {
  const pause = { kind: 'hang', operator: 'Invoice', at: 55_000, for: 9_000 };
  const edit = (xml, time) => (new Date(time).getUTCMinutes() === 3 ? null : xml);
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('quiet'), [pause], { edit })));
  await expect(page.getByText('No incident was found')).toContainText(/gaps, \d\d s in all, were not observed/);
  await expect(ui.timeline.getByRole('button', { name: 'No captures' })).toBeVisible();
  const blips = ui.events.filter({ hasText: 'blip' });
  await expect(blips).toHaveCount(0);
  await page.getByRole('checkbox', { name: 'Blips' }).check();
  await expect(blips).not.toHaveCount(0);
});

test('leaves an empty filter with one Escape, and sees that a filtered count is not of all events', async ({
  orders,
}) => {
  const [filter, mark] = [orders.page.locator('#filter-events'), orders.position.getByLabel('narrowed')];
  await orders.press('/');
  await expect(filter).toBeFocused();
  await orders.press('Escape');
  await expect(filter).not.toBeFocused();
  await expect(mark).toHaveCount(0);
  await filter.fill('Enrich');
  await expect(mark).toBeVisible();
  await filter.fill('');
  await expect(mark).toHaveCount(0);
});
