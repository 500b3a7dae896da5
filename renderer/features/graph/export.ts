import fontUrl from '@fontsource-variable/inter/files/inter-latin-wght-normal.woff2?url';
import { createElement } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { showError } from '../../session/app.ts';
import { currentSession, SessionContext, sessionState, whileOpen } from '../../session/session.ts';
import { dateAndTime, zoneLabel } from '../../session/times.ts';
import { saveFile } from '../../ui/save-file.ts';
import { Picture } from './Picture.tsx';
import { graphView } from './view.ts';

const INHERITED_STYLES = [
  'fill',
  'fill-opacity',
  'stroke',
  'stroke-width',
  'stroke-opacity',
  'stroke-dasharray',
  'stroke-linecap',
  'stroke-linejoin',
  'font-family',
  'font-size',
  'font-style',
  'font-weight',
  'text-anchor',
];

/** Saves the whole graph as it stands at the cursor, as a file that needs no other. */
export async function saveGraphSvg(): Promise<void> {
  try {
    const font = await whileOpen(fetch(fontUrl).then(async (reply) => dataUrlOf(await reply.blob())));
    const { trace, cursor } = sessionState();
    const time = dateAndTime(cursor.time);
    const caption = `${trace.overview.name}${trace.overview.simulated ? ' (simulated)' : ''} at ${time} ${zoneLabel(cursor.time)}`;
    const face = `@font-face{font-family:"Inter Variable";font-weight:100 900;src:url(${font})}`;
    const style = `<style>${face}text{font-variant-ligatures:no-contextual}</style>`;
    const svg = drawn(caption).replace(/<\/svg>$/, `${style}</svg>`);
    saveFile(`${trace.overview.name} ${time.replaceAll(':', '')}.svg`, new Blob([svg], { type: 'image/svg+xml' }));
  } catch (error) {
    showError(error);
  }
}

function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.readAsDataURL(blob);
  });
}

/** Draws it in the page, out of sight, to learn what the style sheets and the theme make of it. */
function drawn(caption: string): string {
  const { layout, spotlight, heatLegend } = graphView.get();
  if (!layout?.extent) throw new Error('There is no graph to save.');
  const holder = document.body.appendChild(document.createElement('div'));
  holder.className = 'graph out-of-sight';
  const root = createRoot(holder);
  try {
    const picture = createElement(Picture, { layout, extent: layout.extent, spotlight, caption, heatLegend });
    flushSync(() => root.render(createElement(SessionContext, { value: currentSession() }, picture)));
    return new XMLSerializer().serializeToString(styledCopy(holder.firstElementChild!)!);
  } finally {
    root.unmount();
    holder.remove();
  }
}

/** With styles as attributes, which every program that reads SVG knows. Null for what does not show. */
function styledCopy(element: Element, inherited: string[] = []): Element | null {
  if (element.localName === 'title') return element.cloneNode(true) as Element;
  const style = getComputedStyle(element);
  if (style.display === 'none' || element.matches('.reach:not(.outline), [data-toggle]')) return null;
  const copy = element.cloneNode() as Element;
  for (const name of copy.getAttributeNames()) if (/^(class$|data-|aria-)/.test(name)) copy.removeAttribute(name);
  const values = INHERITED_STYLES.map((name) => style.getPropertyValue(name));
  INHERITED_STYLES.forEach((name, index) => {
    if (values[index] === inherited[index]) copy.removeAttribute(name);
    else copy.setAttribute(name, values[index]!);
  });
  if (style.opacity !== '1') copy.setAttribute('opacity', style.opacity);
  for (const child of element.childNodes)
    copy.append((child instanceof Element ? styledCopy(child, values) : child.cloneNode()) ?? '');
  return copy;
}
