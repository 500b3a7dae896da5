import { scenario } from '../../engine/simulator/index.ts';
import { expect, TWO_FAULTS, test, traceOf, writeCaptures } from './fixtures.ts';
import { simulatedTrace } from './simulated.ts';

test('opens a trace at its ongoing incident, with the answer showing and its part of the graph in view', async ({
  orders,
}) => {
  await expect(orders.incidents.nth(1)).toHaveAttribute('aria-selected', 'true');
  await expect(orders.selection).toHaveText(/Meter.*→.*Rate/);
  await expect(orders.sentence).toContainText('Meter');
  await expect(orders.node('Invoice')).toBeInViewport({ ratio: 1 });
  await expect(orders.node('Invoice')).toHaveCSS('opacity', '1');
  await expect(orders.node('Intake')).not.toHaveCSS('opacity', '1');
});

test('asks why a sink starved, and visits the evidence without losing the answer', async ({ orders }) => {
  await orders.goTo('14:02:45');
  await orders.find('Store');
  await expect(orders.sentence).toContainText(/Enrich.*crashed/);
  await expect(orders.section('From cause to symptom').locator('.hop strong')).toContainText([
    'Enrich',
    'Score',
    'Store',
  ]);
  for (const [name, badge] of Object.entries({ Enrich: 'cause', Score: '1', Store: '2' })) {
    await expect(orders.node(name).locator('.hop-badge')).toHaveText(badge);
  }
  await expect(orders.node('Meter')).not.toHaveCSS('opacity', '1');

  const answer = await orders.sentence.textContent();
  const evidence = orders.inspector.getByRole('list', { name: 'Evidence' }).getByRole('button').first();
  await expect(evidence).toContainText(/observed.*state running → stopped/);
  await evidence.click();
  await expect(orders.time).toHaveValue(new RegExp(await evidence.locator('time').textContent()));
  await expect(orders.sentence).toHaveText(answer);
  await expect(orders.selection).toContainText('Store');

  await orders.goTo('14:01:05');
  await expect(orders.sentence).toHaveText(answer);
  await orders.press('w');
  await expect(orders.sentence).toContainText('was in no trouble');
});

test('finds the incident that paged among the superseded, and goes on to the one that took its place', async ({
  ui,
  page,
}) => {
  const disturbances = [
    { kind: 'service-failure', host: 'node02', service: 'app', reason: 'crash', at: 60_000 },
    { kind: 'host-loss', host: 'node02', at: 85_000 },
  ];
  await ui.open(await simulatedTrace(scenario('a > b > c > d', { disturbances }), { hosts: true }));
  const rows = page.getByRole('list', { name: 'Superseded incidents' }).getByRole('listitem');
  await expect(ui.incidents).toHaveText([/node02/]);
  await expect(rows).toHaveCount(0);
  await page.getByText('1 superseded').click();
  await expect(rows).toHaveText([/^14:01:\d\d .*app.*Superseded at 14:0.*It failed with node02, which was lost/]);
  await ui.expectAccessible();

  const [time, successor] = await rows.getByRole('button').all();
  await time.click();
  await expect(ui.time).toHaveValue(new RegExp(await time.textContent()));
  await expect(ui.selection).toContainText('app');
  await successor.click();
  await expect(ui.selection).toHaveText(/^(host )?node02$/);
  await expect(ui.incidents).toHaveAttribute('aria-selected', 'true');
});

test('is told why an incident that proved harmless has no successor', async ({ ui, page }) => {
  const disturbances = [{ kind: 'silence', operator: 'src', at: 120_000, for: 60_000, every: 180_000 }];
  await ui.open(await simulatedTrace(scenario('src > sink', { disturbances }), { until: 900_000 }));
  await expect(page.getByText('No incident stands.')).toBeVisible();
  await page.getByText('1 superseded').click();
  const row = page.getByRole('list', { name: 'Superseded incidents' }).getByRole('listitem');
  await expect(row).toContainText(/src.*it is a habit/);
  await expect(row.getByRole('button')).toHaveText([/^14:0/]);
});

test('sees the graph also when the first answer fails', async ({ ui, page }) => {
  await page.route('**/api/why', (route) => route.fulfill({ status: 500, json: { error: 'It could not be read.' } }));
  const disturbances = [{ kind: 'crash', pe: 'src', at: 60_000 }];
  await ui.open(await simulatedTrace(scenario('src > sink', { disturbances })));
  await expect(ui.inspector).toContainText('It could not be read.');
  await expect(ui.node('src')).toBeInViewport({ ratio: 1 });
});

