import { useDeferredValue, useState } from 'react';
import { howFarBehind, howMany } from '../../../shared/analysis/answers/sentences.ts';
import type { Affected, Effect } from '../../../shared/model/incidents.ts';
import { formatCount } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { duration } from '../../../shared/text/time.ts';
import { useAnswer } from '../../session/answers.ts';
import { askAt, showEvidence } from '../../session/questions.ts';
import { pointingAt, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { Button } from '../../ui/inputs.tsx';
import { Pending, Section } from '../../ui/sections.tsx';
import { AskedAt, EvidenceList, HopNumber, LossFigures, lackIn, lossInWords } from './answer-parts.tsx';

const SEVERE_EFFECTS: Effect[] = ['down', 'failed', 'dropping', 'losing', 'offline', 'unwritable'];
/** One node may hold thousands of parts. */
const ROWS_AT_ONCE = 200;
/** About a panel's height. The answer is drawn without waiting for the rest. */
const FIRST_ROWS = 20;

export function ImpactPanel() {
  const trace = useTrace();
  const { data: answer, error, isPlaceholderData } = useAnswer('impact');
  const [rows, setRows] = useState(ROWS_AT_ONCE);
  const drawn = useDeferredValue(answer ? rows : FIRST_ROWS, FIRST_ROWS);
  if (!answer) return <Pending error={error} />;
  const { summary, affected, affects, toll, lags } = answer;
  const lack = lackIn(answer, affects !== null);
  const isPart = ({ entity }: Affected) => Number(trace.entry(entity)?.role === 'part');
  const entries = affected.map(({ entity }) => trace.entry(entity) ?? {});
  const count = howMany(trace.vocabulary, entries);
  const listed = affected.toSorted((one, other) => isPart(one) - isPart(other)).slice(0, drawn);
  return (
    <>
      <div className="answer">
        <AskedAt question="impact" follows={affected.length === 0 && !isPlaceholderData} observed={!lack} />
        <p className="sentence">{summary}</p>
        {lack && lack.summary !== summary && <p className="muted">{lack.summary}</p>}
      </div>
      {affects === 'items' && <LossFigures toll={toll} />}
      {lags.length > 0 && (
        <Section title="Furthest behind">
          <ul className="lags">
            {lags.map((lag) => (
              <li key={lag.entity} {...pointingAt(lag.entity)}>
                <strong>{lag.name}</strong> at{' '}
                <Button
                  label={clockTime(lag.time)}
                  className="link"
                  title="Go to the peak"
                  onClick={() => showEvidence(lag.entity, lag.time)}
                />
                <p className="number">{capitalised(howFarBehind(lag, trace.zone))}.</p>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {affected.length > 0 && (
        <Section
          title="Reached"
          aside={<span className="muted">{affects === 'items' ? `${count}, nearest first` : count}</span>}
        >
          <ol className="victims">
            {listed.map((victim) => (
              <Victim key={`${victim.entity} ${victim.effect} ${victim.time}`} victim={victim} />
            ))}
          </ol>
          {affected.length > rows && (
            <Button
              label={`Show more of the other ${formatCount(affected.length - rows)}`}
              className="link"
              onClick={() => setRows(rows + ROWS_AT_ONCE)}
            />
          )}
        </Section>
      )}
    </>
  );
}

function Victim({ victim }: { victim: Affected }) {
  const { entity, name, effect, summary, time, recovered, ended, hops, evidence, toll } = victim;
  const [open, setOpen] = useState(false);
  const missed = lossInWords(toll, ['lost', 'delayed', 'owed']);
  const moment = (at: number, label: string) => (
    <Button label={clockTime(at)} className="link" title={`Go to ${label}`} onClick={() => showEvidence(entity, at)} />
  );
  return (
    <li className="hop" {...pointingAt(entity)}>
      <HopNumber hop={hops} time={time} />
      <button type="button" aria-expanded={open} title={`${name} ${summary}`} onClick={() => setOpen(!open)}>
        <strong className="clip spacer">{name}</strong>
        <span className="tag" data-level={SEVERE_EFFECTS.includes(effect) ? 'error' : 'ok'}>
          {effect}
        </span>
      </button>
      <p className="victim-facts muted number">
        <span>
          {moment(time, 'the onset')}
          {ended !== null ? (
            <>, ended with its run at {moment(ended, 'the end of its run')}</>
          ) : recovered === null ? (
            ', not recovered'
          ) : (
            <>
              {' '}
              – {moment(recovered, 'the recovery')} · {duration(recovered - time)}
            </>
          )}
        </span>
        {/* Drops add up. The estimates do not, since the same items pass one victim after another. */}
        <span>{lossInWords(toll, ['dropped'])}</span>
      </p>
      {open && (
        <>
          <p>
            {capitalised(summary)}. <Button label="Why?" className="link" onClick={() => askAt('why', entity, time)} />
          </p>
          {missed && <p className="muted number">Here: {missed}. The total above already counts these.</p>}
          <EvidenceList evidence={evidence} about={entity} />
        </>
      )}
    </li>
  );
}
