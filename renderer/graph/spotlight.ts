import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { Affected, ImpactAnswer } from '../../shared/model/incidents.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { apiQuery } from '../api/queries.ts';
import { useRecordSpotlight } from '../records/spotlight.ts';
import { useAnswer } from '../state/answers.ts';
import { useDebugger } from '../state/debugger.ts';
import { isQuestion } from '../state/questions.ts';
import type { Trace } from '../state/trace.ts';

/** The part that something drawn has in an answer. Without `hop`, trouble only passed through it. */
export interface Part {
  /** The distance from where the trouble began. */
  hop?: number;
  /** When it was reached. */
  time?: Millis;
  /** A group has the part of its nearest member, to show while it is collapsed. */
  borrowed?: boolean;
}

export interface Spotlight {
  /** What to call hop 0. */
  origin: 'cause' | 'origin' | 'record';
  /** By what is drawn, nearest first. */
  parts: Map<EntityId, Part>;
  /** The host at which it began. */
  host: EntityId | null;
  /** What that host took along, wherever it has moved since. */
  hosted: EntityId[];
}

type Reached = Pick<Affected, 'entity' | 'link' | 'hops'> & Part;

/** Null while no answer shows, and undefined until the answer asked for has come. */
export function useSpotlight(): Spotlight | null | undefined {
  const trace = useDebugger((state) => state.trace);
  const tab = useDebugger((state) => (state.selection !== null && isQuestion(state.tab) ? state.tab : null));
  const causeIndex = useDebugger((state) => state.causeIndex);
  const why = useAnswer('why');
  const impact = useAnswer('impact');
  const cause = why.data?.causes[causeIndex];
  // The chain to the root is the root alone, so there the graph shows what followed from it.
  const root = tab === 'why' && cause?.chain.length === 1 ? cause.chain[0] : undefined;
  const spread = useQuery({
    ...apiQuery('impact', { trace: trace.path, entity: root?.entity ?? '', time: root?.time ?? 0 }),
    enabled: root !== undefined,
  });
  const waiting = why.isFetching || impact.isFetching || spread.isFetching;
  const reach = tab === 'why' ? spread.data : impact.data;
  const ofRecord = useRecordSpotlight();
  return useMemo(() => {
    if (ofRecord) return ofRecord;
    if (!tab) return null;
    if (waiting) return undefined;
    if (reach?.affected.length) return ofImpact(trace, reach, cause?.entity === reach.entity ? 'cause' : 'origin');
    const chain = tab === 'why' ? cause?.chain.map((hop, hops) => ({ ...hop, hops })) : undefined;
    return chain ? spotlightOf(trace, 'cause', chain) : null;
  }, [trace, tab, waiting, cause, reach, ofRecord]);
}

function ofImpact(trace: Trace, { entity, affected }: ImpactAnswer, origin: Spotlight['origin']): Spotlight {
  const spotlight = spotlightOf(trace, origin, [{ entity, link: null, hops: 0 }, ...affected]);
  const { parts } = spotlight;
  // An answer names one link into each victim, but the others between victims of a flow are involved too.
  for (const { entity, link } of trace.links) {
    if (link.carries === 'items' && !parts.has(entity) && parts.has(link.from) && parts.has(link.to ?? ''))
      parts.set(entity, {});
  }
  return spotlight;
}

function spotlightOf(trace: Trace, origin: Spotlight['origin'], reached: Reached[]): Spotlight {
  const parts = new Map<EntityId, Part>();
  const include = (entity: EntityId | null | undefined, part: Part) => {
    if (entity && parts.get(entity)?.hop === undefined) parts.set(entity, part);
  };
  for (const { entity, link, hops, time } of reached) {
    include(trace.groupOf(entity)?.entity === entity ? entity : trace.drawnAs(entity), { hop: hops, time });
    include(trace.groupOf(entity)?.entity, { hop: hops, time, borrowed: true });
    include(link, {});
    for (const ends of [trace.entry(entity)?.link, trace.entry(link)?.link]) {
      include(ends?.from, {});
      include(ends?.to, {});
    }
    for (const member of trace.children(entity, 'node')) include(member.entity, {});
  }
  const host = trace.enclosing(reached[0]!.entity, 'host')?.entity ?? null;
  const hosted = host ? reached.filter(({ hops }) => hops === 1).map(({ entity }) => entity) : [];
  return { origin, parts, host, hosted };
}
