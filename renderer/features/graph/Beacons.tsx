import { useLayoutEffect } from 'react';
import type { Level } from '../../../shared/model/health.ts';
import { useShallowSession } from '../../session/session.ts';
import { Exclamation } from '../../ui/signs.tsx';
import { IconBadge } from './badges.tsx';
import { BEACON_SCALE, type Camera } from './camera.ts';
import { levelOfGroup } from './drawn.ts';
import { type Box, overlaps } from './geometry.ts';
import { widthOf } from './labels.ts';
import type { GroupShape, Layout } from './layout.ts';
import { useViewport } from './useViewport.ts';

/** In pixels of the screen. */
const BADGE = 18;

/** The groups that hold trouble, those with errors first. */
export function useTroubledGroups({ groups }: Layout): { group: GroupShape; level: Level }[] {
  const levels = useShallowSession((state) => groups.map((group) => levelOfGroup(state, group)));
  return (['error', 'warning'] as const).flatMap((level) =>
    groups.filter((_, index) => levels[index] === level).map((group) => ({ group, level })),
  );
}

/** From far out, marks each group in trouble at one size on the screen, and names those that there is room for. */
export function Beacons({ layout, camera }: { layout: Layout; camera: Camera }) {
  const scale = useViewport(camera)?.scale ?? 1;
  return scale < BEACON_SCALE && <Marks layout={layout} camera={camera} scale={scale} />;
}

function Marks({ layout, camera, scale }: { layout: Layout; camera: Camera; scale: number }) {
  const troubled = useTroubledGroups(layout);
  useLayoutEffect(() => camera.draw());
  const taken: Box[] = [];
  const claim = ({ x, y }: Box, width: number) => {
    const room = { x: x * scale, y: y * scale, width, height: BADGE };
    return !taken.some((other) => overlaps(other, room)) && taken.push(room) > 0;
  };
  return troubled
    .flatMap(({ group, level }) => {
      const named = claim(group, BADGE + 8 + widthOf(group.title));
      if (!named && !claim(group, BADGE)) return [];
      const { entry, title, x, y } = group;
      return (
        <g
          key={entry.entity}
          className="beacon"
          data-entity={entry.entity}
          data-level={level}
          transform={`translate(${x},${y})`}
        >
          <title>{entry.name}</title>
          <g>
            {named && (
              <>
                <rect y={-13} width={widthOf(title) + 18} height={18} rx={4} />
                <text x={12} y={0}>
                  {title}
                </text>
              </>
            )}
            <IconBadge at={[0, -4]} icon={Exclamation} level={level} />
          </g>
        </g>
      );
    })
    .reverse();
}
