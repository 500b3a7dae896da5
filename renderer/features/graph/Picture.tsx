import type { Box } from './geometry.ts';
import { widthOf } from './labels.ts';
import type { Layout } from './layout.ts';
import { Shapes } from './Shapes.tsx';
import type { Spotlight } from './spotlight.ts';

const MARGIN = 24;
const CAPTION_HEIGHT = 34;

interface PictureProps {
  layout: Layout;
  extent: Box;
  spotlight: Spotlight | null;
  caption: string;
  heatLegend: string | null;
}

/** The whole graph in full detail, under a line that says what it shows. */
export function Picture({ layout, extent, spotlight, caption, heatLegend }: PictureProps) {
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
