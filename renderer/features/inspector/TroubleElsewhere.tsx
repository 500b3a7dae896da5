import { useQuery } from '@tanstack/react-query';
import { apiQuery } from '../../api/queries.ts';
import { useAnswer } from '../../session/answers.ts';
import { ASKING, perform } from '../../session/commands.ts';
import { isQuestion } from '../../session/questions.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { keyOf } from '../../ui/keys.ts';
import { useSettled } from '../../ui/useSettled.ts';
import { useShownRecord } from '../records/store.ts';

/** Keeps an answer of no trouble from being a dead end, for someone who knows what suffered but not when. */
export function TroubleElsewhere() {
  const trace = useTrace();
  const { data: why } = useAnswer('why');
  const asking = useSession(({ tab }) => isQuestion(tab));
  const record = useShownRecord();
  const entity = asking && !record && why?.causes.length === 0 ? why.entity : null;
  const time = useSettled(entity === null ? 0 : why!.time);
  const { data: trouble } = useQuery({
    ...apiQuery('nearestTrouble', { trace: trace.path, entity: entity ?? '', time }),
    enabled: entity !== null && time > 0,
  });
  if (entity === null || !trouble) return null;
  return (
    <p className="notice bar trouble-elsewhere">
      <span className="spacer">It was in trouble at {clockTime(trouble.time)}.</span>
      <button type="button" className="button small" onClick={() => perform(ASKING.root)}>
        See why <kbd>{keyOf(ASKING.root)}</kbd>
      </button>
    </p>
  );
}
