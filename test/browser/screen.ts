import { AxeBuilder } from '@axe-core/playwright';
import { expect } from '@playwright/test';

const AXE_OPTIONS = {
  // The themes differ only in their colours.
  dark: { runOnly: ['color-contrast', 'link-in-text-block'] },
  // This rule is slow, and what it finds is never serious.
  light: { rules: { region: { enabled: false } } },
};

/** The parts of the page, by the names that a user knows them by. */
export class Screen {
  constructor(page, url) {
    this.page = page;
    this.url = url;
    const region = (name) => page.getByRole('region', { name, exact: true });
    this.graph = region('Graph');
    this.inspector = region('Inspector');
    this.timeline = region('Timeline');
    this.report = region('Import report');
    this.incidents = region('Incidents').getByRole('listbox').getByRole('option');
    this.events = page.getByRole('listbox', { name: 'Events' }).getByRole('option');
    this.currentEvent = this.events.and(page.getByRole('option', { selected: true }));
    this.selection = this.inspector.getByRole('heading', { level: 2 });
    this.sentence = this.inspector.locator('.sentence');
    this.alerts = page.getByRole('listbox', { name: 'Alerts' }).getByRole('option');
    this.breakpoints = region('Breakpoints');
    this.watches = region('Watches');
    this.dialog = page.getByRole('dialog');
    this.remark = page.locator('.remark');
    this.time = page.getByRole('textbox', { name: 'Go to time' });
    this.position = page.locator('.toolbar-position');
  }

  async open(trace) {
    const named = `trace=${encodeURIComponent(trace)}`;
    // This server's start page, if it is there, is sent to the trace as by the browser's history, which saves loading it.
    if (this.page.url().startsWith(`${new URL(this.url).origin}/`) && this.page.url().endsWith('#')) {
      await this.page.evaluate((fragment) => {
        history.replaceState(history.state, '', fragment);
        dispatchEvent(new PopStateEvent('popstate'));
      }, `#${named}`);
    } else await this.page.goto(`${this.url}&${named}`);
    await this.drawn();
  }

  async drawn() {
    await expect(this.graph.locator('.node').first()).toBeVisible();
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  tab(name) {
    return this.page.getByRole('tab', { name: new RegExp(`^${name}`) });
  }

  box(name) {
    return this.page.getByRole('combobox', { name, exact: true });
  }

  /** Types into the palette, and takes the first result once it reads as `result`. */
  async command(text, result = text) {
    await this.press('Control+k');
    await this.page.keyboard.type(text);
    await expect(this.dialog.locator('[data-active-item][role=option]')).toContainText(result);
    await this.press('Enter');
  }

  async choose(menu, item) {
    await this.page.getByRole('button', { name: menu }).click();
    await this.page.getByRole('menuitem', { name: item }).click();
  }

  /** Has axe check what is on the screen, in both themes. */
  async expectAccessible() {
    for (const [colorScheme, options] of Object.entries(AXE_OPTIONS)) {
      await this.page.emulateMedia({ colorScheme });
      // Sending axe's source, and describing each element that passes, take longer than the checks.
      const axeSource = (await this.page.evaluate(() => 'axe' in window)) ? '// loaded' : undefined;
      const axe = new AxeBuilder({ page: this.page, axeSource }).options({ ...options, resultTypes: ['violations'] });
      const { violations } = await axe.setLegacyMode().analyze();
      const serious = violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
      expect.soft(serious, `in the ${colorScheme} theme`).toEqual([]);
    }
  }

  section(name) {
    return this.inspector.getByRole('region', { name, exact: true });
  }

  node(name) {
    return this.graph.locator('.node', { has: this.page.locator('> title', { hasText: name }) });
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Moves the cursor to the snapshot at or before a clock time that ends in 5, in a trace taken every 10 s. */
  async goTo(clock) {
    await this.time.fill(clock);
    await this.time.press('Enter');
    await expect(this.time).toHaveValue(new RegExp(`${clock.slice(0, -1)}[0-2]$`));
  }

  async find(name) {
    await this.press('n');
    await this.page.keyboard.type(name);
    await this.press('Enter');
  }

  /** The pan and zoom of the graph, and the place of everything in it. */
  view() {
    return this.graph.locator('.world, .node').evaluateAll((all) => all.map((each) => each.getAttribute('transform')));
  }
}