test('is told that a job was not observed, which is not that it had no trouble', async ({ ui }) => {
  const edit = (xml, time) =>
    time < Date.UTC(2026, 2, 12, 14, 2) ? xml.replace(/<job [^>]*Billing.*?<\/job>/s, '') : xml;
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('late'), [], { edit })));
  await ui.find('Invoice');
  await ui.press('w');
  await expect(ui.sentence).toContainText('was in no trouble');
  await ui.press('Home');
  await expect(ui.inspector.locator('.asked-at')).toContainText('not observed');
  await expect(ui.sentence).not.toContainText('no trouble');
  await ui.expectAccessible();
});

test('is told in State too when its values are only carried on', async ({ ui }) => {
  const edit = (xml, time) =>
    time > Date.UTC(2026, 2, 12, 14, 1) && time < Date.UTC(2026, 2, 12, 14, 3)
      ? xml.replace(/<job [^>]*Billing.*?<\/job>/s, '')
      : xml;
  const folder = writeCaptures(test.info().outputPath('hole'), [], { edit });
  await ui.open(await traceOf(folder));
  await ui.find('Invoice');
  await ui.goTo('14:02:05');
  await ui.press('w');
  await expect(ui.inspector.locator('.asked-at')).toContainText('not observed');
  const sentence = await ui.sentence.textContent();
  await ui.press('s');
  await expect(ui.inspector.locator('.stale-note')).toHaveText(sentence);
  await ui.press('End');
  await expect(ui.inspector.locator('.stale-note')).toHaveCount(0);
});

test('is told that a victim ended with its run, which is no recovery', async ({ ui }) => {
  const disturbances = [
    { kind: 'crash', pe: 'src', at: 60_000 },
    { kind: 'cancel', job: 'A', at: 150_000 },
  ];
  await ui.open(await simulatedTrace(scenario('A: src > sink\nB: other > end', { disturbances })));
  await ui.press('i');
  await expect(ui.section('Reached')).toContainText(/sink.*ended with its run at 14:02/);
});

test('copies the next step’s command', async ({ page, context, orders }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await orders.incidents.first().click();
  await expect(orders.sentence).toContainText('Enrich');
  await orders.button('Copy the command').first().click();
  await expect(orders.button('Copied')).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^streamtool .*\d+/);
});

test('follows a crash’s impact into another job, and goes to a victim’s recovery', async ({ orders }) => {
  await orders.incidents.first().click();
  await expect(orders.sentence).toContainText('Enrich');
  await orders.inspector.getByRole('button', { name: 'It reached' }).click();
  const victim = (name) => orders.section('Reached').locator('.hop', { hasText: name });
  await expect(victim('Parse')).toContainText('blocked');
  await expect(victim('Archive')).toContainText('starved');
  await expect(victim('Invoice')).toHaveCount(0);
  await expect(orders.section('Reached')).not.toContainText('≈');
  await expect(orders.node('Archive').locator('.hop-badge')).toHaveText('3');
  await expect(orders.inspector.getByRole('term')).toHaveText([/dropped/, /never came/, /late/, /owed/]);
  await expect(orders.section('Furthest behind')).toContainText(
    /Intake.*behind, about \d+ s of input, caught up by 14:03:/,
  );
  await victim('Archive').getByTitle('Go to the recovery').click();
  await expect(orders.time).toHaveValue(/14:03:/);
});

test('sees how far a source is behind, and where the time goes', async ({ page, orders }) => {
  await orders.incidents.first().click();
  await orders.inspector.getByRole('button', { name: 'It reached' }).click();
  await orders.section('Furthest behind').getByTitle('Go to the peak').click();
  await page.getByRole('tab', { name: 'Latency' }).click();
  await expect(page.getByText(/It takes about \d+ s from Intake .* of it at Intake/)).toBeVisible();
  await page.getByRole('listbox', { name: 'Where the time is spent' }).getByRole('option').first().click();
  await orders.inspector.getByRole('tab', { name: 'State' }).click();
  await expect(orders.inspector).toContainText(/About [\d,]+ behind.*Estimated from its usual rate/);
});

test('asks why of an event, by keyboard alone', async ({ page, orders }) => {
  await orders.press('Home', '/');
  await page.keyboard.type('archive\n');
  await expect(orders.events.filter({ hasNotText: 'Archive' })).toHaveCount(0);
  await orders.press('ArrowRight', 'Shift+W');
  await expect(orders.selection).toContainText('Archive');
  await expect(orders.sentence).toContainText(/Enrich.*crashed/);
});

