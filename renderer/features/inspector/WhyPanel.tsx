import { ArrowRight } from 'lucide-react';
import type { WithCoverage } from '../../../shared/model/coverage.ts';
import type { Cause, Hop, Routine, WhyAnswer } from '../../../shared/model/incidents.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { useAnswer } from '../../session/answers.ts';
import { askAt, showEvidence } from '../../session/questions.ts';
import { pointingAt, updateSession, useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { Meter, Pending, Section, TextList } from '../../ui/sections.tsx';
import { CopyButton } from '../../widgets/buttons.tsx';
import { TellingEntries } from '../logs/rows.tsx';
import { ChangeIcon } from '../timeline/Changes.tsx';
import { AskedAt, EvidenceList, HopNumber, lackIn } from './answer-parts.tsx';

/** Below this confidence, its reasons show unasked. */
const DOUBTFUL = 0.75;

const ROUTINES: Record<Routine, string> = { 'standing-limit': 'standing limit', expected: 'expected' };

export function WhyPanel() {
  const { data, error, isPlaceholderData } = useAnswer('why');
  const index = useSession((state) => state.causeIndex);
  if (!data) return <Pending error={error} />;
  const cause = data.causes[index];
  const notObserved = lackIn(data, cause?.entity === data.entity);
  const answer = { ...data, observed: !notObserved, notObserved };
  return (
    <>
      <div className="answer">
        <AskedAt question="why" follows={!cause && !isPlaceholderData} observed={answer.observed} />
        <p className="sentence">
          {cause?.summary ?? answer.notObserved?.summary ?? `${answer.name} was in no trouble then, or just before.`}
        </p>
        {cause?.remarks?.map((remark) => (
          <p key={remark} className="muted">
            {remark}
          </p>
        ))}
        {cause && <Confidence cause={cause} />}
      </div>
      {cause && <Explanation answer={answer} cause={cause} />}
    </>
  );
}

function Changes({ changes }: Pick<Cause, 'changes'>) {
  return (
    <Section title="What changed">
      <ul>
        {changes.map(({ kind, entity, time, summary }) => (
          <li key={`${kind} ${entity} ${time} ${summary}`}>
            <button
              type="button"
              className="wide-row pickable change-row"
              title={`Go to this ${kind}`}
              {...pointingAt(entity)}
              onClick={() => showEvidence(entity, time)}
            >
              <ChangeIcon kind={kind} size={13} />
              <span className="spacer">{summary}</span>
              <span className="muted number">{clockTime(time)}</span>
            </button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Confidence({ cause: { confidence, confidenceReasons, provisional } }: { cause: Cause }) {
  return (
    <details className="confidence" open={confidence < DOUBTFUL}>
      <summary title="A score of the evidence from 0 to 1, not a probability">
        Confidence <b className="number">{confidence.toFixed(2)}</b>
        <Meter share={confidence} />
        {counted(confidenceReasons.length, 'reason')}{' '}
        {provisional && (
          <span className="tag" data-level="warning" title="Seen too briefly to be told from a harmless pause">
            provisional
          </span>
        )}
      </summary>
      <TextList className="bullets" items={confidenceReasons} />
    </details>
  );
}

function Explanation({ answer, cause }: { answer: WithCoverage<WhyAnswer>; cause: Cause }) {
  const { chain, nextSteps } = cause;
  const notCaptured = [answer.notObserved?.summary ?? [], cause.notCaptured].flat();
  return (
    <>
      {cause.log.length > 0 && <TellingEntries log={cause.log} />}
      {cause.changes.length > 0 && <Changes changes={cause.changes} />}
      <Section title={chain.length > 1 ? 'From cause to symptom' : 'Cause'} aside={<Reach cause={cause} />}>
        <ol className="chain">
          {chain.map((hop, number) => (
            <ChainHop key={`${hop.entity} ${hop.effect}`} hop={hop} number={number} />
          ))}
        </ol>
      </Section>
      {nextSteps.length > 0 && (
        <Section title="Next steps">
          <ul className="next-steps small-icons">
            {nextSteps.map(({ text, command }) => (
              <li key={text}>
                <p>{text}</p>
                <CopyButton text={text} label="Copy this step" />
                {command && (
                  <div>
                    <code>{command}</code>
                    <CopyButton text={command} label="Copy the command" />
                  </div>
                )}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {answer.causes.length > 1 && <Alternatives causes={answer.causes} shown={cause} />}
      {notCaptured.length > 0 && (
        <Section title="Not captured">
          <TextList className="bullets" items={notCaptured} />
        </Section>
      )}
    </>
  );
}

function Reach({ cause }: { cause: Cause }) {
  const trace = useTrace();
  const { victims, victimRole } = trace.overview.incidents.find(({ id }) => id === cause.incident) ?? {};
  return (
    <button type="button" className="link" onClick={() => askAt('impact', cause.entity, cause.chain[0]!.time)}>
      {victims ? `It reached ${counted(victims, trace.noun(victimRole ?? 'node'))}` : 'Impact of the cause'}{' '}
      <ArrowRight size={12} />
    </button>
  );
}

function ChainHop({ hop: { entity, name, summary, time, evidence }, number }: { hop: Hop; number: number }) {
  return (
    <li className="hop">
      <HopNumber hop={number} time={time} />
      <button
        type="button"
        title={`Go to ${clockTime(time)}`}
        {...pointingAt(entity)}
        onClick={() => showEvidence(entity, time)}
      >
        <strong>{name}</strong> {summary}
      </button>
      <EvidenceList evidence={evidence} about={entity} />
    </li>
  );
}

function Alternatives({ causes, shown }: { causes: Cause[]; shown: Cause }) {
  return (
    <Section title="Alternatives">
      <ul>
        {causes.map(
          (cause, causeIndex) =>
            cause !== shown && (
              <li key={`${cause.entity} ${cause.kind} ${cause.time}`}>
                <button
                  type="button"
                  className="wide-row pickable alternative"
                  title={cause.summary}
                  {...pointingAt(cause.entity)}
                  onClick={({ currentTarget }) => {
                    currentTarget.closest('[role=tabpanel]')?.scrollTo(0, 0);
                    updateSession({ causeIndex, camera: { to: 'answer' } });
                  }}
                >
                  <span className="spacer">
                    <strong className="link">{cause.name}</strong> {cause.headline}
                  </span>
                  {cause.routine && <span className="tag">{ROUTINES[cause.routine]}</span>}
                  {causeIndex === 0 && <span className="tag">likeliest</span>}
                  <span className="muted number">{cause.confidence.toFixed(2)}</span>
                </button>
              </li>
            ),
        )}
      </ul>
    </Section>
  );
}
