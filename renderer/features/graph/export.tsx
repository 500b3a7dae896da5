import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { showError } from '../../session/app.ts';
import { currentSession, SessionContext, sessionState, whileOpen } from '../../session/session.ts';
import { dateAndTime, zoneLabel } from '../../session/times.ts';
import { saveFile } from '../../ui/save-file.ts';
import { widthOf } from './labels.ts';
import { Shapes } from './Shapes.tsx';
import { graphView } from './view.ts';

const MARGIN = 24;
const CAPTION_HEIGHT = 34;

const INHERITED_STYLES = [
  'fill',
  'fill-opacity',
  'stroke',
  'stroke-width',
  'stroke-opacity',
  'stroke-dasharray',
  'stroke-linecap',
  'stroke-linejoin',
  'paint-order',
  'font-family',
  'font-size',
  'font-style',
  'font-weight',
  'text-anchor',
];

/** Saves the whole graph as it stands at the cursor, as a file that needs no other. */
export async function saveGraphSvg(): Promise<void> {
  try {
    const font = await whileOpen(import('@fontsource-variable/inter/files/inter-latin-wght-normal.woff2?inline'));
    const { trace, cursor } = sessionState();
    const time = dateAndTime(cursor.time);
    const caption = `${trace.overview.name}${trace.overview.simulated ? ' (simulated)' : ''} at ${time} ${zoneLabel(cursor.time)}`;
    const face = `@font-face{font-family:"Inter Variable";font-weight:100 900;src:url(${font.default})}`;
    const style = `<style>${face}text{font-variant-ligatures:no-contextual}</style>`;
    const svg = drawn(caption).replace(/<\/svg>$/, `${style}</svg>`);
    saveFile(`${trace.overview.name} ${time.replaceAll(':', '')}.svg`, new Blob([svg], { type: 'image/svg+xml' }));
  } catch (error) {
    showError(error);
  }
}

/** Draws it in the page, out of sight, to learn what the style sheets and the theme make of it. */
function drawn(caption: string): string {
  const picture = pictureOf(caption);
  const holder = document.body.appendChild(document.createElement('div'));
  holder.className = 'graph out-of-sight';
  const root = createRoot(holder);
  try {
    flushSync(() => root.render(<SessionContext value={currentSession()}>{picture}</SessionContext>));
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

/** The whole graph in full detail, under a line that says what it shows. */
function pictureOf(caption: string) {
  const { layout, spotlight, heatLegend } = graphView.get();
  if (!layout?.extent) throw new Error('There is no graph to save.');
  const { extent } = layout;
  const title = heatLegend ? `${caption}. ${heatLegend}` : caption;
  const page = {
    x: extent.x - MARGIN,
    y: extent.y - MARGIN - CAPTION_HEIGHT,
    width: Math.max(extent.width, widthOf(title)) + 2 * MARGIN,
    height: extent.height + 2 * MARGIN + CAPTION_HEIGHT,
  };
  return (
    <svg
      width={page.width}
      height={page.height}
      viewBox={`${page.x} ${page.y} ${page.width} ${page.height}`}
      data-detail="near"
      data-spotlight={spotlight !== null}
    >
      <title>{title}</title>
      <rect className="backdrop" {...page} />
      <text x={extent.x} y={extent.y - CAPTION_HEIGHT + 8}>
        {title}
      </text>
      <Shapes layout={layout} spotlight={spotlight} detail="near" titled area={null} />
    </svg>
  );
}
