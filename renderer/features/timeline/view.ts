import { SECOND } from '../../../shared/text/time.ts';
import type { Command } from '../../session/commands.ts';
import { timeZoom } from '../../session/zoom.ts';

export const timelineZoom = timeZoom('timeline', 20 * SECOND);

export const TIMELINE_COMMANDS = {
  timelineIn: { title: 'Zoom the timeline in', keys: ['T'], run: () => timelineZoom.zoomBy(2) },
  timelineOut: { title: 'Zoom the timeline out', keys: ['Shift+T'], run: () => timelineZoom.zoomBy(1 / 2) },
  timelineWhole: { title: 'Show the whole timeline', keys: ['0'], run: () => timelineZoom.showAll() },
} satisfies Record<string, Command>;
