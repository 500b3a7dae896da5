import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { Affected, ImpactAnswer } from '../../../shared/model/incidents.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { apiQuery } from '../../api/queries.ts';
import { useAnswer } from '../../session/answers.ts';
import { isQuestion } from '../../session/questions.ts';
import { useSession } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { useRecordSpotlight } from './record-spotlight.ts';
import { graphView } from './view.ts';

/** How something drawn is involved in an answer. Without `hop`, trouble only passed through it. */
export interface Involvement {
  /** The distance from where the trouble began. */
  hop?: number;
  /** When it was reached. */
  time?: Millis;
  /** A group takes that of its nearest member, to show while it is collapsed. */
  borrowed?: boolean;
}

export interface Spotlight {
  /** What to call hop 0. */
  origin: 'cause' | 'origin' | 'record';
  /** By what is drawn, nearest first. */
  involved: Map<EntityId, Involvement>;
  /** The host at which it began. */
  host: EntityId | null;
  /** What that host took along, wherever it has moved since. */
  hosted: EntityId[];
  /** How many more it reached through those. They are shown on demand. */
  further: number;
}

type Reached = Pick<Affected, 'entity' | 'link'> & { hops?: number; time?: Millis };

/** Null while no answer shows, and undefined until the answer asked for has come. */
export function useSpotlight(): Spotlight | null | undefined {
  const trace = useSession((state) => state.trace);
  const tab = useSession((state) => (state.selection !== null && isQuestion(state.tab) ? state.tab : null));
  const causeIndex = useSession((state) => state.causeIndex);
  const why = useAnswer('why');
  const impact = useAnswer('impact');
  const cause = why.data?.causes[causeIndex];
  // The chain to the root is the root alone, so there the graph shows what followed from it.
  const root = tab === 'why' && cause?.chain.length === 1 ? cause.chain[0] : undefined;
  const spread = useQuery({
    ...apiQuery('impact', { trace: trace.path, entity: root?.entity ?? '', time: root?.time ?? 0 }),
    enabled: root !== undefined,
  });
  const waiting = why.isFetching || (tab === 'impact' && impact.isFetching) || spread.isFetching;
  const reach = tab === 'impact' ? impact.data : spread.data;
  const unfolded = graphView.use((view) => view.unfolded);
  const ofRecord = useRecordSpotlight();
  return useMemo(() => {
    if (ofRecord) return ofRecord;
    if (!tab) return null;
    if (waiting) return undefined;
    if (reach?.affected.length)
      return ofImpact(trace, reach, cause?.entity === reach.entity ? 'cause' : 'origin', unfolded);
    const chain = tab === 'why' ? cause?.chain.map((hop, hops) => ({ ...hop, hops })) : undefined;
    return chain ? spotlightOf(trace, 'cause', chain) : null;
  }, [trace, tab, waiting, cause, reach, ofRecord, unfolded]);
}

function ofImpact(
  trace: Trace,
  { entity, affected }: ImpactAnswer,
  origin: Spotlight['origin'],
  unfolded: EntityId | null,
): Spotlight {
  const whole = spotlightOf(trace, origin, [{ entity, link: null, hops: 0 }, ...affected]);
  const further = affected.filter(({ hops }) => hops > 1).length;
  const isFolded = whole.host !== null && whole.host !== unfolded && whole.hosted.length > 0;
  // All of a host's own nodes are at one hop, which would say nothing.
  const first = affected.filter(({ hops }) => hops === 1).map((each) => ({ ...each, hops: undefined }));
  const { involved } = isFolded ? spotlightOf(trace, origin, first) : whole;
  // An answer names one link into each victim, but the others between victims of a flow are involved too.
  for (const { entity, link } of [...involved.keys()].flatMap((node) => trace.linksFrom(node)))
    if (link.carries === 'items' && !involved.has(entity) && involved.has(link.to ?? '')) involved.set(entity, {});
  return { ...whole, involved, further };
}

function spotlightOf(trace: Trace, origin: Spotlight['origin'], reached: Reached[]): Spotlight {
  const involved = new Map<EntityId, Involvement>();
  const include = (entity: EntityId | null | undefined, involvement: Involvement) => {
    if (entity && involved.get(entity)?.hop === undefined) involved.set(entity, involvement);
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
  return { origin, involved, host, hosted, further: 0 };
}
