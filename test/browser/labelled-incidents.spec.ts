// The main job, on simulated runs that come with their truth and that this project's simulator did not make.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, headwater, ROOT, test } from './fixtures.ts';

const RUNS = join(ROOT, '../shared/incidents');

test.skip(!existsSync(RUNS), 'The labelled runs are not at ../shared/incidents');

/** Returns the run's true faults. */
async function openRun(ui, run) {
  const trace = test.info().outputPath(`${run}.hwtrace`);
  await headwater('import', join(RUNS, `${run}.tar.xz`), '-o', trace);
  await ui.open(trace);
  const { faults } = JSON.parse(readFileSync(join(RUNS, 'labels.json')))[run];
  expect(faults).not.toEqual([]);
  return faults;
}

for (const run of ['028', '014']) {
  test(`steps to the failure of run ${run}, selects its symptom, and sees the root and its spread`, async ({
    page,
    ui,
  }) => {
    const [{ start, at, root, symptom, affected, unaffected }] = await openRun(ui, run);
    const drawn = (entity) => ui.graph.locator(`:is(.node, .link-shape)[data-entity="${entity}"]`);
    const goTo = async (seconds) => {
      await ui.press('g');
      await page.keyboard.type(`${seconds}\n`);
    };

    await goTo(start - 1);
    await expect(drawn(root[0])).toHaveAttribute('data-sign', 'up');
    await expect(async () => {
      await ui.press('ArrowRight');
      expect(await drawn(root[0]).getAttribute('data-sign')).not.toBe('up');
    }).toPass({ intervals: [0] });

    await goTo(at);
    await ui.press('w', 'f');
    await drawn(symptom).click();
    await ui.press('w');
    const rootName = (await drawn(root[0]).locator('> title').textContent()).split('\n')[0];
    await expect(ui.section('From cause to symptom').locator('.hop strong').first()).toHaveText(rootName);
    await expect(ui.graph.locator(`[data-entity="${root[0]}"] .hop-badge`)).toHaveText('cause');

    await ui.inspector.getByRole('button', { name: 'It reached' }).click();
    await expect(ui.section('Reached')).toBeVisible();
    expect(Math.min(affected.length, unaffected.length)).toBeGreaterThan(0);
    for (const entity of affected) await expect(drawn(entity).locator('.hop-badge')).toHaveText(/^\d+$/);
    for (const entity of unaffected)
      await expect(drawn(entity).filter({ hasNot: page.locator('.hop-badge') })).toHaveCount(1);
  });
}

for (const [run, viewport] of [
  ['018', { width: 1280, height: 720 }],
  ['022', { width: 1280, height: 720 }],
  ['009', { width: 1920, height: 1080 }],
]) {
  test(`gets from each symptom of run ${run} to its root and evidence in two actions, by keyboard`, async ({
    page,
    ui,
  }) => {
    await page.setViewportSize(viewport);
    const faults = await openRun(ui, run);
    for (const { symptom, root } of faults) {
      await ui.press('Home');
      await ui.command(symptom, `(PE ${symptom.split(':').at(-1)})`);
      await ui.press('r');
      const cause = ui.inspector.locator('.hop').first();
      // A host by its name, and anything else by the number of its PE.
      const [, host, pe] = /^host:([^/]+)|pe:(\d+)/.exec(root[0]);
      await expect(cause.locator('strong').first()).toContainText(host ?? `PE ${pe})`);
      await expect(cause.getByText(/^(observed|inferred)$/).first()).toBeInViewport();
    }
    await ui.expectAccessible();
  });
}
