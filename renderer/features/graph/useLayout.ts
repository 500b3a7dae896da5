import { useEffect, useMemo, useState } from 'react';
import { messageOf } from '../../../shared/text/errors.ts';
import { sessionState, useSession, useShallowSession } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { type Layout, layOut, type Plan } from './layout.ts';
import { currentRuns } from './reruns.ts';
import { graphView } from './view.ts';

/** Equal for two overviews of a growing trace that draw the same. */
function structureOf(trace: Trace): string {
  const drawn = (['group', 'node', 'step', 'link'] as const).flatMap((role) => trace.withRole(role));
  return drawn.map(({ entity, name, label, link }) => `${entity} ${name} ${label} ${link?.to}`).join();
}

/** Whether the layout is the one that the user's latest choices call for. */
export function isCurrent(layout: Plan): boolean {
  const { placement, arrangement } = graphView.get();
  const { toggled, trace, cursor } = sessionState();
  return (
    String(layout.runs) === String(currentRuns(trace, cursor.time)) &&
    layout.toggled === toggled &&
    layout.placement === placement &&
    layout.arrangement === arrangement
  );
}

/** The last layout stays, and can be used, until the next is done. */
export function useLayout() {
  const trace = useSession((state) => state.trace);
  const structure = useMemo(() => structureOf(trace), [trace]);
  // A recording brings a new overview every few seconds, and most change nothing that is laid out.
  const [{ drawn, drawnStructure }, setDrawn] = useState({ drawn: trace, drawnStructure: structure });
  if (structure !== drawnStructure) setDrawn({ drawn: trace, drawnStructure: structure });
  const toggled = useSession((state) => state.toggled);
  const runs = useShallowSession(({ cursor }) => currentRuns(drawn, cursor.time));
  const placement = graphView.use((view) => view.placement);
  const arrangement = graphView.use((view) => view.arrangement);
  const [result, setResult] = useState<{ layout?: Layout; error?: string }>({});
  const [progress, setProgress] = useState<{ done: number; total: number } | null>(null);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const finish = (outcome: typeof result) => {
      if (signal.aborted) return;
      graphView.set({ layout: outcome.layout ?? null });
      setResult(outcome);
      setProgress(null);
    };
    layOut(
      drawn,
      { toggled, placement, arrangement, runs },
      {
        previous: graphView.get().layout,
        signal,
        onProgress: (done, total) => setProgress({ done, total }),
      },
    ).then(
      (layout) => finish({ layout }),
      (error) => finish({ error: messageOf(error) }),
    );
    return () => controller.abort();
  }, [drawn, runs, toggled, placement, arrangement]);

  return { ...result, progress };
}
