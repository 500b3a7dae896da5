import { memo, useEffect, useState } from 'react';
import { afterDrawing } from '../../api/drawing.ts';
import type { Place } from '../../session/place.ts';
import { useSession } from '../../session/session.ts';
import { perSecond } from '../../ui/format.ts';
import type { NodeShape } from './group-layout.ts';

/** Under each node, for a view from too far out to read the figures in it. A step does not wait for them. */
export function Rates({ nodes }: { nodes: NodeShape[] }) {
  const flows = useSession((state) => state.flows);
  const [shown, setShown] = useState(flows);
  useEffect(() => void afterDrawing().then(() => setShown(flows)), [flows]);
  return <Figures nodes={nodes} flows={shown} />;
}

const Figures = memo(function Figures({ nodes, flows }: { nodes: NodeShape[] } & Pick<Place, 'flows'>) {
  return (
    <g className="rates">
      {nodes.map(({ entry: { entity }, x, y, width, height }) => {
        const rate = flows.rateOf(entity);
        return (
          <text key={entity} x={x + width / 2} y={y + height + 14}>
            {rate !== undefined && perSecond(rate)}
          </text>
        );
      })}
    </g>
  );
});
