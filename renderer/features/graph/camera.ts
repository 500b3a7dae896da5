import { pointer, select, type ZoomTransform, zoom, zoomIdentity, zoomTransform } from 'd3';
import { fitting, isSeen, keptWithin, READABLE_SCALE, type Room, readable, uncovering, type View } from './framing.ts';
import type { Box, Point, Size } from './geometry.ts';

const GLIDE = 220;

/** Letters of a group's title that would be smaller than this, against their usual size, are left out. */
const SMALLEST_TITLE = 0.5;
/** How many times its size a title may be drawn, to stay legible from afar. */
export const LARGEST_TITLE = 5;

const LARGEST_STRETCH = 2;
/** Below this, a group in trouble has a beacon in place of its title. */
export const BEACON_SCALE = 0.3;

/** How much is drawn: all; names but no figures; or neither. */
export type Detail = 'near' | 'middle' | 'far';

/** The part of the graph that is in view. */
export interface Viewport {
  visible: Box;
  scale: number;
  detail: Detail;
  /** Whether any group's title can be legible. */
  titled: boolean;
}

/** Pans and zooms by setting attributes, so that React draws nothing anew meanwhile. */
export class Camera {
  readonly #frame: HTMLElement;
  readonly #sheet: HTMLElement;
  readonly #svg: SVGSVGElement;
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent([0.005, 2.5]).clickDistance(4);
  readonly #watchers = new Set<(viewport: Viewport, resting: boolean) => void>();
  #placed = false;
  /** The transform that the drawing has. The sheet makes up the difference in the midst of a move. */
  #drawn = zoomIdentity;
  /** Set for a drawing that is too large to draw anew on each frame. */
  heavy = false;
  /** Kept, since measuring in the midst of a move would force a layout of the page. */
  #room: Size;

