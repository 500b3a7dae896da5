import { pointer } from 'd3';
import { type PointerEvent, useLayoutEffect, useMemo, useRef } from 'react';
import { useTroubledGroups } from './Beacons.tsx';
import type { Camera } from './camera.ts';
import { type Box, contains, middleOf, outlineOf, widened } from './geometry.ts';
import type { Layout } from './layout.ts';
import { useViewport } from './useViewport.ts';

const LARGEST = { width: 132, height: 84 };
/** In pixels of the screen. */
const MARK = 6;

/** The whole graph, with its trouble and the part in view. Pressing it moves the view. It hides while all is in view. */
export function Minimap({ layout, extent, camera }: { layout: Layout; extent: Box; camera: Camera }) {
  const whole = useMemo(() => widened(extent, 0.04), [extent]);
  const scale = Math.min(LARGEST.width / whole.width, LARGEST.height / whole.height);
  const groups = useMemo(() => outlineOf(layout.groups), [layout]);
  const troubled = useTroubledGroups(layout);
  const rested = useViewport(camera)?.visible;
  const frame = useRef<HTMLDivElement>(null);
  // In the midst of a move only its transform changes, which repaints nothing.
  useLayoutEffect(
    () =>
      camera.watch(({ visible: { x, y, width } }) => {
        const corner = `${(x - whole.x) * scale}px,${(y - whole.y) * scale}px`;
        frame.current!.style.transform = `translate(${corner}) scale(${width / (rested?.width ?? width)})`;
      }),
    [camera, whole, scale, rested],
  );

  const follow = (event: PointerEvent) => {
    if (event.type === 'pointerdown' && event.button === 0) event.currentTarget.setPointerCapture(event.pointerId);
    if (event.currentTarget.hasPointerCapture(event.pointerId)) camera.centreOn(pointer(event, event.currentTarget));
  };
  const size = MARK / scale;
  return (
    <div className="minimap" data-needed={rested !== undefined && !contains(rested, extent)}>
      <svg
        role="img"
        aria-label="Minimap"
        width={whole.width * scale}
        height={whole.height * scale}
        viewBox={`${whole.x} ${whole.y} ${whole.width} ${whole.height}`}
        onPointerDown={follow}
        onPointerMove={follow}
      >
        <path d={groups} />
        {troubled.toReversed().map(({ group, level }) => {
          const [x, y] = middleOf(group);
          const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
          return <rect key={group.entry.entity} data-level={level} {...box} rx={level === 'error' ? 0 : size} />;
        })}
      </svg>
      <div
        ref={frame}
        className="minimap-view"
        style={rested && { width: rested.width * scale, height: rested.height * scale }}
      />
    </div>
  );
}
