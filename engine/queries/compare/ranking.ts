import type { Difference, FieldChange } from '../../../shared/api/review.ts';
import { own, type Vocabulary } from '../../../shared/model/vocabulary.ts';
import { maxBy } from '../../../shared/text/numbers.ts';

type Measure = Extract<FieldChange, { before: number }>;

const isMeasure = (change: FieldChange): change is Measure => typeof change.before === 'number';

/** From 0 to 1. */
function extent({ before, after }: { before: number; after: number }): number {
  return Math.abs(after - before) / (Math.abs(after) + Math.abs(before));
}

/** Keeps one change for each metric, since the steps of a node move together, and puts the most telling first. */
export function tidy(vocabulary: Vocabulary, difference: Difference): Difference {
  const { fields, metrics } = vocabulary;
  const roleOf = ({ field }: FieldChange) => own(metrics, field)?.role;
  const isThroughput = (change: FieldChange) => roleOf(change) === 'tuplesIn' || roleOf(change) === 'tuplesOut';
  const measures = difference.changes.filter(isMeasure);
  const largest = [...Map.groupBy(measures, ({ field }) => field).values()].map(
    (alike) => maxBy(alike, ({ before, after }) => Math.abs(after - before))!,
  );

  const rank = (change: FieldChange): number => {
    if (change.type === 'presence') return 1;
    if (!isMeasure(change)) {
      const place = [fields.state, fields.reason, fields.launch].indexOf(change.field);
      return place >= 0 ? place / 10 : change.field === fields.stale ? 7 : 3;
    }
    if (roleOf(change) === 'dropped' || change.type === 'count') return 2;
    if (isThroughput(change)) return 5;
    // What the vocabulary gives no role, such as bytes, mostly follows what it does.
    const isMinor = own(metrics, change.field) && (!roleOf(change) || roleOf(change) === 'cpuTime');
    return isMinor ? 6 : 4;
  };
  const changes = [...difference.changes.filter((change) => !isMeasure(change)), ...largest];

  // A trickle is too few items to judge by, unless the analysis has found trouble there.
  const hasFlowMoved = largest.some(isThroughput) || difference.before?.label !== difference.after?.label;
  return {
    ...difference,
    flow: hasFlowMoved ? difference.flow : null,
    changes: changes.sort((a, b) => rank(a) - rank(b)),
  };
}

function tierOf({ cause, before, after, flow, changes }: Difference): number {
  if (cause !== null) return 0;
  if (!before || !after) return 2;
  if (before.label !== after.label) return before.level === 'error' || after.level === 'error' ? 1 : 3;
  return flow || changes.some(isMeasure) ? 4 : 5;
}

export function byImportance(one: Difference, other: Difference): number {
  // The root and the jobs only sum up what is in them.
  const place = ({ role, before, after }: Difference) =>
    role === 'link' ? 1 : (role === 'root' || role === 'group') && before && after ? 2 : 0;
  const moved = ({ flow }: Difference) => (flow ? extent(flow) : 0);
  return tierOf(one) - tierOf(other) || place(one) - place(other) || moved(other) - moved(one);
}