  /** `frame` holds a sheet, which holds the drawing. */
  constructor(frame: HTMLElement) {
    this.#frame = frame;
    this.#sheet = frame.firstElementChild as HTMLElement;
    this.#svg = frame.querySelector('svg')!;
    this.#room = frame.getBoundingClientRect();
    this.#zoom
      .extent(() => [
        [0, 0],
        [this.#room.width, this.#room.height],
      ])
      .on('zoom', () => {
        this.#move();
        this.#report(false);
      })
      .on('end', () => {
        this.draw();
        this.#report(true);
      });
    select(frame).call(this.#zoom).on('dblclick.zoom', null);
    new ResizeObserver(([entry]) => {
      this.#room = entry!.contentRect;
      this.#report(true);
    }).observe(frame);
  }

  /** Tells the watcher what is in view: now, on each frame of a move, and at rest. Returns a function that ends it. */
  watch(watcher: (viewport: Viewport, resting: boolean) => void): () => void {
    this.#watchers.add(watcher);
    if (this.#placed) watcher(this.viewport, true);
    return () => this.#watchers.delete(watcher);
  }

  get placed(): boolean {
    return this.#placed;
  }

  get viewport(): Viewport {
    const { scale } = this;
    const detail = scale >= 0.8 ? 'near' : scale >= 0.42 ? 'middle' : 'far';
    return { visible: this.#visible(), scale, detail, titled: scale * LARGEST_TITLE >= SMALLEST_TITLE };
  }

  /** Where in the graph the pointer is. */
  under(event: MouseEvent): Point {
    return this.#transform().invert(pointer(event, this.#frame));
  }

  centreOn([x, y]: Point): void {
    this.#zoom.translateTo(select(this.#frame).interrupt(), x, y);
  }

  get scale(): number {
    return this.#transform().k;
  }

  /** For when what lies around it has only just changed, of which no observer has told yet. */
  measure(): void {
    this.#room = this.#frame.getBoundingClientRect();
  }

  fit(extent: Box): void {
    this.#show(keptWithin(fitting(extent, this.#room), extent, this.#room));
  }

  /** Leaves the view alone if it already shows all of the boxes legibly. */
  frame(boxes: Box[], extent: Box, extras?: Box[]): void {
    const [visible, room] = [this.#visible(), this.#roomFor(extent)];
    const legible = this.scale >= READABLE_SCALE;
    if (this.#placed && legible && boxes.every((box) => isSeen(box, visible, room))) return;
    this.#show(uncovering(boxes, room, (size) => readable(boxes, size, extras)));
  }

  /** Brings one box into view, at the present scale if that is legible. */
  reveal(box: Box, extent: Box): void {
    const [{ k }, room] = [this.#transform(), this.#roomFor(extent)];
    if (this.#placed && k >= READABLE_SCALE && isSeen(box, this.#visible(), room)) return;
    const viewFor = (size: Size) => {
      const view = readable([box], size);
      return { ...view, scale: Math.min(view.scale, Math.max(k, 0.85)) };
    };
    this.#show(uncovering([box], room, viewFor));
  }

  zoomBy(factor: number): void {
    this.#zoom.scaleBy(select(this.#frame).interrupt(), factor);
  }

  /** By a distance in the graph's own units. */
  panBy(x: number, y: number): void {
    this.#zoom.translateBy(select(this.#frame).interrupt(), x, y);
  }

  draw(): void {
    const transform = this.#transform();
    const { k } = transform;
    this.#drawn = transform;
    this.#sheet.style.transform = '';
    update(this.#svg, 'data-detail', this.viewport.detail);
    update(this.#svg, 'data-beacons', String(k < BEACON_SCALE));
    this.#svg.querySelector('.world')?.setAttribute('transform', transform.toString());
    // A group's title stays legible, and stays in view for as long as the group does.
    const left = transform.invertX(0);
    for (const title of this.#svg.querySelectorAll<SVGGElement>('.group-title')) {
      const { x, width, span, largest } = title.dataset;
      const scale = Math.max(1, Math.min(0.92 / k, Number(largest)));
      const slide = Math.max(0, Math.min(left - Number(x), Number(width) - scale * Number(span)));
      const legible = scale * k >= SMALLEST_TITLE;
      update(title, 'display', legible ? 'inline' : 'none');
      if (legible) update(title, 'transform', `translate(${slide}) scale(${scale})`);
    }
    for (const beacon of this.#svg.querySelectorAll('.beacon > g')) update(beacon, 'transform', `scale(${1 / k})`);
  }

  /** Moving the sheet leaves the work to the compositor, at the price of a blur that grows with the zoom. */
  #move(): void {
    const [{ x, y, k }, drawn] = [this.#transform(), this.#drawn];
    const stretch = k / drawn.k;
    const isClose =
      Math.max(stretch, 1 / stretch) < LARGEST_STRETCH && this.viewport.detail === this.#svg.dataset.detail;
    if (!this.heavy || !isClose) this.draw();
    else
      this.#sheet.style.transform = `translate(${x - stretch * drawn.x}px,${y - stretch * drawn.y}px) scale(${stretch})`;
  }

  #report(resting: boolean): void {
    if (!this.#placed) return;
    const { viewport } = this;
    for (const watcher of this.#watchers) watcher(viewport, resting);
  }

  #show({ x, y, scale }: View): void {
    const { width, height } = this.#room;
    const transform = zoomIdentity.translate(width / 2 - x * scale, height / 2 - y * scale).scale(scale);
    const glides = this.#placed && !matchMedia('(prefers-reduced-motion)').matches;
    this.#placed = true;
    this.#zoom.transform(glides ? select(this.#frame).transition().duration(GLIDE) : select(this.#frame), transform);
    this.#svg.dataset.placed = '';
  }

  #roomFor(extent: Box): Room {
    const { right, bottom } = this.#frame.getBoundingClientRect();
    const minimap = this.#frame.parentElement!.querySelector('.minimap')?.getBoundingClientRect();
    const { left, top } = minimap ?? { left: right, top: bottom };
    return { size: this.#room, corner: { width: right - left, height: bottom - top }, extent };
  }

  #transform(): ZoomTransform {
    return zoomTransform(this.#frame);
  }

  #visible(): Box {
    const transform = this.#transform();
    const [x, y] = transform.invert([0, 0]);
    const { width, height } = this.#room;
    return { x, y, width: width / transform.k, height: height / transform.k };
  }
}

/** Setting an attribute costs a style pass, even to the value that it has. */
function update(element: Element, name: string, value: string): void {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}
