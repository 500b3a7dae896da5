import type { Cargo } from '../../../shared/model/vocabulary.ts';
import type { Arrow, Box, Point, Size } from './geometry.ts';

/** Boxes and arrows without names: no text of the user's reaches Graphviz, and equal shapes share one layout. */
export interface Diagram {
  /** `edge` holds a box to the left or right edge. */
  boxes: (Size & { edge?: 'left' | 'right' })[];
  arrows: [from: number, to: number, carries?: Cargo][];
}

/** In the order of the diagram. */
export interface DiagramLayout extends Size {
  boxes: Box[];
  arrows: Arrow[];
}

/** Replicas go both ways, so they have no say in what stands left of what. They pass under the flow. */
const BETWEEN_PEERS = 'constraint=false tailport=s headport=s';
const POINTS_PER_INCH = 72;
const inches = (points: number) => (points / POINTS_PER_INCH).toFixed(3);

export function dotOf({ boxes, arrows }: Diagram): string {
  const onEdge = (side: string) => boxes.flatMap(({ edge }, index) => (edge === side ? [`n${index}`] : [])).join(' ');
  const sized = boxes.map(({ width, height }, index) => `n${index} [width=${inches(width)} height=${inches(height)}]`);
  return [
    `digraph { rankdir=LR ranksep=${inches(30)} nodesep=${inches(20)}`,
    'node [shape=box fixedsize=true label=""] edge [tailport=e headport=w arrowsize=0.6]',
    // Graphviz stacks what is not joined from the bottom up.
    ...(arrows.length === 0 ? sized.toReversed() : sized),
    ...arrows.map(
      ([from, to, carries], index) => `n${from} -> n${to} [id=${index} ${carries === 'replicas' ? BETWEEN_PEERS : ''}]`,
    ),
    ...(arrows.length === 0 ? inRows(boxes.length) : []),
    `{ rank=source ${onEdge('left')} } { rank=sink ${onEdge('right')} } }`,
  ].join('\n');
}

/** Boxes that nothing joins would make one tall column. Hidden arrows lay them out in rows. */
function inRows(count: number): string[] {
  const columns = count > 4 ? Math.ceil(Math.sqrt(count)) : 1;
  return Array.from({ length: count }, (_, index) => index)
    .filter((index) => index % columns > 0)
    .map((index) => `n${index - 1} -> n${index} [style=invis]`);
}

interface DotOutput {
  bb: string;
  objects: { name: string; pos?: string }[];
  edges?: { id: string; pos: string }[];
}

/** Reads Graphviz's JSON output, whose y axis points up. */
export function layoutOf(diagram: Diagram, json: string): DiagramLayout {
  const { bb, objects, edges = [] }: DotOutput = JSON.parse(json);
  const [, , width, height] = bb.split(',').map(Number) as [number, number, number, number];
  const point = (text: string): Point => {
    const [x, y] = text.split(',').slice(-2).map(Number) as Point;
    return [Math.round(x), Math.round(height - y)];
  };
  const centres = new Map(objects.map(({ name, pos }) => [name, pos]));
  const boxes = diagram.boxes.map(({ width, height }, index) => {
    const [x, y] = point(centres.get(`n${index}`)!);
    return { x: x - width / 2, y: y - height / 2, width, height };
  });
  const arrows = (diagram.arrows.length > 0 ? edges : [])
    .toSorted((one, other) => Number(one.id) - Number(other.id))
    .map(({ pos }) => {
      const [tip, ...points] = pos.split(' ').map(point);
      return { tip: tip!, points };
    });
  return { width: Math.ceil(width), height: Math.ceil(height), boxes, arrows };
}
