import './graph.css';
import './far.css';
import './heat.css';
import './overlays.css';
import { useDeferredValue, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { plural } from '../../../shared/text/numbers.ts';
import { select } from '../../session/questions.ts';
import { sessionState, toggle, useTrace } from '../../session/session.ts';
import { useRootCauses } from '../incidents/causes.ts';
import { followNewestIncident } from '../incidents/following.ts';
import { Beacons } from './Beacons.tsx';
import type { Camera } from './camera.ts';
import { GraphControls } from './GraphControls.tsx';
import { contains } from './geometry.ts';
import { HostStrip } from './HostStrip.tsx';
import type { Layout } from './layout.ts';
import { Minimap } from './Minimap.tsx';
import { Shapes } from './Shapes.tsx';
import { type Spotlight, useSpotlight } from './spotlight.ts';
import { useCamera } from './useCamera.ts';
import { useLayout } from './useLayout.ts';
import { useDrawnArea } from './useViewport.ts';
import { graphView } from './view.ts';

export function Graph() {
  const trace = useTrace();
  const { layout, error, progress } = useLayout();
  useRootCauses();
  useEffect(() => followNewestIncident(), []);
  const newest = useSpotlight();
  // The answer's words are drawn first, and do not wait for its shapes.
  const answered = useDeferredValue(newest) === newest ? newest : undefined;
  // The last answer stays lit until the next has come, so that the graph does not flash.
  const [spotlight, setSpotlight] = useState<Spotlight | null>(null);
  if (answered !== undefined && answered !== spotlight) setSpotlight(answered);
  useEffect(() => graphView.set({ spotlight }), [spotlight]);
  const frame = useRef<HTMLDivElement>(null);
  const camera = useCamera(frame, layout, answered);
  const host = trace.entry(spotlight?.host ?? null);
  const minimap = graphView.use((view) => view.minimap);

  useEffect(() => {
    if (!camera || !layout) return;
    const listening = new AbortController();
    frame.current!.addEventListener('click', (event) => onClick(event, camera, layout), listening);
    frame.current!.addEventListener('pointerover', onPointerOver, listening);
    return () => listening.abort();
  }, [camera, layout]);

  return (
    <section className="graph" aria-label="Graph" aria-busy={!layout || progress !== null}>
      {spotlight && host && <HostStrip host={host} spotlight={spotlight} />}
      <div ref={frame} className="drawing">
        <div className="sheet">
          <svg
            role="img"
            aria-label="Flow graph. The explorer lists the same entities."
            data-spotlight={spotlight !== null}
          >
            <g className="world">
              {layout && camera && <World layout={layout} camera={camera} spotlight={spotlight} />}
            </g>
          </svg>
        </div>
      </div>
      {error && <p className="graph-message">The graph could not be laid out: {error}</p>}
      {!layout && !error && <p className="graph-message">Laying out the graph…</p>}
      {layout && progress && (
        <p className="graph-progress number">
          Laying out {progress.done} of {progress.total}…
        </p>
      )}
      {layout && !layout.extent && (
        <p className="graph-message">This trace holds no {plural(trace.noun(layout.placement ? 'host' : 'group'))}.</p>
      )}
      {layout?.extent && camera && minimap && <Minimap layout={layout} extent={layout.extent} camera={camera} />}
      {layout && camera && <GraphControls layout={layout} camera={camera} spotlight={spotlight} />}
    </section>
  );
}

function World({ layout, camera, spotlight }: { layout: Layout; camera: Camera; spotlight: Spotlight | null }) {
  const drawn = useDrawnArea(camera);
  // Titles that have just come into the area take their size from the camera.
  useLayoutEffect(() => camera.draw());
  return (
    drawn && (
      <>
        <Shapes layout={layout} spotlight={spotlight} {...drawn} />
        <Beacons layout={layout} camera={camera} />
      </>
    )
  );
}

function entityAt({ target }: MouseEvent): string | null {
  return (target as Element).closest<SVGElement>('[data-entity]')?.dataset.entity ?? null;
}

function onPointerOver(event: PointerEvent): void {
  const hovered = event.buttons === 0 ? entityAt(event) : null;
  if (hovered !== graphView.get().hovered) graphView.set({ hovered });
}

function onClick(event: MouseEvent, camera: Camera, { groups, nodes }: Layout): void {
  const element = event.target as Element;
  const [x, y] = camera.under(event);
  const sketched = element.matches('.sketched-nodes')
    ? nodes.find((node) => contains(node, { x, y, width: 0, height: 0 }))
    : undefined;
  const entity = sketched?.entry.entity ?? entityAt(event);
  const { trace } = sessionState();
  const group = groups.find(({ entry }) => entry.entity === entity);
  const togglable = group?.entry ?? (trace.entry(entity)?.link ? undefined : trace.enclosing(entity, 'node'));
  if (group && element.closest('.beacon')) camera.frame([{ ...group, width: 1, height: 1 }, group], group);
  else if (togglable && (element.matches('[data-toggle]') || event.detail === 2)) toggle(togglable.entity);
  // An open group's backdrop is too easily hit for it to replace an answer.
  else if (trace.entry(entity) && !element.matches('.group[data-collapsed=false]')) select(entity);
}
