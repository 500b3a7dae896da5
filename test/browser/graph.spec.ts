import { mkdirSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { randomScenario, scenario } from '../../engine/simulator/index.ts';
import { installStreamtool } from '../support/streamtool.ts';
import { expect, test } from './fixtures.ts';
import { simulatedTrace } from './simulated.ts';

const MENU = 'Colour and group the graph';
const headings = (ui) => ui.graph.locator('.group-heading');

async function attachTo(ui, topology) {
  const folder = test.info().outputPath('streamtool');
  mkdirSync(folder, { recursive: true });
  const streamtool = installStreamtool(folder, { topology });
  await ui.page.goto(ui.url);
  await ui.button('Attach…').click();
  await ui.page.getByLabel('Path of streamtool').fill(streamtool.path);
  await ui.page.getByLabel('Seconds between captures').fill('1');
  await ui.button('Attach').click();
  await ui.drawn();
  return streamtool;
}

async function pick(ui, name) {
  await ui.button(MENU).click();
  await ui.page.getByRole('menuitemradio', { name, exact: true }).click();
}

test('colours the graph by rate, congestion and a metric, and by condition again', async ({ page, orders }) => {
  await orders.goTo('14:02:45');
  await orders.press('s', 'f');
  const view = await orders.view();
  const scale = page.getByRole('complementary', { name: 'Colour scale' });
  await pick(orders, 'Rate');
  await expect(orders.node('Store')).toHaveAttribute('data-heat', '0');
  await expect(orders.node('Invoice')).toHaveAttribute('data-heat', /[1-5]/);
  await expect(orders.node('Enrich').locator('.icon-badge')).toBeVisible();

  await orders.command('Colour the graph by congestion');
  await expect(scale).toContainText('100%');
  await expect(orders.node('Parse')).toHaveAttribute('data-heat', '5');

  await orders.button(MENU).press('Enter');
  await expect(page.getByRole('menuitemradio', { name: 'Condition' })).toBeFocused();
  await orders.expectAccessible();
  await orders.press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await page.getByRole('menuitemradio', { name: 'nResidentMemoryConsumption' }).press('Enter');
  await expect(scale).toContainText(/nResidentMemoryConsumption.*[MG]B/);
  await orders.node('Store').hover();
  await expect(orders.node('Store').locator('> title')).toContainText(/\d [MG]B/);
  expect(await orders.view()).toEqual(view);

  await orders.button('Colour by condition again').click();
  await expect(orders.graph.locator('[data-heat]')).toHaveCount(0);
});

test('groups the graph by host, which holds still until asked to follow the PEs that moved', async ({ ui }) => {
  const disturbances = [{ kind: 'host-loss', host: 'node02', at: 60_000, relocateAfter: 60_000 }];
  await ui.open(
    await simulatedTrace(scenario('Read(host=node01) > Parse(host=node02) > Store(host=node03)', { disturbances })),
  );
  await ui.goTo('14:00:35');
  await pick(ui, 'Host');
  await expect(headings(ui).locator('.group-name')).toHaveText(['node01', 'node02', 'node03']);
  await ui.press('Escape');
  await expect(ui.graph.getByText('Select a PE to see its connections')).toBeVisible();
  const view = await ui.view();
  await ui.goTo('14:03:35');
  await expect(ui.button('Regroup: 1 PE elsewhere now')).toBeVisible();
  expect(await ui.view()).toEqual(view);
  await ui.button('Regroup: 1 PE elsewhere now').click();
  await expect(headings(ui).filter({ hasText: 'node02' })).toHaveCount(0);
  await ui.command('Group the graph by job');
  await expect(headings(ui)).toHaveText([/Main/]);
});

test('saves the graph as an SVG that looks the same on its own', async ({ page, context, orders }) => {
  await orders.goTo('14:02:45');
  await orders.press('s');
  const fill = await orders
    .node('Enrich')
    .locator('.body')
    .evaluate((body) => getComputedStyle(body).fill);
  const [download] = await Promise.all([page.waitForEvent('download'), orders.choose(MENU, 'Save as SVG')]);
  const file = test.info().outputPath(download.suggestedFilename());
  await download.saveAs(file);
  expect(readFileSync(file, 'utf8')).not.toMatch(/var\(|href=|url\((?!data:)|class=/);

  const viewer = await context.newPage();
  await viewer.goto(pathToFileURL(file).href);
  await expect(viewer.locator('svg > text').first()).toHaveText(/^orders \(simulated\) at 2026-03-12 14:02:4\d UTC$/);
  await expect(viewer.locator('g:has(> title:text-matches("^Enrich .PE \\\\d+.\\\\s+stopped")) > rect')).toHaveCSS(
    'fill',
    fill,
  );
  await expect(viewer.locator('text', { hasText: 'Invoice' })).toBeVisible();
});

test('finds the trouble in a large instance from far out, and gets around it', async ({ page, ui }) => {
  const played = randomScenario(1, { pes: 300 });
  played.disturbances.push({ kind: 'crash', pe: 'pe:150', at: 35_000 });
  await ui.open(await simulatedTrace(played, { until: 70_000 }));
  const pe = (id) => ui.graph.locator(`.node[data-entity$="/pe:${id}"]`);
  await expect(pe(150)).toBeInViewport();
  await expect(pe(1)).toHaveCount(0);

  await ui.press('Escape');
  await ui.button('Expand all jobs').click();
  await expect(ui.graph.locator('.sketched-nodes')).toHaveCount(played.jobs.length);
  await expect(pe(150)).toBeAttached();
  expect(await ui.graph.locator('.node').count()).toBeLessThan(40);
  await ui.graph.locator('.beacon[data-level=error]').first().click();
  await expect(ui.graph.locator('.sketch')).toHaveCount(0);
  await expect(ui.graph.locator('.group-heading:has([data-level=error])').first()).toBeInViewport();
  expect(await ui.graph.locator('.node').count()).toBeLessThan(200);
  await ui.expectAccessible();

  await page.getByRole('img', { name: 'Minimap' }).click({ position: { x: 8, y: 5 } });
  await expect(pe(1)).toBeInViewport();

  await ui.button('Collapse all jobs').click();
  await expect(ui.graph.locator('.node')).toHaveCount(0);
  await ui.find('pe:290');
  await expect(pe(290)).toBeInViewport();
});

test('watches a live graph hold still while a job arrives, and sees an alert on it', async ({ ui }) => {
  const streamtool = await attachTo(ui, 'Orders: Intake > Parse > Store\nAudit(later): Read > Archive');
  const place = await ui.node('Parse').boundingBox();
  streamtool.inject({ kind: 'submit', job: 'Audit' });
  await expect(ui.node('Archive')).toBeAttached();
  expect(await ui.node('Parse').boundingBox()).toEqual(place);

  streamtool.inject({ kind: 'crash', pe: 'Parse' });
  await expect(ui.node('Parse').locator('.alert-badge')).toBeVisible();
  await ui.node('Parse').click();
  await expect(ui.inspector.getByRole('status')).toContainText('firing since');
});

test('sees the lane of a job that gets into trouble, among more jobs than the timeline shows', async ({ page, ui }) => {
  const topology = Array.from({ length: 20 }, (_, job) => `Job${job}: Read${job} > Store${job}`).join('\n');
  const streamtool = await attachTo(ui, topology);
  const lane = page.locator('.timeline-lanes').getByRole('button', { name: 'Job19' });
  await expect(lane).toHaveCount(0);
  streamtool.inject({ kind: 'crash', pe: 'Store19' });
  await expect(ui.node('Store19').locator('.alert-badge')).toBeAttached();
  await expect(lane).toBeInViewport({ ratio: 0.9 });
});

test('sees a job that is submitted again and again in one place', async ({ ui }) => {
  const again = { kind: 'submit', job: 'Batch', at: 15_000, for: 30_000, every: 50_000 };
  await ui.open(
    await simulatedTrace(scenario('Main: src > sink\nBatch(later): Main/src > sum', { disturbances: [again] })),
  );
  await ui.goTo('14:00:35');
  await expect(headings(ui)).toContainText(['Main', 'Batch (job 2)']);
  const view = await ui.view();
  await ui.goTo('14:02:15');
  await expect(headings(ui)).toContainText(['Main', 'Batch (job 4)']);
  await expect(headings(ui)).toHaveCount(2);
  expect(await ui.view()).toEqual(view);
});
