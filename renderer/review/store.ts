import { create } from 'zustand';
import type { Overview } from '../../shared/api/api.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { useApp } from '../state/app.ts';

interface ReviewState {
  /** Another trace to compare with. */
  baseline: Pick<Overview, 'path' | 'name' | 'start' | 'end'> | null;
  /** Null leaves the choice to the panel. */
  from: Millis | null;
  /** Null follows the cursor. */
  to: Millis | null;
  openRuns: ReadonlySet<EntityId>;
}

/** Outlasts a change of tab, but not of trace. */
export const useReview = create<ReviewState>(() => ({ baseline: null, from: null, to: null, openRuns: new Set() }));

useApp.subscribe((app, earlier) => {
  if (app.screen !== earlier.screen) useReview.setState(useReview.getInitialState());
});
