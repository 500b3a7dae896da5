import { memo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { useSession } from '../../session/session.ts';
import { outlineOf } from './geometry.ts';
import type { GroupShape } from './layout.ts';
import { graphView } from './view.ts';

/** A group's nodes and links from far out: one path for each colour, in place of a dozen elements for each. */
export const Sketch = memo(function Sketch({ shape, linked }: { shape: GroupShape; linked: boolean }) {
  const { entry, nodes } = shape;
  const absent = useSession(({ scene }) => entry.role === 'group' && !scene[entry.entity]);
  const nodesByStep = useByStep(nodes);
  const linksByStep = useByStep(linked ? shape.links : []);
  return (
    <g className="sketch" data-absent={absent}>
      {linksByStep.map(([step, links]) => (
        <path key={step ?? ''} className="sketched-links" data-heat={step} d={links.map(({ path }) => path).join('')} />
      ))}
      {nodesByStep.map(([step, boxes]) => (
        <path key={step ?? ''} className="sketched-nodes" data-heat={step} d={outlineOf(boxes)} />
      ))}
    </g>
  );
});

function useByStep<Shape extends { entry: CatalogEntry }>(shapes: Shape[]) {
  const steps = graphView.use(useShallow(({ heat }) => shapes.map(({ entry }) => heat.get(entry.entity)?.step)));
  return [...Map.groupBy(shapes, (_, index) => steps[index])];
}