test('sees a lost host and its PEs first, and on demand what that reached', async ({ ui }) => {
  const loss = { kind: 'host-loss', host: 'node02', at: 120_000 };
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('host'), [loss], { hosts: true })));
  await expect(ui.selection).toContainText('node02');
  await expect(ui.inspector.locator('.inspector-heading .tag')).toHaveText('failed');
  const host = ui.graph.getByRole('complementary', { name: /node02/ });
  await expect(host.getByRole('button', { name: 'Enrich' })).toBeVisible();
  await expect(ui.node('Enrich')).toHaveCSS('opacity', '1');
  await expect(ui.graph.locator('.hop-badge')).toHaveCount(0);
  const lit = ui.graph.locator('.node[data-involved=true]');
  const direct = await host.getByRole('listitem').count();
  await expect(lit).toHaveCount(direct);
  const beyond = host.getByRole('button', { name: /beyond/ });
  const further = Number(/\d+/.exec(await beyond.textContent()));
  await beyond.click();
  await expect(lit).toHaveCount(direct + further);
  // Before the system says so, the host is already no calmer than what it took along.
  await ui.goTo('14:02:15');
  await expect(host).toHaveAttribute('data-level', 'error');

  const marked = ui.graph.locator('.node:has([data-level=host])');
  await ui.press('End', 's');
  const placed = ui.section('PEs placed here').getByRole('listitem');
  await expect(placed.filter({ hasText: 'Enrich' })).toHaveCount(1);
  await expect(marked).toHaveCount(await placed.count());
});

test('filters the incidents by job, severity and time', async ({ page, orders }) => {
  await orders.button('Filter incidents').click();
  const job = page.getByRole('combobox', { name: 'Job' });
  await job.selectOption({ index: 2 });
  await expect(orders.incidents).toHaveText([/Enrich/]);
  await job.selectOption('');
  await page.getByRole('textbox', { name: 'From' }).fill('14:04:30');
  await expect(orders.incidents).toHaveText([/Meter/]);
  await page.getByRole('combobox', { name: 'Severity' }).selectOption('minor');
  await expect(page.getByText('No incident matches.')).toBeVisible();
});

test('sees markup and quotes in names as text, in every panel', async ({ page, ui }) => {
  const name = `<b id="x">'&"];a->b`;
  const escaped = name.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');
  const edit = (xml) => xml.replaceAll('Enrich', escaped).replaceAll('Orders', escaped);
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('markup'), [TWO_FAULTS[0]], { edit })));
  const label = ui.graph.locator('.node .name.near');
  for (const part of [ui.sentence, ui.selection, ui.incidents, ui.events, ui.timeline, label]) {
    await expect(part.filter({ hasText: name })).not.toHaveCount(0);
  }
  await expect(page.getByRole('treeitem', { selected: true })).toContainText(name);
  await expect(ui.graph.locator('.node')).toHaveCount(10);
  await expect(page.locator('#x')).toHaveCount(0);
});

test('asks about trouble in the last snapshot, and is told that the answer is provisional', async ({ ui }) => {
  const cut = { ...TWO_FAULTS[1], at: 293_000 };
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('fresh'), [cut])));
  await ui.page
    .getByRole('list', { name: 'Provisional causes' })
    .getByRole('button', { name: /Meter.*Rate/ })
    .click();
  await expect(ui.sentence).toContainText(/Meter.*Rate/);
  await expect(ui.inspector.getByText('provisional', { exact: true })).toBeVisible();
});

test('reads why an answer is as sure as it is, and what the captures lack', async ({ ui }) => {
  const slowdown = { kind: 'slow', operator: 'Enrich', at: 120_000 };
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('slow'), [slowdown])));
  await expect(ui.section('Not captured')).toContainText(/host/i);
  const confidence = ui.inspector.getByRole('group');
  await expect(confidence).toContainText(/Confidence 0\.\d\d/);
  if ((await confidence.getAttribute('open')) === null) await confidence.getByText('Confidence').click();
  await expect(confidence.getByRole('listitem').first()).toBeVisible();
});

test('turns to the alternative when a job has two faults at once', async ({ ui }) => {
  const crashes = ['Enrich', 'Store'].map((pe) => ({ kind: 'crash', pe, at: 120_000 }));
  await ui.open(await traceOf(writeCaptures(test.info().outputPath('two'), crashes)));
  await ui.goTo('14:02:45');
  await ui.find('Orders');
  await expect(ui.selection).toContainText('Orders');
  const alternative = ui.section('Alternatives').getByRole('button').first();
  const name = await alternative.locator('strong').textContent();
  await expect(ui.node(name).locator('[data-hop="0"]')).toHaveCount(0);

  await alternative.click();
  await expect(ui.sentence).toContainText(name);
  await expect(ui.node(name).locator('[data-hop="0"]')).toHaveCount(1);
  await expect(ui.graph.locator('[data-hop="0"]')).toHaveCount(1);
});
