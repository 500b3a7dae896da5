import { useEffect } from 'react';
import type { Evidence, Toll } from '../../shared/model/incidents.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { clockTime, compact, exact } from '../format.ts';
import { pointingAt, useDebugger, useTrace } from '../state/debugger.ts';
import { atRest } from '../state/navigation.ts';
import { ask, type Question, visit } from '../state/questions.ts';
import { Change } from '../ui/Change.tsx';
import { StackTrace } from './Reports.tsx';

/** An answer stays while the cursor moves, and says so. One with nothing to lose follows the cursor instead. */
export function AskedAt({ question, follows }: { question: Question; follows: boolean }) {
  const askedAt = useDebugger((state) => state.askedAt);
  const time = useDebugger(({ cursor }) => cursor.time);
  useEffect(() => {
    if (!follows || askedAt === time) return;
    let wanted = true;
    // The cursor may still be on its way to the time that was asked about.
    void atRest().then(() => wanted && useDebugger.setState(({ cursor }) => ({ askedAt: cursor.time })));
    return () => {
      wanted = false;
    };
  }, [follows, askedAt, time]);
  return (
    <p className="asked-at muted number">
      As of {clockTime(askedAt)}
      {askedAt !== time && !follows && (
        <button type="button" className="link" onClick={() => ask(question)}>
          Ask at {clockTime(time)}
        </button>
      )}
    </p>
  );
}

export function HopNumber({ hop, time }: { hop: number; time: number }) {
  const reached = useDebugger(({ cursor }) => cursor.time >= time);
  return (
    <span className="hop-number" data-hop={hop} data-reached={reached}>
      {hop > 0 && hop}
    </span>
  );
}

/** Evidence about something other than `about` says what it is about. */
export function EvidenceList({ evidence, about }: { evidence: Evidence[]; about: EntityId }) {
  const cursorTime = useDebugger(({ cursor }) => cursor.time);
  if (evidence.length === 0) return null;
  return (
    <ul className="evidence" aria-label="Evidence">
      {evidence.map(({ entity, name, field, before, after, time, basis, note, stackTrace }) => (
        <li key={`${entity} ${field} ${time} ${after}`}>
          <button
            type="button"
            title={`${name}\nGo to ${clockTime(time)}`}
            aria-current={time === cursorTime}
            {...pointingAt(entity)}
            onClick={() => visit(entity, time)}
          >
            <span className="evidence-time">
              <small data-basis={basis}>{basis}</small> <time>{clockTime(time)}</time>
            </span>
            <span className="muted">{field}</span> <Change before={before} after={after} />
            <small className="evidence-note">{[entity !== about && name, note].filter(Boolean).join(' · ')}</small>
          </button>
          {stackTrace && <StackTrace text={stackTrace} />}
        </li>
      ))}
    </ul>
  );
}

const TOLLS: { part: keyof Toll; name: string; meaning: string }[] = [
  { part: 'dropped', name: 'dropped', meaning: 'Counted by the system.' },
  { part: 'lost', name: 'lost', meaning: 'Estimated: sent where no one received, which nothing counts.' },
  { part: 'delayed', name: 'delayed', meaning: 'Estimated: held back against the usual rate.' },
];

function amount(part: keyof Toll, count: number): string {
  return part === 'dropped' || count === 0 ? exact(count) : `≈ ${compact(count)}`;
}

export function TollFigures({ toll }: { toll: Toll }) {
  const { items } = useTrace().vocabulary;
  return (
    <dl className="figures" aria-label={`Toll in ${items}`}>
      {TOLLS.map(({ part, name, meaning }) => (
        <div key={part} title={toll[part] === null ? 'There is no earlier rate to tell from.' : meaning}>
          <dt>{part === 'dropped' ? `${items} ${name}` : `${name}, estimated`}</dt>
          <dd data-none={!toll[part]}>{toll[part] === null ? 'unknown' : amount(part, toll[part])}</dd>
        </div>
      ))}
    </dl>
  );
}

/** "120 dropped · ≈ 4.1k delayed". */
export function tollInWords(toll: Toll): string {
  return TOLLS.flatMap(({ part, name }) => (toll[part] ? `${amount(part, toll[part])} ${name}` : [])).join(' · ');
}
